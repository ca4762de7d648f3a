/* SPDX-License-Identifier: BSD-2-Clause */
/* The cgroup hierarchies that tasks can be accounted by, and where they are mounted. */
#pragma once

#include <limits.h>

#include "base/array.h"
#include "base/error.h"

struct cgroup_mount {
	char directory[PATH_MAX]; /* empty if no usable hierarchy is mounted */
	char top[PATH_MAX]; /* the cgroup that the directory shows: "/" unless it is a subtree */
	const char *controller;	 /* NULL for v2 */
	uint32_t controllers;	 /* a bit for each one that shares the hierarchy; 0 for v2 */
	uint32_t hierarchy_id;	 /* 0 for v2 */
	bool asked_for;		 /* the user chose this very one */
	char pod_logs[PATH_MAX]; /* where the names of its pods are; empty for the usual place */
};

/* One for each hierarchy, best first: v2, then those that container runtimes use. */
struct cgroup_mounts {
	ARRAY(struct cgroup_mount) list;
};

/* `root` is that of procfs, "" for the running system. Free with array_free(), also on failure. */
int cgroup_mounts_list(const char *root, struct cgroup_mounts *mounts,
		       struct cacheblame_error *err);

/* As --hierarchy takes it: "v2", or a controller. */
const char *cgroup_mount_name(const struct cgroup_mount *mount);
const char *cgroup_mount_pod_logs(const struct cgroup_mount *mount);
/* Whether `name` is "v2", "v1" or a controller, and fits. */
bool cgroup_mount_is_named(const struct cgroup_mount *mount, const char *name);
bool is_hierarchy_name(const char *name);
/* Whether it can serve without being asked for. */
bool cgroup_mount_is_usual(const struct cgroup_mount *mount);

/* What follows `directory` in `path`, if `path` is that or lies below it. Otherwise NULL. */
const char *path_below(const char *path, const char *directory);

/* Return 0 to go on. `path` is from the hierarchy's root. */
typedef int cgroup_visit_fn(uint64_t id, const char *path, void *context);

/* Visits every cgroup in sight, parents first. Returns the first result that is not 0. */
int cgroup_mount_walk(const struct cgroup_mount *mount, cgroup_visit_fn *visit, void *context);
