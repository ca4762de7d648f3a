/* SPDX-License-Identifier: BSD-2-Clause */
/* Weighted stacks as a tree that folds, with a root for each process. */
#pragma once

#include "analysis/weighted_stacks.h"

/* A dict key without padding. */
struct call_key {
	struct call *parent;
	const char *name;
	int64_t pid;
};

struct call {
	const struct call_key *key;
	struct call *first_child; /* the heaviest */
	struct call *next_sibling;
	struct owner owner;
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
	struct dict calls; /* struct call_key -> struct call */
	struct call *first_root;
	ARRAY(struct call *) rows; /* those that are not folded away */
	struct dict folds;	   /* id -> bool: what the user opened or closed */
};

/* Keeps `inverted` and the folds. Heavy calls are open at first. */
int call_tree_build(struct call_tree *tree, const struct weighted_stacks *weighted);
int call_tree_fold(struct call_tree *tree, struct call *call, bool open);
/* The row of the call with this id, or `otherwise`. */
size_t call_tree_find(const struct call_tree *tree, uint64_t id, size_t otherwise);
void call_tree_free(struct call_tree *tree);
