/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The columns that show the weight of stacks, in the views and in the terminal's browser. Their
 * table has the struct weighted_stacks as its context.
 */
#pragma once

#include "analysis/hotspots.h"
#include "output/table/common.h"

/* `sum` is of this value. For a value that has no counts, it gives the share. */
struct cell cell_weight(const struct weighted_stacks *weighted, size_t value, struct stack_sum sum);
/* Its share of the whole profile's weight, as far as that is known. */
struct cell cell_weight_share(const struct weighted_stacks *weighted, size_t value,
			      struct stack_sum sum);

/* For columns whose `part` is a struct stack_sum for each value, and whose `arg` is a value. */
struct cell weight_cell(const struct cell_source *source);
struct cell weight_share_cell(const struct cell_source *source);
struct cell weight_samples_cell(const struct cell_source *source);
struct cell weight_state_cell(const struct cell_source *source);

/* For rows of struct hotspot. A brief table has one value, and its sources have no folders. */
void add_hotspot_columns(struct table *table, enum hotspot_by by, bool brief);
/* The share, and each value with its samples. */
void add_sample_columns(struct table *table, const void *(*sums)(const void *row));
/* People see the reload of `event`. The number of waits and the reload of each have `minor`. */
void add_wait_columns(struct table *table, const void *(*sums)(const void *row), size_t event,
		      enum importance minor);
