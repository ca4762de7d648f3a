/* SPDX-License-Identifier: BSD-2-Clause */
/* The counting events of a plan, open on every measured CPU. Sessions can share one. */
#pragma once

#include "bpf/shared.h"
#include "events/plan.h"

struct counter_fds {
	struct event_plan *plan;
	struct cpu_list cpus; /* to be measured, online or not */
	bool all_cpus;
	int nr_cpus; /* the highest possible CPU, plus one */

	/* A counter is an event that is present. */
	size_t nr_counters;
	size_t event_of[EVENT_LIMIT];

	int *fds;	       /* by CPU, then by counter; -1 where there is none */
	uint32_t *generations; /* by CPU: how often its counters were opened */
	int users;

	/* What an interrupt costs, once measured. A session that shares has no counter to do it.
	 */
	uint64_t pmu_overflow_ns;
	uint64_t timer_overflow_ns;
};

/* Takes the events and CPUs of `opts`. Opens no counter yet. */
int counter_fds_new(const struct cacheblame_session_opts *opts, enum sampling_need sampling,
		    struct counter_fds **made, struct cacheblame_error *err);
struct counter_fds *counter_fds_share(struct counter_fds *counters);
/* Accepts NULL. */
void counter_fds_release(struct counter_fds *counters);

/* Opens the counters of an online CPU, in place of any that it had. */
int counter_fds_open_cpu(struct counter_fds *counters, int cpu, struct cacheblame_error *err);

static inline int counter_fds_at(const struct counter_fds *counters, int cpu, size_t counter)
{
	return counters->fds[cpu * counters->nr_counters + counter];
}

static inline uint32_t counter_fds_clock_slot(const struct counter_fds *counters, int cpu)
{
	return CLOCK_EVENT_SLOT(counters->nr_cpus, counters->nr_counters, cpu);
}

/* NO_COUNTER unless `event` is present. */
size_t counter_fds_index_of(const struct counter_fds *counters, size_t event);
/* A bit for each counter that begins a group. */
uint64_t counter_fds_group_leaders(const struct counter_fds *counters);
/* Whether the first counter's times pass as the clock's do. */
bool counter_fds_first_keeps_time(const struct counter_fds *counters);
/* The event's rate on its busiest CPU since it was opened, per second. */
double counter_fds_peak_rate(const struct counter_fds *counters, size_t event);
