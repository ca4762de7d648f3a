/* SPDX-License-Identifier: BSD-2-Clause */
/* Weight by stack, as people read stacks: by the names of functions, inlined ones included. */
#pragma once

#include "analysis/weighted_stacks.h"

/* Paths are many, so one is spelled out only while it is shown: see path_new(). */
struct path_sum {
	const struct kept_site *site; /* the first that it sums; their threads may differ */
	const struct stack_sum *sums; /* one for each value */
	uint64_t weight;	      /* of the primary value */
	uint32_t order;		      /* of its first appearance, which settles ties */
	uint32_t hash;		      /* of the text of its names, so alike in every profile */
};

/* Borrows from the profile. A zeroed one is empty. */
struct paths {
	ARRAY(struct path_sum) list; /* heaviest first */
	struct stack_sum *sums;
};

/* Stacks of one process that differ only in their addresses become one path. */
int paths_build(struct paths *paths, const struct weighted_stacks *weighted);
void paths_free(struct paths *paths);

/* Whether two stacks read the same. They may be of different profiles. */
bool stacks_share_path(const struct stack *a, const struct stack *b);

/* Names are interned, so within a profile they compare as pointers. */
struct path {
	struct owner owner;
	uint32_t nr_user; /* a marker counts as the first of them */
	uint32_t nr_kernel;
	const char *names[]; /* root first, so the user's come first */
};

/* The caller frees it. NULL when out of memory. */
struct path *path_new(const struct kept_site *site);

static inline size_t path_depth(const struct path *path)
{
	return (size_t)path->nr_user + path->nr_kernel;
}
