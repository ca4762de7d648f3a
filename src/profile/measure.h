/* SPDX-License-Identifier: BSD-2-Clause */
/* What a stack can be weighed by: the sample types of a file, and the choices of --value. */
#pragma once

#include "base/error.h"
#include "profile/site_reload.h"

enum measure_kind {
	MEASURE_EVENT,	 /* "EVENT": the sum of its samples' periods */
	MEASURE_SAMPLES, /* "EVENT-samples" */
	MEASURE_OFF_CPU,
	MEASURE_WAITS,
	MEASURE_WAIT_SAMPLES,
	MEASURE_RELOAD, /* "EVENT-reload" */
};

struct measure {
	enum measure_kind kind;
	size_t event;
};

#define MEASURE_LIMIT (3 * EVENT_LIMIT + 3)
#define MEASURE_NAME_SIZE (sizeof(((struct event *)NULL)->name) + 16)

struct measures {
	size_t len;
	struct measure at[MEASURE_LIMIT];
};

/* All that a profile of this snapshot has, in the order of its file. */
void measures_of(const struct snapshot *snapshot, struct measures *measures);

/*
 * Finds a measure by its name, or by "misses", "accesses", "samples" or "reload". NULL stands for
 * the profile's main one. The error says what the profile has instead.
 */
int measure_find(const struct profile *profile, const char *name, struct measure *measure,
		 struct cacheblame_error *err);

/* The event that reports are about: the first sampled miss, else the first sampled, or counted. */
size_t profile_main_event(const struct profile *profile);

static inline bool measure_of_waits(struct measure measure)
{
	return measure.kind != MEASURE_EVENT && measure.kind != MEASURE_SAMPLES;
}

/* Returns `name`. */
const char *measure_name(const struct snapshot *snapshot, struct measure measure,
			 char name[MEASURE_NAME_SIZE]);
bool measure_is_time(const struct snapshot *snapshot, struct measure measure);

/*
 * The weight of an entry of `samples` or `waits`, and the samples behind it; zeroes for a measure
 * of the other kind. `reloads` is indexed by event.
 */
struct sample_sum measure_samples(struct measure measure, const struct sample_sum *sums);
struct sample_sum measure_wait(struct measure measure, const struct wait_sum *wait,
			       const struct site_reloads *reloads);

static inline void sample_sum_add(struct sample_sum *into, struct sample_sum from)
{
	into->samples += from.samples;
	into->weight += from.weight;
}
