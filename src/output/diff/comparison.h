/* SPDX-License-Identifier: BSD-2-Clause */
/* Two profiles weighed alike, and their weights side by side in rows. */
#pragma once

#include "analysis/path_tree.h"
#include "analysis/paths.h"
#include "output/diff/diff.h"
#include "output/json.h"

struct old_new {
	struct stack_sum weights[SIDES];
	struct delta delta;
};

struct call_weights {
	struct stack_sum total[SIDES];
};

struct compared_profile {
	const struct profile *profile;
	const struct snapshot *snapshot;
	struct sample_type sample_type;
	struct warnings caveats;
	struct weighted_stacks stacks;
	struct paths paths;
};

/* A zeroed one is empty. */
struct comparison {
	const struct diff_request *request;
	struct diff_outcome *outcome;
	struct compared_profile sides[SIDES];
	struct aliases aliases; /* of both */
	const char *command;	/* the name of every task, if each profile has only one name */

	struct noise_model sampled; /* for weights of stacks */
	struct noise_model owned;   /* for weights of owners: exact counts, where there are any */
	struct old_new total;

	/* Only after comparison_build_tree(). */
	struct path_tree tree;
	struct call_weights *calls; /* one for each call of the tree */
};

int comparison_open(struct comparison *comparison, struct cacheblame_error *err);
void comparison_build_tree(struct comparison *comparison);
void comparison_free(struct comparison *comparison);

static inline const struct stack_value *compared_value(const struct comparison *comparison)
{
	return &comparison->sides[NEW].stacks.values[comparison->sides[NEW].stacks.primary];
}

/* Each event is its own sample. */
static inline struct stack_sum exact_weight(uint64_t count)
{
	return (struct stack_sum){ .samples = count, .weight = count, .state = FIGURE_EXACT };
}

/* The weight of one of a side's paths. */
struct stack_sum path_weight(const struct comparison *comparison, enum side side,
			     const struct path_sum *sum);

struct diff_row {
	const char *name; /* of a stack, its command; NULL for a cgroup that an owner lacks */
	const struct kept_site *site; /* of a stack, in either profile; otherwise NULL */
	struct old_new self;
	uint32_t order; /* of its first appearance, which settles ties */
	enum cacheblame_kind kind;
	bool kernel;
};

/* What every row is, but those of stacks, which are far more. */
struct detailed_row {
	struct diff_row row;
	struct old_new total;		  /* of a function, with all that it calls */
	struct source_line places[SIDES]; /* of a line, where that side has weight on it */
	struct data_field field;
	const struct path_sum *last_path; /* private */
};

static inline const struct detailed_row *details_of(const struct diff_row *row)
{
	static const struct detailed_row none;

	return row->site ? &none : (const struct detailed_row *)row;
}

/* Borrows from the comparison. A zeroed one is empty. */
struct diff_rows {
	enum diff_by by;
	struct noise_model model;
	ARRAY(struct diff_row *) list; /* those beyond noise first; then the largest change */
	DICT(struct diff_row_key, struct diff_row) by_key;
	struct string_set names;
};

void diff_rows_build(struct diff_rows *rows, const struct comparison *comparison, enum diff_by by);
void diff_rows_free(struct diff_rows *rows);

/* As a table, JSON or CSV. */
int diff_rows_write(const struct comparison *comparison, const struct diff_rows *rows,
		    const struct output *out, struct cacheblame_error *err);
/* The envelope of the JSON. */
json_t *diff_to_json(const struct comparison *comparison, const struct diff_rows *rows);
