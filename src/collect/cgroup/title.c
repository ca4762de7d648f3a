// SPDX-License-Identifier: BSD-2-Clause
#include "collect/cgroup/title.h"

#include "base/append.h"

#define SHORT_UID 8
#define SHORT_ID 12

#define say(text, ...) append((text), CGROUP_TITLE_SIZE, __VA_ARGS__)

/* Which names a title has in place of ids. What an earlier output printed must still select. */
enum title_form {
	WITH_IDS = 0,
	WITH_POD_NAME = 1,
	WITH_CONTAINER_NAME = 2,
	WITH_NAMES = WITH_POD_NAME | WITH_CONTAINER_NAME,
};

static const char *pod_title(const struct cgroup_labels *labels, enum title_form form, char *text)
{
	*text = '\0';
	if (form & WITH_POD_NAME && *labels->at[LABEL_POD])
		say(text, "%s/%s", labels->at[LABEL_NAMESPACE], labels->at[LABEL_POD]);
	else if (*labels->at[LABEL_POD_UID])
		say(text, "pod %.*s", SHORT_UID, labels->at[LABEL_POD_UID]);
	return text;
}

static const char *full_title(const struct cgroup_labels *labels, enum title_form form, char *text)
{
	const char *runtime = labels->at[LABEL_RUNTIME], *name = labels->at[LABEL_CONTAINER];
	const char *id = labels->at[LABEL_CONTAINER_ID];

	pod_title(labels, form, text);
	if (!*id && !*name)
		return text;
	if (form & WITH_POD_NAME && *labels->at[LABEL_POD])
		say(text, "/");
	else
		say(text, "%s%s ", *text ? " " : "", *runtime ? runtime : "container");
	if (*name && (form & WITH_CONTAINER_NAME || !*id))
		say(text, "%s", name);
	else
		say(text, "%.*s", SHORT_ID, id);
	return text;
}

const char *cgroup_title(const char *path, const struct aliases *aliases,
			 char text[CGROUP_TITLE_SIZE])
{
	struct cgroup_labels labels;

	if (!cgroup_labels_parse(path, aliases, &labels))
		return NULL;
	if (!*full_title(&labels, WITH_NAMES, text))
		say(text, "%s", labels.at[LABEL_UNIT]);
	return text;
}

const char *cgroup_label_for_people(const char *path, const struct aliases *aliases,
				    char text[CGROUP_TITLE_SIZE])
{
	struct cgroup_labels labels;

	cgroup_labels_parse(path, aliases, &labels);
	return *labels.at[LABEL_CONTAINER_ID] || *labels.at[LABEL_POD]
		       ? full_title(&labels, WITH_NAMES, text)
		       : path;
}

/* What is typed is first tried as a path, and anyone may call a namespace "kubepods". */
static bool could_be_a_path(const char *path, const char *namespace)
{
	const char *rest = after_prefix(path + 1, namespace);

	return rest && *rest == '/';
}

const char *cgroup_selector(const char *path, const struct aliases *aliases,
			    char text[CGROUP_TITLE_SIZE])
{
	struct cgroup_labels labels;
	bool in_pod;

	/* crun runs every container one level down, in a cgroup of this name. */
	if (!cgroup_labels_parse(path, aliases, &labels) ||
	    (*labels.below && !streq(labels.below, "/container")))
		return path;
	in_pod = *labels.at[LABEL_POD_UID];
	if (!*labels.at[in_pod ? LABEL_POD : LABEL_CONTAINER] ||
	    (in_pod && could_be_a_path(path, labels.at[LABEL_NAMESPACE])))
		return path;
	/* The whole title, since a name alone may be a unit's too. A comma would make it a list. */
	return strchr(full_title(&labels, WITH_NAMES, text), ',') ? path : text;
}

bool cgroup_is_called(const struct cgroup_labels *labels, const char *wanted,
		      name_matches_fn *matches)
{
	/* In a pod, a container's name alone says too little: every other one is "app". */
	const char *bare = labels->at[*labels->at[LABEL_POD_UID] ? LABEL_POD : LABEL_CONTAINER];
	char text[CGROUP_TITLE_SIZE];

	if (*bare && matches(bare, wanted))
		return true;
	for (enum title_form form = WITH_IDS; form <= WITH_NAMES; form++) {
		if ((*pod_title(labels, form, text) && matches(text, wanted)) ||
		    (*full_title(labels, form, text) && matches(text, wanted)))
			return true;
	}
	return false;
}

bool cgroup_has_pod_uid(const struct cgroup_labels *labels, const char *wanted)
{
	const char *uid = labels->at[LABEL_POD_UID];
	size_t at = 0;

	/* Under systemd, the path spells it with underscores. */
	while (uid[at] && uid[at] == (wanted[at] == '_' ? '-' : wanted[at]))
		at++;
	return at >= SHORT_UID && !wanted[at];
}

bool cgroup_is_as_long_as_id(const char *name)
{
	return strlen(name) == SHORT_UID || strlen(name) >= SHORT_ID;
}
