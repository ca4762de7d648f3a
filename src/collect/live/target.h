/* SPDX-License-Identifier: BSD-2-Clause */
/* What to measure: checked against the machine, then handed to the programs. */
#pragma once

#include "base/array.h"
#include "base/dict.h"
#include "base/warnings.h"
#include "collect/cgroup/mount.h"
#include "collect/live/programs.h"

/* A zeroed one is empty. */
struct target {
	ARRAY(struct wanted) wanted;
	DICT(char, uint64_t) cgroups; /* path -> the hash of its name under its present parent */
};

/* Whether the target is just pids and tids, which nothing unrelated can join. */
static inline bool is_of_given_tasks(const struct config *config)
{
	return !config->whole_machine && !config->by_cgroup && !config->by_comm;
}

/* Fails for what does not exist. Fills in the target's part of `config`. */
int target_resolve(struct target *target, const struct cacheblame_session_opts *opts,
		   const struct cgroup_mount *mount, struct config *config,
		   struct warnings *warnings, struct cacheblame_error *err);
/* Call before any program looks at a task, since they remember their verdicts. */
int target_install(const struct target *target, struct programs *programs,
		   struct cacheblame_error *err);
/* Call after attaching, so that what forks meanwhile is not missed. */
int target_mark_present_tasks(struct programs *programs, struct cacheblame_error *err);
/*
 * The programs follow a wanted cgroup that is made again under the same parent. This takes it back
 * into the target if the parent is new too, and then returns 1.
 */
int target_follow_cgroup(struct target *target, struct programs *programs,
			 const struct cgroup_notice *made, const char *path);
void target_free(struct target *target);
