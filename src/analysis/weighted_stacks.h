/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A profile's stacks as one list of weighted sites, from which every aggregate is built. It covers
 * either the samples or the waits, with a value for the chosen sample type and each that goes with
 * it.
 */
#pragma once

#include "analysis/site_reload.h"
#include "profile/sample_type.h"

#define VALUE_LIMIT (EVENT_LIMIT + 3)

/* The values of waits open with these two. */
enum {
	VALUE_OFF_CPU,
	VALUE_WAITS,
};

/* One value's weight over some sites. A zeroed one is the empty sum. */
struct stack_sum {
	uint64_t samples;
	uint64_t weight;
	enum figure_state state; /* of the weight */
	double counted; /* the weight, scaled to each process's count; only for miss ratios */
};

static inline void stack_sum_add(struct stack_sum *into, struct stack_sum from)
{
	into->samples += from.samples;
	into->weight += from.weight;
	into->state = state_of_sum(into->state, from.state);
	into->counted += from.counted;
}

struct stack_value {
	struct sample_type sample_type;
	char name[SAMPLE_TYPE_NAME_SIZE];
	bool is_time;
	bool is_share;		/* its weights mean something only beside each other */
	struct stack_sum whole; /* of the profile; shares are of this */
	struct stack_sum shown; /* of the stacks in its focus */
};

/* Borrows from the profile. A zeroed one is empty. */
struct weighted_stacks {
	const struct profile *profile;
	bool of_waits;
	size_t primary; /* the value of the chosen sample type */
	size_t nr_values;
	struct stack_value values[VALUE_LIMIT];
	struct site_reloads reloads[EVENT_LIMIT];
	DICT(struct owner, double) scales; /* one for each value; empty without a miss ratio */
};

int weighted_stacks_open(struct weighted_stacks *weighted, const struct profile *profile,
			 struct sample_type sample_type);
void weighted_stacks_free(struct weighted_stacks *weighted);

/* The value of this kind and event, or -1. */
int weighted_stacks_find(const struct weighted_stacks *weighted, enum sample_type_kind kind,
			 size_t event);
/* The state of this value at each of the owner's sites. */
enum figure_state weighted_stacks_state(const struct weighted_stacks *weighted, size_t value,
					const struct owner *owner);
/* Whether the primary value is reload, and is in this state at some site in focus. */
bool weighted_stacks_have(const struct weighted_stacks *weighted, enum figure_state state);
/* The owner's count over the weight of its samples, by which `counted` is scaled. Otherwise 1. */
double weighted_stacks_scale(const struct weighted_stacks *weighted, size_t value,
			     const struct owner *owner);

/* In a simulation a sample is one event or a pool of them, so their number tells little. */
static inline bool weights_are_sampled(const struct weighted_stacks *weighted)
{
	return !snapshot_is_simulated(weighted->profile->snapshot);
}

struct site {
	const void *entry; /* NULL before the first */
	struct site_key key;
	struct stack_sum sums[VALUE_LIMIT];
};

static inline const struct kept_site *site_as_kept(const struct site *site)
{
	return dict_key_of(site->entry);
}

/* Steps through the sites in focus: `for (struct site site = {}; weighted_stacks_next(w, &site);)`.
 */
bool weighted_stacks_next(const struct weighted_stacks *weighted, struct site *site);

/* The same for every site. */
bool weighted_stacks_step(const struct weighted_stacks *weighted, struct site *site);
bool site_in_focus(const struct profile *profile, const struct site *site);

static inline void weighted_stacks_add(const struct weighted_stacks *weighted,
				       struct stack_sum *into, const struct stack_sum *from)
{
	for (size_t i = 0; i < weighted->nr_values; i++)
		stack_sum_add(&into[i], from[i]);
}

/* How many of the primary value's samples have a whole stack. */
struct completeness {
	uint64_t samples;
	uint64_t in_user_code; /* the rest are of kernel threads and idle */
	uint64_t by_end[STACK_ENDS];
	uint64_t overflow; /* in `samples`, but with no stack and so no end */
};

#define OVERFLOW_END "overflow"
#define OVERFLOW_REASON "a table was full, so no stack was kept"

struct completeness weighted_stacks_completeness(const struct weighted_stacks *weighted);
