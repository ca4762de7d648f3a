// SPDX-License-Identifier: BSD-2-Clause
#include "collect/cgroup/aliases.h"

#include "collect/cgroup/labels.h"

const char *aliases_get(const struct aliases *aliases, const char *id)
{
	return aliases && *id ? dict_find(&aliases->by_id, id) : NULL;
}

int aliases_set(struct aliases *aliases, const char *id, const char *name)
{
	const char *known = aliases_get(aliases, id);
	size_t length = name ? strlen(name) : 0;
	char *copy;

	if (!*id || !length || length > ALIAS_LIMIT ||
	    (known && (streq(known, name) || streq(name, PAUSE_CONTAINER))))
		return 0;
	if (known)
		dict_remove(&aliases->by_id, known);
	copy = dict_get_sized(&aliases->by_id, id, length + 1);
	if (!copy)
		return -ENOMEM;
	memcpy(copy, name, length + 1);
	return 1;
}

int aliases_copy(struct aliases *into, const struct aliases *from, const char *path)
{
	struct cgroup_labels labels;
	const char *uid = labels.at[LABEL_POD_UID], *id = labels.at[LABEL_CONTAINER_ID];
	int pod, container;

	if (!dict_len(&from->by_id) || !cgroup_labels_parse(path, NULL, &labels))
		return 0;
	pod = aliases_set(into, uid, aliases_get(from, uid));
	container = aliases_set(into, id, aliases_get(from, id));
	return pod < 0 || container < 0 ? -ENOMEM : pod || container;
}

int aliases_merge(struct aliases *into, const struct aliases *from)
{
	dict_for_each_entry(id, name, &from->by_id) {
		if (aliases_set(into, id, name) < 0)
			return -ENOMEM;
	}
	return 0;
}

void aliases_free(struct aliases *aliases)
{
	dict_free(&aliases->by_id);
}
