/* SPDX-License-Identifier: BSD-2-Clause */
/* The weight of each function's own lines, in the order of its source. */
#pragma once

#include "analysis/weighted_stacks.h"

/* A function has a listing for each file that its code comes from. A dict key without padding. */
struct listing_key {
	const char *function;
	const char *source; /* NULL if it is not known */
};

struct line_sum {
	uint32_t line;		 /* 0 if it is not known */
	struct stack_sum sums[]; /* one for each value */
};

struct listing {
	const struct listing_key *key;
	uint32_t first_line; /* of the definition; 0 if that is unknown, or in another file */
	uint64_t built_ns;   /* when its program was written; 0 if that is not known */
	struct stack_sum self;
	ARRAY(const struct line_sum *) lines; /* those with some of the primary value */
	DICT(uint32_t, struct line_sum) by_line;
};

/* Borrows from the profile. A zeroed one is empty. */
struct listings {
	ARRAY(const struct listing *) list; /* heaviest first */
	DICT(struct listing_key, struct listing) by_key;
};

int listings_build(struct listings *listings, const struct weighted_stacks *weighted);
void listings_free(struct listings *listings);
