/* SPDX-License-Identifier: BSD-2-Clause */
/* The inside of a counter set: plain perf events for one task or CPU. */
#pragma once

#include <pthread.h>

#include "base/error.h"
#include "events/machine.h"
#include "events/plan.h"
#include "session/exec_ring.h"
#include "session/exec_watch.h"

/* As read() gives it. */
struct counter_value {
	uint64_t count;
	uint64_t enabled_ns;
	uint64_t running_ns;
};

struct counter {
	struct event_info event;   /* `subset_of` is an index into the set */
	int fds[CPU_KIND_LIMIT];   /* a task needs one for each kind of CPU; -1 where it has none */
	struct counter *leader;	   /* of its group, which may be itself; NULL unless it is open */
	struct counter_value zero; /* at the last reset */
	bool may_multiplex;	   /* it needs one of the PMU's counters, and may have to wait */
	bool user_only;
};

struct cacheblame_counters {
	pthread_mutex_t lock; /* for the flags, each `zero`, and the order of the system calls */
	struct warnings warnings;
	/*
	 * For a task on one CPU. The kernel calls an event enabled wherever its task runs, so this
	 * one, which never waits for a counter, tells how long the task was on that CPU.
	 */
	int clock_fd;
	/* For all of a CPU. It is never stopped, so its time stands still only once unplugged. */
	int hotplug_fd;
	uint64_t opened_ns;
	struct exec_ring execs;	    /* for a task other than the caller */
	struct exec_watch children; /* with `inherit` */
	bool child_lost;	    /* a descendant has lost its events since the last reset */
	/* Warnings that come while the set is in use, which must not move the others. */
	_Atomic bool children_uncounted, children_unwatched;
	bool started;
	bool counting;
	const char *lost; /* why the kernel took the events while they were counting, or NULL */
	size_t nr_counters;
	struct counter counters[]; /* in the order of the request */
};

DEFINE_CLEANUP(struct cacheblame_counters *, cacheblame_counters_close)

/*
 * Opens the events that `plan` has in `round` for the target in `opts`, whose `events` is not
 * used. The set holds every event of the plan, and those of other rounds are not counted.
 */
int counter_set_open(const struct event_plan *plan, int round,
		     const struct cacheblame_counters_opts *opts,
		     struct cacheblame_counters **opened, struct cacheblame_error *err);
bool counter_set_works(const struct cacheblame_counters *set);
