/* SPDX-License-Identifier: BSD-2-Clause */
/* The counting events of a plan, open on every measured CPU. Sessions can share one. */
#pragma once

#include "bpf/shared.h"
#include "events/plan.h"

struct bank {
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

	/* What an interrupt costs, once measured. A session that borrows has no counter to do it.
	 */
	uint64_t pmu_overflow_ns;
	uint64_t timer_overflow_ns;
};

/* Takes the events and CPUs of `opts`. Opens no counter yet. */
int bank_new(const struct cacheblame_session_opts *opts, enum sampling_need sampling,
	     struct bank **made, struct cacheblame_error *err);
struct bank *bank_share(struct bank *bank);
/* Accepts NULL. */
void bank_release(struct bank *bank);

/* Opens the counters of an online CPU, in place of any that it had. */
int bank_open_cpu(struct bank *bank, int cpu, struct cacheblame_error *err);

static inline int bank_fd(const struct bank *bank, int cpu, size_t counter)
{
	return bank->fds[cpu * bank->nr_counters + counter];
}

static inline uint32_t bank_witness_slot(const struct bank *bank, int cpu)
{
	return WITNESS_SLOT(bank->nr_cpus, bank->nr_counters, cpu);
}

/* `event` is present. */
size_t bank_counter_of(const struct bank *bank, size_t event);
/* A bit for each counter that begins a group. */
uint64_t bank_group_leaders(const struct bank *bank);
/* Whether the first counter's times pass as the clock's do. */
bool bank_first_counter_keeps_time(const struct bank *bank);
/* The event's rate on its busiest CPU since it was opened, per second. */
double bank_peak_rate(const struct bank *bank, size_t event);
