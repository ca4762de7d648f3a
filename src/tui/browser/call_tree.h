/* SPDX-License-Identifier: BSD-2-Clause */
/* A tree of paths that folds, with a root for each process. */
#pragma once

#include "analysis/path_tree.h"

struct call_row {
	const char *name;
	struct call_row *parent;      /* NULL for a process */
	struct call_row *first_child; /* the heaviest */
	struct call_row *next_sibling;
	uint64_t id; /* the same in a later profile */
	struct stack_sum total;
	struct stack_sum self;
	uint32_t depth;
	bool kernel;
	bool open;
};

/* Borrows from the profile. A zeroed one is empty. */
struct call_tree {
	bool inverted; /* leaves first, each above its callers */
	const struct weighted_stacks *weighted;
	struct path_tree merged;
	struct call_row *calls; /* one for each call of `merged` */
	struct call_row *first_root;
	ARRAY(struct call_row *) rows; /* those that are not folded away */
	DICT(uint64_t, bool) folds;    /* by id: what the user opened or closed */
};

/* Keeps `inverted` and the folds. Heavy calls are open at first. */
void call_tree_build(struct call_tree *tree, const struct weighted_stacks *weighted);
void call_tree_fold(struct call_tree *tree, struct call_row *call, bool open);
/* The row of the call with this id, or `otherwise`. */
size_t call_tree_find(const struct call_tree *tree, uint64_t id, size_t otherwise);
void call_tree_free(struct call_tree *tree);
