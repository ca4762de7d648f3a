/* SPDX-License-Identifier: BSD-2-Clause */
/* From what a user gives to -G, to a cgroup. */
#pragma once

#include "collect/cgroup/aliases.h"
#include "collect/cgroup/mount.h"

struct cgroup_found {
	uint64_t id;
	uint64_t parent_id; /* 0 for the topmost one in sight */
	char path[PATH_MAX];
	bool by_short_id; /* and so perhaps by chance */
};

/* `spec` is a path from the root or under the mount point, a unit, a title or a name as in
 * title.h, or the start of a container's id or a pod's UID. */
int cgroup_find(const struct cgroup_mount *mount, const char *spec, struct cgroup_found *found,
		struct cacheblame_error *err);
/* The same, also by the names in `known`, whose files may be gone. It may be NULL. */
int cgroup_find_with(const struct cgroup_mount *mount, const struct aliases *known,
		     const char *spec, struct cgroup_found *found, struct cacheblame_error *err);
