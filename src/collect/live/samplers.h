/* SPDX-License-Identifier: BSD-2-Clause */
/* The sampling events: one for each sampled event and CPU, and the periods that they run at. */
#pragma once

#include "collect/live/counter_fds.h"
#include "collect/live/programs.h"
#include "collect/pace.h"
#include "collect/snapshot.h"

struct sampler {
	size_t event;
	bool interrupts;      /* as opposed to being called by the kernel's own code */
	bool cap_is_too_low;  /* the kernel's, for the default period to give a useful rate */
	uint64_t overflow_ns; /* what an overflow costs outside its program */
	struct period_rule rule;
	struct pace pace;
	uint64_t setting; /* the period, or in frequency mode the frequency, that it runs at */
	uint64_t slack;	  /* weight that changes of period may have cut off, so far */
	int *helper_fds;  /* by CPU; each leads the group of one of `fds` */
	int *fds;	  /* by CPU */
	struct sampler_state *paced; /* by CPU: the counts when the pace was last reviewed */
	DICT(uint32_t, struct cache) caches; /* by lowest CPU */
};

struct samplers {
	struct programs *programs;
	struct counter_fds *counters;
	uint64_t period;    /* as the user asked, or 0 */
	uint64_t frequency; /* likewise */
	double rate;	    /* to aim at when they asked for neither */
	double budget_rate; /* as much of that as the budget pays for on one busy CPU */
	double least_rate;  /* that no slowdown goes below */
	bool keeps_detail;  /* a profile beside a lasting session, which may pass the budget */
	bool overspends;    /* for that reason, at some time since the cost was last reviewed */
	uint64_t began_ns;
	uint64_t paced_ns;
	uint64_t looked_ns;  /* for throttles */
	uint64_t settled_ns; /* until then, a period may prove too short for the kernel's cap */
	uint32_t nr_rings;
	size_t len;
	struct sampler at[MAX_SAMPLERS];
};

/* Chooses what to sample, and fills in the samplers' part of the programs' config. */
int samplers_plan(struct samplers *samplers, const struct cacheblame_session_opts *opts,
		  struct warnings *warnings, struct cacheblame_error *err);
/* Measures what overflows cost. `dispatch_ns` is the cost of calling a program. */
int samplers_measure_cost(struct samplers *samplers, uint64_t dispatch_ns,
			  struct warnings *warnings);

/* Opens and closes them on one CPU, so that a refusal comes before anything is measured. */
int samplers_try(struct samplers *samplers, struct cacheblame_error *err);
/* Opens and starts the samplers of an online CPU, in place of any that it had. */
int samplers_open_cpu(struct samplers *samplers, int cpu, struct cacheblame_error *err);
void samplers_close_all(struct samplers *samplers);
void samplers_free(struct samplers *samplers);

/* The CPUs that share the cache that the programs know by its lowest CPU, such as "0-7". */
const char *sampler_cache_name(const struct sampler *sampler, uint32_t cache);

/* periods.c */

/* Says where the period that the user asked for is not one that the driver takes. */
int samplers_warn_of_periods(const struct samplers *samplers, struct warnings *warnings);
/*
 * Lowers the rate to aim at, if one busy CPU's samples would cost over `percent` of the machine.
 * A profile also gets a rate that no slowdown goes below, if that costs at most half of the budget.
 */
void samplers_fit_budget(struct samplers *samplers, double percent, long nr_cpus);
/* Sets the first periods from what the exact counters have seen since they were opened. */
void samplers_calibrate(struct samplers *samplers);
/* The period or frequency behind this sampler's samples, which another may take for it. */
uint64_t samplers_setting(const struct samplers *samplers, size_t index);
/* Whether the kernel has throttled one since the last review. It looks at most once a millisecond.
 */
bool samplers_were_throttled(struct samplers *samplers);
/* Retunes the periods. See pace_update(). */
void samplers_review(struct samplers *samplers, bool behind, double slowdown);
