/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Takes one profile at a time beside the main session, on that session's counters. Naming its
 * functions can take seconds, so that is done on a thread, and scrapes are answered meanwhile.
 */
#pragma once

#include "collect/budget.h"
#include "pprof/pprof.h"

struct event_base;
struct profiler;

struct profile_result {
	void *bytes; /* gzipped pprof; `done` may take() them */
	size_t size;
	struct profile *profile;       /* NULL if it got no further than measuring */
	struct cost cost;	       /* but for the loader's, which is not its alone */
	struct cacheblame_error error; /* its code is 0 for success, -ECANCELED if abandoned */
};

struct profile_job {
	uint64_t duration_ns;
	double budget_share;	/* see session_set_budget_share() */
	struct warning warning; /* for the profile to carry, unless its code is empty */
	enum type_names names;
	/* Asked several times a second. May be NULL. */
	bool (*abandoned)(void *context);
	/* Runs on the thread, with a profile that was made. May be NULL. */
	int (*store)(void *context, const void *bytes, size_t size, struct cacheblame_error *err);
	/* The profiler is free again by then. */
	void (*done)(void *context, struct profile_result *result);
	void *context;
};

struct profiler *profiler_new(struct event_base *base);
/* Abandons a profile that is under way. Accepts NULL. */
void profiler_free(struct profiler *profiler);

/* The profiler must be free. The job's `done` is called later, or at once if it cannot begin. */
void profiler_start(struct profiler *profiler, const struct cacheblame_session_opts *opts,
		    const struct profile_job *job);
/* For about how many seconds more it is busy; 0 if it is free. */
unsigned int profiler_busy_s(const struct profiler *profiler);
