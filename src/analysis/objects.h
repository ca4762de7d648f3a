/* SPDX-License-Identifier: BSD-2-Clause */
/* Weight by the object that holds each sampled data address. */
#pragma once

#include "analysis/weighted_stacks.h"

/* From this size on, small pages outgrow a TLB. */
#define LARGE_REGION (16 * MIB)
#define OBJECT_LABEL_SIZE 640

/* How the primary value's weight divides. */
struct memory_split {
	uint64_t by_level[MEMORY_LEVELS];
	struct sample_sum modified;
	struct sample_sum tlb_misses;
	struct sample_sum remote;
	uint64_t timed_weight;
	double cycles; /* each latency times its weight */
};

struct object_sum {
	struct owner owner;
	struct data_object object; /* of an unknown class for the samples that have no address */
	struct memory_split split;
	uint32_t namesakes_before; /* heavier mappings of its process that have the same label */
	struct stack_sum sums[];   /* one for each value */
};

/* Has no padding. */
struct object_sum_key {
	struct owner owner;
	struct data_object object; /* without its measures */
};

/* Borrows from the profile. A zeroed one is empty. */
struct object_sums {
	ARRAY(const struct object_sum *) list; /* heaviest first */
	DICT(struct object_sum_key, struct object_sum) by_key;
};

static inline const struct event_info *value_event(const struct weighted_stacks *weighted,
						   size_t value)
{
	return &weighted->profile->snapshot->events[weighted->values[value].sample_type.event];
}

static inline bool value_has_addresses(const struct weighted_stacks *weighted, size_t value)
{
	return !weighted->of_waits && value < weighted->nr_values &&
	       value_event(weighted, value)->addresses;
}

/* It stays empty if the primary value has no addresses. */
int object_sums_build(struct object_sums *objects, const struct weighted_stacks *weighted,
		      bool by_member);
void object_sums_free(struct object_sums *objects);

/* "stats.hits", "[heap]", "[mapped by make_table]" or a path. Returns `text`. */
const char *object_label(const struct data_object *object, char text[OBJECT_LABEL_SIZE]);
