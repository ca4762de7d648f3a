/* SPDX-License-Identifier: BSD-2-Clause */
/* The weight that passes through each call into a function, and out of it. */
#pragma once

#include "analysis/hotspots.h"

enum call_relation {
	CALL_FROM_CALLER,
	CALL_OF_SELF, /* the weight in the function itself */
	CALL_TO_CALLEE,
};

/* A dict key without padding. */
struct call_key {
	const struct hotspot *function;
	const char *other;  /* the caller, the callee, or the function itself */
	const char *source; /* of the call; NULL if it is not known */
	uint32_t line;
	enum call_relation relation;
};

struct call_sum {
	const struct call_key *key;
	bool inlined;
	size_t rank;		 /* of its function */
	const void *last_site;	 /* private */
	struct stack_sum sums[]; /* one for each value; a stack counts once */
};

/* A zeroed one is empty. */
struct calls {
	ARRAY(const struct call_sum *) list; /* by function, by relation, and heaviest first */
	DICT(struct call_key, struct call_sum) by_key;
};

/* `functions` are hotspots by function of `weighted`, and give the order. */
int calls_build(struct calls *calls, const struct weighted_stacks *weighted,
		const struct hotspot *const *functions, size_t nr_functions);
void calls_free(struct calls *calls);
