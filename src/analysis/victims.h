/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Who reloads how much, and because of whom: the finished result that every view shows. It is
 * worked out for each process, and wider groups add those up, so that parts and totals agree.
 */
#pragma once

#include "analysis/effect.h"
#include "analysis/reload.h"

/* Shares of a victim's misses: that come after waking, and that a neighbour could account for. */
#define NOTABLE_RELOAD 0.10
#define STRONG_SUSPICION 0.50

struct evictor {
	struct owner owner;		/* grouped as its victim is; or idle, or migration */
	struct figure reload;		/* the part of the victim's that is blamed on it */
	struct figure after_preemption; /* of that, after a preemption on the same CPU */
	double weight; /* the misses that are laid at its door, by the best measure there is */
	double share;  /* of the victim's reload */

	struct effect effect;
	/* Of the victim's misses, with a 95% interval. These have no value if it is merely
	 * possible. */
	struct figure caused;
	struct figure caused_low;
	struct figure caused_high;
	struct figure extra_cpu_ns; /* that those cost the victim */
};

/* A zeroed one has no figures, and is the empty sum. */
struct victim {
	struct owner owner;
	struct figure misses; /* the count; where there is none, the weight of the samples */
	struct figure steady; /* the misses that are not known to be reload */
	struct figure reload;
	struct figure after[WAIT_CAUSES]; /* these add up to `reload` */
	uint64_t samples;
	ARRAY(struct evictor) evictors; /* in the order of evictor_compare() */
	bool was_examined;		/* for contrasts, which profiles of version 1 lack */

	/* Only by process, and in the units of samples. */
	struct warm_rate warm_rate;
	const struct curve *curve; /* after all its waits; may be NULL */
	double scale;		   /* from those units to the ones of `reload` */
};

/* Borrows from the snapshot. A zeroed one is empty. */
struct victims {
	ARRAY(const struct victim *) list; /* by reload, heaviest first */
	struct victim total;		   /* has no owner and no evictors */
	DICT(struct owner, struct victim) by_owner;
	struct reload_report sampled; /* private */
};

enum reload_scale {
	RELOAD_OF_COUNTS, /* scaled to the counts, which must span the same time as the samples */
	RELOAD_OF_SAMPLES,
};

/* Reload is worked out for processes, so threads and CPUs have none. */
static inline bool grouping_has_reload(enum cacheblame_by by)
{
	return by != CACHEBLAME_BY_THREAD && by != CACHEBLAME_BY_CPU;
}

/* `by` is process, comm or cgroup. There are no victims of an event without reload. */
int victims_estimate(struct victims *victims, const struct snapshot *snapshot, size_t event,
		     enum cacheblame_by by, enum reload_scale scale);
/* Also serves as CLEANUP(victims_free). */
void victims_free(struct victims *victims);

/* `owner` is grouped as the victims are. For one that is not among them, a zeroed victim. */
const struct victim *victims_find(const struct victims *victims, const struct owner *owner);
/* The observed come first and the not seen last. Within each, the heavier. */
int evictor_compare(const struct evictor *a, const struct evictor *b);
/* The first that is neither not seen nor too small to matter. May be NULL. */
const struct evictor *victim_main_evictor(const struct victim *victim);
/* Adds the figures and samples, and leaves the rest of `sum` alone. */
void victim_add(struct victim *sum, const struct victim *part);
