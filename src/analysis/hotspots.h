/* SPDX-License-Identifier: BSD-2-Clause */
/* Weight by function or by source line: its own, and with all that it calls. */
#pragma once

#include "analysis/weighted_stacks.h"

/* With this many samples of each of its two events, a ratio is good to about a quarter. */
#define RATIO_SAMPLES 30

enum hotspot_by {
	BY_FUNCTION,
	BY_LINE,
};

/* A dict key without padding. Builds of one file share it, so that profiles can be compared. */
struct hotspot_key {
	const char *function;
	const char *file;   /* the program or library; NULL for a marker */
	const char *source; /* by line, where it is known */
	uint32_t line;
	uint32_t kernel;
};

/* The weight that one line of the program's own code puts into one function or line. */
struct own_path {
	const struct hotspot *own;
	const struct source_line *line; /* in `own` */
	const struct hotspot *leaf;	/* of a library or the kernel */
	uint64_t weight;		/* of the primary value */
};

struct hotspot {
	const struct hotspot_key *key;
	bool named;		 /* it is more than "file+0xoffset", a marker or a placeholder */
	bool inlined;		 /* wherever it was seen */
	struct stack_sum *self;	 /* one for each value; an inlined function has its own */
	struct stack_sum *total; /* likewise; a stack counts once, however often it recurses */

	/* Weight goes to the nearest frame of the program's own code too. Both may be NULL. */
	const struct own_path *own_caller;   /* the heaviest that has this as its leaf */
	const struct own_path *library_call; /* the heaviest that starts here */
	uint64_t library_weight;	     /* of all that start here */
	const void *last_site;		     /* private */
};

/* Borrows from the profile. A zeroed one is empty. */
struct hotspots {
	ARRAY(const struct hotspot *) list; /* heaviest first, by the primary value's self weight */
	DICT(struct hotspot_key, struct hotspot) by_key;
	DICT(struct own_path_key, struct own_path) own_paths;
};

int hotspots_build(struct hotspots *hotspots, const struct weighted_stacks *weighted,
		   enum hotspot_by by);
void hotspots_free(struct hotspots *hotspots);

/* Why no function has a miss ratio in this value, or NULL if those with enough samples do. */
const char *miss_ratio_obstacle(const struct weighted_stacks *weighted, size_t value);
/*
 * An estimate: misses over accesses in `sums`, each scaled to its process's count, and never
 * clamped. NAN where the samples do not support it.
 */
double miss_ratio(const struct weighted_stacks *weighted, size_t value,
		  const struct stack_sum *sums);
