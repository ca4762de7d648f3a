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

/* ROLE, ROLE_namespace, ROLE_pod and ROLE_container of each side. `evidence` may be NULL. */
char *pair_labels(struct pair_side first, struct pair_side second, const char *evidence,
		  const struct aliases *aliases);
