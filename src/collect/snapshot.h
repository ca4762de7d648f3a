/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Everything that was measured over a stretch of time, except stacks. It holds raw sums alone, so
 * snapshots add up; rows.h and reload.h derive the figures that people read.
 */
#pragma once

#include "base/warnings.h"
#include "collect/cgroup/aliases.h"
#include "collect/contrast.h"
#include "collect/quantity.h"
#include "events/event.h"

struct count {
	uint64_t raw;
	uint64_t covered_ns;   /* on-CPU time during which the counter ran */
	uint64_t uncovered_ns; /* and during which it did not */
	uint64_t scaled;       /* only in rows, which sum their tasks' estimates; otherwise 0 */
	uint64_t filled;       /* the estimate for gaps between windows (stratum.h), */
	uint64_t filled_ns;    /* and how much of `uncovered_ns` that stands for */
	uint64_t slowed_ns;    /* how much longer the rest would have taken in a window */
};

struct usage {
	QUANTITY_FIELDS;
	struct count counts[]; /* one for each event */
};

DEFINE_DICT(usage_dict, struct owner, struct usage);

/* Ages since switch-in: bucket 0 is under 16 us, each next one ends at twice that, the last never.
 */
#define AGE_BUCKETS 16

/* What a task came back from. */
enum wait_class {
	WAIT_SLEPT = 0,
	WAIT_PREEMPTED = 1,
	WAIT_MIGRATED = 2, /* a flag on either of those: it came back on another CPU */
	WAIT_UNSEEN = 4,   /* the task is new, or was running when it entered the measurement */
	WAIT_CLASSES,
};

/* Sampled misses and on-CPU time, by age since switch-in: what reload is estimated from. */
struct curve {
	uint64_t time_ns[AGE_BUCKETS];
	uint64_t misses[AGE_BUCKETS];
	uint64_t samples[AGE_BUCKETS];
};

struct curve_key {
	struct owner owner; /* a process in a cgroup */
	uint32_t event;
	uint32_t wait_class;
};

/* A victim's sampled misses by age, for which `evictor` was drawn from those who ran in the wait.
 */
struct votes {
	uint64_t misses[AGE_BUCKETS];
};

struct votes_key {
	struct curve_key victim;
	struct owner evictor; /* of the overflow kind if others ran, but no sample says who */
};

/* Sampled misses of one process on one cache in one slot of time. */
struct pressure {
	uint64_t misses;
	uint64_t samples;
};

struct pressure_key {
	struct owner owner;
	const char *cache; /* the CPUs that share it, such as "0-7"; interned */
	uint64_t at_ns;	   /* the slot's start, since the session's */
	uint32_t event;
	uint32_t in_target;
};

DEFINE_DICT(pressure_dict, struct pressure_key, struct pressure);

/* Sampled time that a process spent on a run queue while `holder` had the CPU. */
struct delay {
	uint64_t ns;
	uint64_t samples;
};

struct delay_key {
	struct owner victim;
	struct owner holder; /* of the overflow kind if its switches went unread */
};

/* What advice needs to know of the machine. Zeroes where that is unknown, or differs in a sum. */
struct topology {
	char online_cpus[256];
	bool has_resctrl;
	char pod_logs[256]; /* if they are not in the usual place */
};

/* Each way of losing detail. None of them loses weight. */
enum loss {
	LOSS_TASKS,	/* slices and exits that went to the overflow row */
	LOSS_SAMPLES,	/* samples that went to the overflow row */
	LOSS_WAITS,	/* waits that did */
	LOSS_STACKS,	/* stacks cut down to their leaf, because the loader fell behind */
	LOSS_RELOAD,	/* samples for reload, blame and pressure that found no room */
	LOSS_SWITCHES,	/* switches in the target that the kernel did not report */
	LOSS_ADDRESSES, /* samples that were kept without their data address */
	LOSS_KINDS,
};

struct sampling {
	uint64_t samples; /* in the target */
	uint64_t weight;  /* the sum of their periods */
	uint64_t lost;	  /* events that the exact count has and no sample stands for */
	uint64_t period;  /* the latest; 0 in frequency mode */
	bool has_reload;  /* `curves` covers this event */
	bool has_blame;	  /* and `votes` does */
	bool lacks_waits; /* those that began between two windows */
};

struct snapshot {
	uint64_t began_ns; /* since the session's start */
	uint64_t wall_ns;  /* the same moment, since the epoch */
	uint64_t duration_ns;
	uint64_t slot_ns; /* the length of a slot of `pressure` */
	uint32_t nr_cpus; /* that were measured */
	bool whole_machine;
	bool has_runqueue; /* the kernel keeps run-queue time */
	bool has_waits;	   /* waits were followed; without this, `pressure` holds only the target */
	bool has_delays;
	bool overlaps; /* it adds up recordings that may hold the same events, so none is exact */

