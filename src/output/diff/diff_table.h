/* SPDX-License-Identifier: BSD-2-Clause */
/* The columns of a comparison. People see shares where those are what is compared. */
#pragma once

#include "output/diff/comparison.h"
#include "output/table/table.h"

/* Is the context of its own table, so it stays where it was opened. */
struct diff_table {
	struct table table;
	const struct comparison *comparison;
	const struct noise_model *model;
	enum diff_by by;
};

void diff_table_open(struct diff_table *diff, const struct comparison *comparison,
		     const struct diff_rows *rows, enum format format);
void diff_table_free(struct diff_table *diff);
/* The total, with the keys of a row. */
json_t *diff_total_to_json(const struct comparison *comparison);

/* One side's weight in the unit of the value, whether or not shares are compared. */
struct cell diff_weight_cell(const struct diff_table *diff, const struct stack_sum *weight);
struct cell diff_change_cell(const struct diff_table *diff, const struct delta *delta);
struct cell diff_relative_cell(const struct delta *delta);
