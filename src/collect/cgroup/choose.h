/* SPDX-License-Identifier: BSD-2-Clause */
/* Which hierarchy a session accounts tasks by. */
#pragma once

#include "collect/cgroup/mount.h"

/*
 * The one that `opts` names, or that its cgroups' paths lead into; otherwise v2, also on a hybrid
 * host. `opts` may be NULL. `root` is that of procfs, "" for the running system.
 */
int cgroup_mount_choose(const char *root, const struct cacheblame_session_opts *opts,
			struct cgroup_mount *mount, struct cacheblame_error *err);

/* If another hierarchy has the cgroup that `in_use` lacks, makes that the error's remedy. */
void cgroup_suggest_hierarchy(const char *root, const struct cgroup_mount *in_use, const char *spec,
			      struct cacheblame_error *err);
