/* SPDX-License-Identifier: BSD-2-Clause */
/* Narrowing a profile to some processes or threads, or to the stacks that pass through some
 * functions. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* A process must match one entry of each list that has any. A zeroed filter keeps everything. */
struct profile_filter {
	const int *pids;
	size_t nr_pids;
	const char *const *comms; /* names, or shell patterns */
	size_t nr_comms;
	/* With all below them: paths from the root, or a unit, container, pod or shell pattern. */
	const char *const *cgroups;
	size_t nr_cgroups;

	/* For profile_focus(). */
	const char *function;
	const int *tids;
	size_t nr_tids;
	const char *const *threads; /* like `comms` */
	size_t nr_threads;

	bool no_inline; /* for profile_fold_inlined() */
};

static inline bool filter_picks_owners(const struct profile_filter *filter)
{
	return filter->nr_pids || filter->nr_comms || filter->nr_cgroups;
}

static inline bool filter_picks_threads(const struct profile_filter *filter)
{
	return filter->nr_tids || filter->nr_threads;
}

static inline bool filter_picks_sites(const struct profile_filter *filter)
{
	return filter->function || filter_picks_threads(filter);
}

bool filter_admits(const struct profile_filter *filter, const struct aliases *aliases,
		   const struct owner *owner);
/* Of entries that selected nothing in the filtered snapshot, or more than one pod or container. */
int filter_warn(const struct profile_filter *filter, struct snapshot *snapshot);

/*
 * Leaves in view only the samples of the filter's threads, and the stacks that hold a function of
 * exactly its name or, if there is none, one that matches it as an extended regular expression.
 * Fails if nothing is left. What is known by process stays whole, and a warning says so.
 */
int profile_focus(struct profile *profile, const struct profile_filter *filter,
		  struct cacheblame_error *err);
