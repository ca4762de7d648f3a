/* SPDX-License-Identifier: BSD-2-Clause */
/* Narrowing a profile to some processes, or to the stacks that pass through some functions. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* A process must match one entry of each list that has any. A zeroed filter keeps everything. */
struct profile_filter {
	const int *pids;
	size_t nr_pids;
	const char *const *comms; /* names, or shell patterns */
	size_t nr_comms;
	/* With all below them: paths from the root, or a unit, container id or shell pattern. */
	const char *const *cgroups;
	size_t nr_cgroups;
	const char *function; /* for profile_focus() */
};

static inline bool filter_picks_owners(const struct profile_filter *filter)
{
	return filter->nr_pids || filter->nr_comms || filter->nr_cgroups;
}

bool filter_admits(const struct profile_filter *filter, const struct owner *owner);

/*
 * Leaves in view only the stacks that hold a function of exactly this name or, if there is none,
 * one that matches it as an extended regular expression. Fails if no stack does. What is known by
 * process stays whole, and a warning says so.
 */
int profile_focus(struct profile *profile, const char *pattern, struct cacheblame_error *err);
