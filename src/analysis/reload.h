/* SPDX-License-Identifier: BSD-2-Clause */
/* Reload and blame, estimated from a snapshot's curves and votes. docs/off-cpu.md has the method.
 */
#pragma once

#include "collect/snapshot.h"

enum reload_state {
	RELOAD_UNKNOWN,	    /* too few samples; there is no figure and no blame */
	RELOAD_LOWER_BOUND, /* the curve had not flattened */
	RELOAD_ESTIMATE,
};

extern const char *const reload_state_names[RELOAD_ESTIMATE + 1];

/* How a process misses once its cache is warm. */
struct warm_rate {
	enum reload_state state;
	int from_bucket; /* ages from here on count as warm */
	double misses_per_ns;
};

/* One owner's sampled misses. The four parts add up to `total`. */
struct reload {
	enum reload_state state;
	uint64_t total;
	uint64_t samples;
	uint64_t steady; /* includes the misses of processes whose reload is unknown */
	uint64_t after_sleep;
	uint64_t after_preemption;
	uint64_t after_migration;
};

static inline uint64_t reload_sum(const struct reload *reload)
{
	return reload->after_sleep + reload->after_preemption + reload->after_migration;
}

struct blame {
	struct owner victim;
	struct owner evictor;
	uint64_t reload;
	uint64_t after_preemption; /* the part of it that followed a preemption on the same CPU */
};

/* The estimates for one event. Borrows its strings from the snapshot. A zeroed one is empty. */
struct reload_report {
	struct dict processes;	   /* private; see reload_warmth() and reload_curve() */
	struct dict owners;	   /* struct owner, as grouped -> struct reload */
	ARRAY(struct blame) blame; /* heaviest first */
};

/* `by` is process, comm or cgroup. Warm rates are always worked out for each process. */
int reload_estimate(struct reload_report *report, const struct snapshot *snapshot, size_t event,
		    enum cacheblame_by by);
void reload_report_free(struct reload_report *report);

/* `process` is an owner reduced by process. Its warm-up curve is NULL if it never ran. */
struct warm_rate reload_warmth(const struct reload_report *report, const struct owner *process);
const struct curve *reload_curve(const struct reload_report *report, const struct owner *process);
/* The misses of `curve`, such as one wait site's, above its process's warm rate. */
uint64_t reload_above(const struct curve *curve, struct warm_rate warmth);
