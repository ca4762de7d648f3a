/* SPDX-License-Identifier: BSD-2-Clause */
/* Which cgroup hierarchy tasks are accounted by, and where it is mounted. */
#pragma once

#include <limits.h>

#include "base/error.h"

struct cgroup_mount {
	char directory[PATH_MAX]; /* empty if no usable hierarchy is mounted */
	char top[PATH_MAX]; /* the cgroup that the directory shows: "/" unless it is a subtree */
	const char *controller; /* NULL for v2 */
	uint32_t hierarchy_id;	/* 0 for v2 */
};

/* Prefers v2, also on a hybrid host. `root` is that of procfs, "" for the running system. */
int cgroup_mount_find(const char *root, struct cgroup_mount *mount, struct cacheblame_error *err);

/* Return 0 to go on. `path` is from the hierarchy's root. */
typedef int cgroup_visit_fn(uint64_t id, const char *path, void *context);

/* Visits every cgroup in sight, parents first. Returns the first result that is not 0. */
int cgroup_mount_walk(const struct cgroup_mount *mount, cgroup_visit_fn *visit, void *context);
