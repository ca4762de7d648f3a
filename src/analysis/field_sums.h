/* SPDX-License-Identifier: BSD-2-Clause */
/* Weight by the type and member that each sampled instruction accesses. */
#pragma once

#include "analysis/weighted_stacks.h"
#include "profile/fields.h"

struct field_sum {
	struct data_field field;
	const struct location *heaviest; /* the instruction with most of its weight; may be NULL */
	uint64_t heaviest_weight;
	struct stack_sum sums[]; /* one for each value */
};

/* The primary value's weight in a type with members. */
struct layout_sum {
	const struct data_layout *layout;
	struct stack_sum all;
	struct stack_sum members[];
};

/* Borrows from the profile. A zeroed one is empty. Both lists have the heaviest first. */
struct field_sums {
	ARRAY(const struct field_sum *) list;
	ARRAY(const struct layout_sum *) layouts;
	uint64_t by_gap[FIELD_GAPS]; /* of the primary value */
	DICT(struct data_field, struct field_sum) by_field;
	DICT(const struct data_layout *, struct layout_sum) by_layout;
};

static inline bool value_has_fields(const struct weighted_stacks *weighted, size_t value)
{
	size_t event = weighted->values[value].sample_type.event;

	return !weighted->of_waits && value < weighted->nr_values &&
	       event_has_fields(&weighted->profile->snapshot->events[event]);
}

/* It stays empty if the primary value has no fields. */
int field_sums_build(struct field_sums *fields, const struct weighted_stacks *weighted);
void field_sums_free(struct field_sums *fields);
