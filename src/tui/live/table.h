/* SPDX-License-Identifier: BSD-2-Clause */
/* The rows and columns of the live view. */
#pragma once

#include "output/counts/columns.h"
#include "tui/launcher/launcher.h"
#include "tui/live/recent.h"
#include "tui/widgets/field.h"
#include "tui/widgets/grid.h"

/* A zeroed one is empty, and shows processes in their usual order. */
struct live_table {
	enum cacheblame_by by;
	char sort[160]; /* as for --sort */
	bool inverted;
	struct field filter;
	size_t limit; /* --top; 0 for every row */
	struct tag_dict tags;

	/* These borrow from `recent`, until its next interval. */
	const struct recent *recent;
	struct count_rows counted;
	struct count_table counts;
	/* Those columns as the live view shows them, each with its original as `data`. */
	struct table shown;
};

/* `recent` must have a frame. */
void live_table_build(struct live_table *table, const struct recent *recent);
/* Drops what it borrows, and keeps the user's choices. */
void live_table_clear(struct live_table *table);
void live_table_draw(struct live_table *table, struct cursor *cursor, struct area area);

/* Whether the row's name, id or cgroup holds `text`. */
bool row_matches(const struct count_row *row, const char *text);
/* Whether its victim waited long enough, beside its CPU time, to speak of. */
bool holder_matters(const struct holder *holder);
bool owner_has_exited(const struct owner *owner);
/* A count, or the time of an event such as task-clock, for each second. */
struct cell cell_per_second(struct cell cell, uint64_t duration_ns);
