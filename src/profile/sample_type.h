/* SPDX-License-Identifier: BSD-2-Clause */
/* What a stack can be weighed by: the sample types of a file, and the choices of --value. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

enum sample_type_kind {
	SAMPLE_TYPE_EVENT,   /* "EVENT": the sum of its samples' periods */
	SAMPLE_TYPE_SAMPLES, /* "EVENT-samples" */
	SAMPLE_TYPE_OFF_CPU,
	SAMPLE_TYPE_WAITS,
	SAMPLE_TYPE_WAIT_SAMPLES,
	SAMPLE_TYPE_RELOAD, /* "EVENT-reload" */
};

struct sample_type {
	enum sample_type_kind kind;
	size_t event;
};

#define SAMPLE_TYPE_LIMIT (3 * EVENT_LIMIT + 3)
#define SAMPLE_TYPE_NAME_SIZE (sizeof(((struct event_info *)NULL)->name) + 16)

struct sample_types {
	size_t len;
	struct sample_type at[SAMPLE_TYPE_LIMIT];
};

/* All that a profile of this snapshot has, in the order of its file. */
void sample_types_of(const struct snapshot *snapshot, struct sample_types *types);

/*
 * Finds a type by its name, or by "misses", "accesses", "samples" or "reload". NULL stands for
 * the profile's main one. The error says what the profile has instead.
 */
int sample_type_find(const struct profile *profile, const char *name,
		     struct sample_type *sample_type, struct cacheblame_error *err);

/* The event that reports are about: the first sampled miss, else the first sampled, or counted. */
size_t profile_main_event(const struct profile *profile);

static inline bool sample_type_is_wait(struct sample_type sample_type)
{
	return sample_type.kind != SAMPLE_TYPE_EVENT && sample_type.kind != SAMPLE_TYPE_SAMPLES;
}

/* Returns `name`. */
const char *sample_type_name(const struct snapshot *snapshot, struct sample_type sample_type,
			     char name[SAMPLE_TYPE_NAME_SIZE]);
bool sample_type_is_time(const struct snapshot *snapshot, struct sample_type sample_type);

/*
 * The weight of an entry of `samples` or `waits`, and the samples behind it; zeroes for a type
 * of the other kind. The weight of reload is 0 here, since it takes an estimate: see site_reload.h.
 */
struct sample_sum sample_type_of_sums(struct sample_type sample_type,
				      const struct sample_sum *sums);
struct sample_sum sample_type_of_wait(struct sample_type sample_type, const struct wait_sum *wait);

static inline void sample_sum_add(struct sample_sum *into, struct sample_sum from)
{
	into->samples += from.samples;
	into->weight += from.weight;
}
