/* SPDX-License-Identifier: BSD-2-Clause */
/* The labels that say what a cgroup is called. The caller frees each result. */
#pragma once

#include "collect/cgroup/aliases.h"

/* Those of cgroup_info. NULL if the path names nothing. */
char *cgroup_info_labels(const char *path, const struct aliases *aliases);

struct pair_side {
	const char *role; /* such as "victim" */
	const char *cgroup;
};

/* Each side's ROLE, ROLE_namespace, ROLE_pod, ROLE_container and ROLE_name. `evidence` may be NULL.
 */
char *pair_labels(struct pair_side first, struct pair_side second, const char *evidence,
		  const struct aliases *aliases);
