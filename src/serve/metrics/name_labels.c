// SPDX-License-Identifier: BSD-2-Clause
#include "serve/metrics/name_labels.h"

#include "collect/cgroup/title.h"
#include "serve/metrics/exposition.h"

#define ALIAS_LABELS (CGROUP_LABELS - FIRST_ALIAS_LABEL)

char *cgroup_info_labels(const char *path, const struct aliases *aliases)
{
	const char *values[CGROUP_LABELS];
	struct cgroup_labels labels;

	if (!cgroup_labels_parse(path, aliases, &labels))
		return NULL;
	for (int label = 0; label < CGROUP_LABELS; label++)
		values[label] = labels.at[label][0] ? labels.at[label] : NULL;
	return labels_format(cgroup_label_names, values, CGROUP_LABELS);
}

/* A pod's containers share one name, which lasts when they are restarted. */
static const char *short_name(const char *cgroup, const struct cgroup_labels *labels,
			      const struct aliases *aliases, char text[CGROUP_TITLE_SIZE])
{
	if (*labels->at[LABEL_POD])
		return aliases_get(aliases, labels->at[LABEL_POD_UID]);
	return cgroup_label_for_people(cgroup, aliases, text);
}

char *pair_labels(struct pair_side first, struct pair_side second, const char *evidence,
		  const struct aliases *aliases)
{
	const char *names[3 + 2 * (ALIAS_LABELS + 1)] = { first.role, second.role, "evidence" };
	const char *values[ARRAY_SIZE(names)] = { first.cgroup, second.cgroup, evidence };
	struct cgroup_labels labels[2];
	char keys[ARRAY_SIZE(names)][32], titles[2][CGROUP_TITLE_SIZE];
	size_t count = 3;

	for (size_t side = 0; side < ARRAY_SIZE(labels); side++) {
		cgroup_labels_parse(values[side], aliases, &labels[side]);
		for (int label = FIRST_ALIAS_LABEL; label < CGROUP_LABELS; label++) {
			if (!*labels[side].at[label])
				continue;
			snprintf(keys[count], sizeof(keys[count]), "%s_%s", names[side],
				 cgroup_label_names[label]);
			names[count] = keys[count];
			values[count++] = labels[side].at[label];
		}
		snprintf(keys[count], sizeof(keys[count]), "%s_name", names[side]);
		names[count] = keys[count];
		values[count++] = short_name(values[side], &labels[side], aliases, titles[side]);
	}
	return labels_format(names, values, count);
}
