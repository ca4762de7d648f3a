/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Each process's reload and blame in the units of its samples, from a snapshot's curves and votes.
 * docs/off-cpu.md has the method. victims.h finishes the result, and is what other folders call.
 */
#pragma once

#include "collect/figure.h"
#include "collect/snapshot.h"

enum wait_cause {
	CAUSE_SLEPT,
	CAUSE_PREEMPTED,
	CAUSE_MIGRATED,
	WAIT_CAUSES,
};

static inline enum wait_cause wait_cause_of(uint32_t wait_class)
{
	if (wait_class & WAIT_MIGRATED)
		return CAUSE_MIGRATED;
	return wait_class & WAIT_PREEMPTED ? CAUSE_PREEMPTED : CAUSE_SLEPT;
}

/* How a process misses once its cache is warm. */
struct warm_rate {
	enum figure_state state; /* of its reload: an estimate, a lower bound or unknown */
	int from_bucket;	 /* ages from here on count as warm */
	double misses_per_ns;
};

struct reload_process {
	const struct curve *classes[WAIT_CLASSES]; /* the snapshot's; NULL where it has none */
	struct curve after_waits;		   /* their sum, without WAIT_UNSEEN */
	struct warm_rate warm_rate;
	uint64_t misses;
	uint64_t samples;
	uint64_t after[WAIT_CAUSES]; /* the misses above the warm rate */

	/* For blame, by class: all the votes, and those that say that an unsampled task ran. */
	double votes[WAIT_UNSEEN];
	double votes_for_tasks[WAIT_UNSEEN];
	double votes_for_unsampled[WAIT_UNSEEN];
};

struct blame {
	struct owner victim;
	struct owner evictor;
	uint64_t reload;
	uint64_t after_preemption; /* the part of it that followed a preemption on the same CPU */
};

/* Of one event. Borrows from the snapshot. A zeroed one is empty. */
struct reload_report {
	DICT(struct owner, struct reload_process) processes;
	ARRAY(struct blame) blame;
};

int reload_estimate(struct reload_report *report, const struct snapshot *snapshot, size_t event);
void reload_report_free(struct reload_report *report);
/* The last step of that: fills report->blame. */
int blame_estimate(struct reload_report *report, const struct snapshot *snapshot, size_t event);

/* The misses of `curve`, such as one wait site's, above its process's warm rate. */
uint64_t reload_above(const struct curve *curve, struct warm_rate warm_rate);
