/* SPDX-License-Identifier: BSD-2-Clause */
/* Weight by stack, as people read stacks: by the names of functions, inlined ones included. */
#pragma once

#include "analysis/weighted_stacks.h"

/* A dict key without padding. Names are interned, so they compare as pointers. */
struct path {
	SAMPLE_KEY;
	uint32_t nr_user; /* a marker counts as the first of them */
	uint32_t nr_kernel;
	const char *names[]; /* root first, so the user's come first */
};

struct path_sum {
	const struct path *path;
	const struct stack_sum *sums; /* one for each value */
	uint64_t weight;	      /* of the primary value */
	size_t order;		      /* of its first appearance, which settles ties */
};

/* Borrows from the profile. A zeroed one is empty. */
struct paths {
	ARRAY(struct path_sum) list;		  /* heaviest first */
	DICT(struct path, struct stack_sum) sums; /* one sum for each value */
};

/* Stacks of one process that differ only in their addresses become one path. */
int paths_build(struct paths *paths, const struct weighted_stacks *weighted);
void paths_free(struct paths *paths);

static inline size_t path_depth(const struct path *path)
{
	return (size_t)path->nr_user + path->nr_kernel;
}
