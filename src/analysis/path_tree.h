/* SPDX-License-Identifier: BSD-2-Clause */
/* Paths merged at their roots, as in a flame graph. Those of several profiles may share one. */
#pragma once

#include "analysis/paths.h"

#define CALL_ROOT 0

struct call {
	uint32_t parent; /* always an earlier call */
	uint32_t name;	 /* an index into `names` */
	uint32_t file;	 /* such an index plus one; 0 unless path_tree_add_stack() gave it one */
	bool kernel;
};

/* Keeps its own copy of each name. A zeroed one is empty. */
struct path_tree {
	bool inverted; /* each path goes in leaf first, so that a call's children are its callers */
	ARRAY(struct call) calls; /* CALL_ROOT, and below it one for each command */
	ARRAY(const char *) names;
	DICT(char, uint32_t) name_indexes;
	DICT(uint32_t[4], uint32_t) children;
};

/* Gives the index of the last call of the site's path, below a call named `command`. */
int path_tree_add(struct path_tree *tree, const char *command, const struct kept_site *site,
		  uint32_t *leaf);
/* The same for a tree that is not inverted. Functions of one name in two files stay apart. */
int path_tree_add_stack(struct path_tree *tree, const char *command, const struct stack *stack,
			uint32_t *leaf);
void path_tree_free(struct path_tree *tree);
