/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The columns that `bench`, `diff` and `history` share. Each row starts with a struct metric_row,
 * and the table's context is its struct output, since people and programs get different units.
 */
#pragma once

#include "bench/change.h"
#include "output/table/table.h"

/* One metric of one result, and how it differs from an earlier one. */
struct metric_row {
	const struct bench_result *result;
	const struct metric *metric;
	const struct metric *before; /* NULL if it is not compared */
	struct change change;	     /* `after` is the metric's own summary */
};

/* As `arg`, for the cells that take a figure of the row's change. */
#define OF_CHANGE(member) offsetof(struct change, member)

struct cell result_name_cell(const struct cell_source *source);
struct cell metric_name_cell(const struct cell_source *source);
struct cell metric_source_cell(const struct cell_source *source);
struct cell at_most_cell(const struct cell_source *source);
/* Of the metric's runs, such as OF_CHANGE(after.median). */
struct cell statistic_cell(const struct cell_source *source);
/* A share with its sign, such as OF_CHANGE(relative). */
struct cell change_cell(const struct cell_source *source);
struct cell verdict_cell(const struct cell_source *source);
struct cell unclear_cell(const struct cell_source *source);

/* The change, the ends of its interval and the verdict. */
void table_change_columns(struct table *table);

/* People see peak memory in KiB, which its title says. */
const char *metric_title(const struct metric *metric, const struct output *out);
struct cell metric_cell(const struct metric *metric, double value, const struct output *out);
/* For people a percentage without the %, for the sake of a second decimal; otherwise a fraction. */
struct cell percentage_cell(double share, const struct output *out);
