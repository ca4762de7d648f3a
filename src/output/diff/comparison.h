/* SPDX-License-Identifier: BSD-2-Clause */
/* Two profiles weighed alike, and their weights side by side in rows. */
#pragma once

#include "analysis/path_tree.h"
#include "output/diff/diff.h"
#include "output/report/view.h"

struct old_new {
	struct weight weights[SIDES];
	struct delta delta;
};

struct call_weights {
	struct weight self[SIDES];
	struct weight total[SIDES];
};

/* A zeroed one is empty. */
struct comparison {
	const struct diff_request *request;
	struct diff_outcome *outcome;
	struct report reports[SIDES];
	struct weighted_stacks stacks[SIDES];
	struct paths paths[SIDES];
	const char *command; /* the name of every task, if each profile has only one name */

	struct noise_model sampled; /* for weights of stacks */
	struct noise_model owned;   /* for weights of owners: exact counts, where there are any */
	struct old_new total;

	struct path_tree tree;
	struct call_weights *calls; /* one for each call of the tree */
};

int comparison_open(struct comparison *comparison, struct cacheblame_error *err);
void comparison_free(struct comparison *comparison);

static inline const struct stack_value *compared_value(const struct comparison *comparison)
{
	return &comparison->stacks[NEW].values[comparison->stacks[NEW].primary];
}

/* The weight of one of a side's paths. */
struct weight path_weight(const struct comparison *comparison, enum side side,
			  const struct path_sum *sum);

struct diff_row {
	const char *name; /* NULL for a stack, and for a cgroup that an owner lacks */
	enum cacheblame_kind kind;
	bool kernel;
	uint32_t call; /* a stack's leaf */
	struct old_new self;
	struct old_new total; /* of a function, with all that it calls */
	size_t order;	      /* of its first appearance, which settles ties */
	uint32_t last_call;   /* private */
};

/* Borrows from the comparison. A zeroed one is empty. */
struct diff_rows {
	enum diff_by by;
	struct noise_model model;
	ARRAY(struct diff_row *) list; /* those beyond noise first; then the largest change */
	struct dict by_key;
	struct dict names;
};

int diff_rows_build(struct diff_rows *rows, const struct comparison *comparison, enum diff_by by);
void diff_rows_free(struct diff_rows *rows);

/* As a table, JSON or CSV. */
int diff_rows_write(struct comparison *comparison, const struct diff_rows *rows,
		    const struct output *out);
/* The envelope of the JSON. */
json_t *diff_to_json(const struct comparison *comparison, const struct diff_rows *rows);
json_t *diff_row_to_json(const struct comparison *comparison, const struct diff_rows *rows,
			 const struct diff_row *row);
/* The path that ends at `leaf`, below its command. The caller frees it. NULL when out of memory. */
struct path *path_of_call(const struct path_tree *tree, uint32_t leaf);
