// SPDX-License-Identifier: BSD-2-Clause
/* The library's view of what a cgroup is called. */
#include "base/sized.h"
#include "collect/cgroup/title.h"
#include "session/view.h"

#define COPY(field, text) snprintf((field), sizeof(field), "%.*s", (int)sizeof(field) - 1, (text))

int cacheblame_snapshot_names(const struct cacheblame_snapshot *snapshot, const char *cgroup,
			      struct cacheblame_names *theirs)
{
	const struct aliases *aliases = &snapshot->model->aliases;
	struct cacheblame_names names = {};
	char title[CGROUP_TITLE_SIZE];
	struct cgroup_labels labels;

	cgroup_labels_parse(cgroup, aliases, &labels);
	COPY(names.title, cgroup_title(cgroup, aliases, title) ?: "");
	COPY(names.unit, labels.at[LABEL_UNIT]);
	COPY(names.runtime, labels.at[LABEL_RUNTIME]);
	COPY(names.container_id, labels.at[LABEL_CONTAINER_ID]);
	COPY(names.container, labels.at[LABEL_CONTAINER]);
	COPY(names.pod_uid, labels.at[LABEL_POD_UID]);
	COPY(names.pod_namespace, labels.at[LABEL_NAMESPACE]);
	COPY(names.pod, labels.at[LABEL_POD]);
	COPY(names.qos_class, labels.at[LABEL_QOS_CLASS]);
	return sized_export(theirs, &names, sizeof(names), NULL);
}
