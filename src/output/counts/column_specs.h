/* SPDX-License-Identifier: BSD-2-Clause */
/* What each column of a count table is called, and how its cells are worked out. */
#pragma once

#include "output/counts/columns.h"

/* Room that a path is planned with; it gets any that is left over. */
#define PATH_WIDTH 20

/* How the live view shows a column. */
enum live_form {
	LIVE_AS_IS,
	LIVE_PER_SECOND,
	LIVE_SHARE_OF_TIME,
	LIVE_CGROUP, /* by its title, where it is a path */
	LIVE_NEVER, /* counts of reload are those of the window, and would not compare with rates */
};

/* The `data` of each column. A column of one event has that as its `arg`. */
struct column_spec {
	struct column column;
	bool of_subtree; /* by cgroup, people see it with the descendants */
	bool of_blame;	 /* people see it only where blame was recorded */
	bool of_process; /* no other grouping has it */
	bool of_waits;	 /* a CPU has none */
	struct {
		enum live_form form;
		size_t width;  /* so that it stays put as the figures change */
		bool reranked; /* it has this importance instead: */
		enum importance importance;
	} live;
};

#define RERANK(to) .reranked = true, .importance = (to)

/* The columns that columns.c gives a place one by one. */
enum column_id {
	COLUMN_BEGAN,
	COLUMN_DURATION,
	COLUMN_WINDOW_COVERAGE,
	COLUMN_KIND,
	COLUMN_HOST,
	COLUMN_CPU,
	COLUMN_PID,
	COLUMN_START,
	COLUMN_TID,
	COLUMN_COMM,
	COLUMN_CGROUP,
	COLUMN_TREE,
	COLUMN_CGROUP_TITLE,
	COLUMN_CGROUP_LABEL,
	COLUMN_COUNT,
	COLUMN_COVERAGE,
	COLUMN_SHARE,
	COLUMN_OWN,
	COLUMN_SUBTREE,
	COLUMN_MISS_RATIO,
	COLUMN_MPKI,
	COLUMN_IPC,
};

extern const struct column_spec column_specs[];
extern const struct column_spec quantity_columns[NR_QUANTITIES];
/* Lists that end with {}, which a table has once for each event that has such figures. */
extern const struct column_spec interrupt_columns[];
extern const struct column_spec reload_columns[];
extern const struct column_spec delay_columns[];

static inline bool column_is(const struct column *column, enum column_id id)
{
	return column->data == &column_specs[id];
}

/* The first column of that kind for `event`, or for any event if that is -1. May be NULL. */
struct column *columns_get(const struct table *table, enum column_id id, int event);

/* The path, or for people the name of a pod or a container. */
struct cell count_cgroup_cell(const struct cell_source *source, const struct owner *owner);
