/* SPDX-License-Identifier: BSD-2-Clause */
/* Whether another hierarchy tells apart processes that share a cgroup in the one in use. */
#pragma once

#include "base/dict.h"
#include "collect/cgroup/mount.h"

/* A zeroed one is empty. */
struct cgroup_survey {
	const char *root;
	uint32_t in_use; /* a hierarchy's id */
	struct cgroup_mounts others;
	SET(int) pids;
	SET(char) cgroups; /* of the hierarchy in use */
	/* each of those, with each cgroup of another that shares a process */
	DICT(char, uint32_t) pairs;
};

/* `root` is that of procfs, "" for the running system. Free it also after a failure. */
int cgroup_survey_begin(struct cgroup_survey *survey, const char *root,
			const struct cgroup_mount *in_use, struct cacheblame_error *err);
/* Also serves as CLEANUP(cgroup_survey_free). */
void cgroup_survey_free(struct cgroup_survey *survey);

/* Passes over a process that is gone, and all beyond a sample. Fails only for lack of memory. */
int cgroup_survey_add(struct cgroup_survey *survey, int pid);
int cgroup_survey_add_all(struct cgroup_survey *survey);

/* The hierarchy that tells most of them apart, or NULL if none adds anything. */
const struct cgroup_mount *cgroup_survey_finest(const struct cgroup_survey *survey);
