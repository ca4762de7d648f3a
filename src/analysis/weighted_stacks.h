/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A profile's stacks as one list of weighed sites, from which every aggregate is built. A weighing
 * covers either the samples or the waits, by the chosen measure and those that go with it.
 */
#pragma once

#include "profile/sample_type.h"

#define VALUE_LIMIT (EVENT_LIMIT + 3)

/* The series of a weighing of waits open with these two. */
enum {
	VALUE_OFF_CPU,
	VALUE_WAITS,
};

struct stack_value {
	struct sample_type sample_type;
	char name[SAMPLE_TYPE_NAME_SIZE];
	bool is_time;
	struct sample_sum whole; /* of the profile; shares are of this */
	struct sample_sum shown; /* of the stacks in its focus */
	/* For reload: the best state of any site, and the number of sites where it is unknown. */
	enum reload_state state;
	size_t nr_unknown;
};

/* Borrows from the profile. A zeroed one is empty. */
struct weighted_stacks {
	const struct profile *profile;
	bool of_waits;
	size_t primary; /* the series of the chosen measure */
	size_t nr_values;
	struct stack_value values[VALUE_LIMIT];
	struct site_reloads reloads[EVENT_LIMIT];
};

int weighted_stacks_open(struct weighted_stacks *weighted, const struct profile *profile,
			 struct sample_type sample_type);
void weighted_stacks_free(struct weighted_stacks *weighted);

/* The series of this kind and event, or -1. */
int weighted_stacks_find(const struct weighted_stacks *weighted, enum sample_type_kind kind,
			 size_t event);
/* RELOAD_ESTIMATE for a series that is not reload. With no `owner`, the best state of any. */
enum reload_state weighted_stacks_state(const struct weighted_stacks *weighted, size_t series,
					const struct owner *owner);

struct site {
	const void *entry;   /* NULL before the first */
	struct wait_key key; /* for a sample, only its `site` is set */
	struct sample_sum sums[VALUE_LIMIT];
};

/* Steps through the sites in focus: `for (struct site site = {}; weighted_stacks_next(w, &site);)`.
 */
bool weighted_stacks_next(const struct weighted_stacks *weighted, struct site *site);

static inline void weighted_stacks_add(const struct weighted_stacks *weighted,
				       struct sample_sum *into, const struct sample_sum *from)
{
	for (size_t i = 0; i < weighted->nr_values; i++)
		sample_sum_add(&into[i], from[i]);
}

/* How many of the lead's samples have a whole stack. */
struct completeness {
	uint64_t samples;
	uint64_t in_user_code; /* the rest are of kernel threads and idle */
	uint64_t by_end[STACK_ENDS];
	uint64_t overflow; /* in `samples`, but with no stack and so no end */
};

#define OVERFLOW_END "overflow"
#define OVERFLOW_REASON "a table was full, so no stack was kept"

struct completeness weighted_stacks_completeness(const struct weighted_stacks *weighted);
