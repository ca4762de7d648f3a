/* SPDX-License-Identifier: BSD-2-Clause */
/* The rows and columns of the live view. */
#pragma once

#include "tui/live/recent.h"
#include "tui/widgets/field.h"
#include "tui/widgets/grid.h"

/* A zeroed one is empty, and shows processes in their usual order. */
struct table {
	enum cacheblame_by by;
	char sort[sizeof(((struct column *)NULL)->key)]; /* as for --sort */
	bool inverted;
	struct field filter;
	size_t limit;	  /* --top; 0 for every row */
	struct dict tags; /* row_identity() -> the row's pid or cgroup, as text */

	/* These borrow from `recent`, until its next interval. */
	const struct recent *recent;
	struct tally tally;
	struct columns columns;
	const struct column *sorted_by;
	ARRAY(const struct tally_row *) rows;
};

/* `recent` must have a frame. */
int table_build(struct table *table, const struct recent *recent);
/* Drops what it borrows, and keeps the user's choices. */
void table_clear(struct table *table);
void table_fill_grid(const struct table *table, struct grid *grid);

/* Of a column in the live view; NULL if that leaves it out. */
const char *table_title(const struct table *table, const struct column *column, char title[64]);
const char *table_help(const struct column *column);
/* Whether the row's name, id or cgroup holds `text`. */
bool row_matches(const struct tally_row *row, const char *text);
bool owner_has_exited(const struct owner *owner);
/* A count, or the time of an event such as task-clock, for each second. */
struct cell cell_per_second(struct cell cell, uint64_t duration_ns);