	bool may_have_gaps; /* the session would count in windows to keep its budget */
	uint64_t gap_ns;    /* between those; if there is any, no figure is exact */
	uint64_t unseen_ns; /* that tasks ran in the gaps */

	uint32_t unrecorded; /* a bit for each quantity that is newer than its file */

	struct topology topology;

	size_t nr_events;
	struct event_info *events;
	struct sampling *sampling; /* one for each event */

	struct aliases aliases;	   /* of the pods and containers below, and maybe of more */
	struct string_set strings; /* the pool for every owner below */
	struct usage_dict tasks;   /* as fine as the session's grouping */
	struct usage_dict cpus;	   /* the same weight by CPU; only in sessions by CPU */
	DICT(struct curve_key, struct curve) curves;
	DICT(struct votes_key, struct votes) votes;
	struct pressure_dict pressure;
	struct contrasts contrasts;
	DICT(struct delay_key, struct delay) delays;

	/* The tool's own CPU time. */
	uint64_t cost_counting_ns; /* in BPF at switches; an estimate from timing some of them */
	uint64_t cost_sampling_ns; /* in BPF for samples and stacks; likewise */
	uint64_t cost_loader_ns;   /* in the process that holds the session */
	bool cost_is_assumed;	   /* in part: the way to the programs could not be measured */

	uint64_t lost[LOSS_KINDS];
	struct warnings warnings;
};

/* Then all of its events are, and it has no times. */
static inline bool snapshot_is_simulated(const struct snapshot *snapshot)
{
	return snapshot->nr_events && snapshot->events[0].source == SOURCE_SIMULATED;
}

/* If not, the quantity's sums are absent and mean nothing. */
static inline bool snapshot_has_quantity(const struct snapshot *snapshot, enum quantity quantity)
{
	return !(snapshot->unrecorded >> quantity & 1) && !snapshot_is_simulated(snapshot) &&
	       (quantity != QUANTITY_RUNQUEUE || snapshot->has_runqueue);
}

/* The share of the time in which switches were followed. */
static inline double snapshot_window_coverage(const struct snapshot *snapshot)
{
	return 1 - (double)snapshot->gap_ns / (double)MAX(snapshot->duration_ns, 1);
}

/* The keys of "lost" in JSON. */
extern const char *const loss_names[LOSS_KINDS];

/* An empty snapshot with a copy of `events`, or NULL. */
struct snapshot *snapshot_new(const struct event_info *events, size_t nr_events);
void snapshot_free(struct snapshot *snapshot);
DEFINE_CLEANUP(struct snapshot *, snapshot_free)

/* Each finds or adds an entry, interning the key's strings. NULL when out of memory. */
struct usage *snapshot_task(struct snapshot *snapshot, struct owner owner);
struct usage *snapshot_cpu(struct snapshot *snapshot, struct owner owner);
struct curve *snapshot_curve(struct snapshot *snapshot, struct curve_key key);
struct votes *snapshot_votes(struct snapshot *snapshot, struct votes_key key);
struct pressure *snapshot_pressure(struct snapshot *snapshot, struct pressure_key key);
struct contrast *snapshot_contrast(struct snapshot *snapshot, struct contrast_key key);
struct delay *snapshot_delay(struct snapshot *snapshot, struct delay_key key);

/* Keeps `contrasts` and `delays` within their limit. */
int snapshot_bound_pairs(struct snapshot *snapshot);

/* Rewrites an owner on its way into a merge, or drops what it owns by returning false. */
typedef bool owner_filter_fn(struct owner *owner, void *context);

/*
 * Adds `from`, which has the same events, to `into`. Durations add up. `filter` may be NULL; it
 * sees tasks and victims, never their neighbours.
 */
int snapshot_merge(struct snapshot *into, const struct snapshot *from, owner_filter_fn *filter,
		   void *context);

/* A copy in which `rewrite` has seen every owner, evictors and neighbours too. Or NULL. */
struct snapshot *snapshot_rewrite(const struct snapshot *from, owner_filter_fn *rewrite,
				  void *context);
/* Folds `pressure` into slots of `slot_ns`, a multiple of the present length. */
int snapshot_widen_slots(struct snapshot *snapshot, uint64_t slot_ns);

size_t usage_size(size_t nr_events);
void count_add(struct count *into, const struct count *from);
void usage_add(struct usage *into, const struct usage *from, size_t nr_events);
void delay_add(struct delay *into, struct delay from);
void curve_add(struct curve *into, const struct curve *from);
/* The age at which `bucket` begins. */
uint64_t age_bucket_start_ns(int bucket);
/* Adds `count` slices that ended in bucket `age`, at ages that sum to `weight`. */
void add_slices(uint64_t time_ns[AGE_BUCKETS], int age, uint64_t count, uint64_t weight);
