/* SPDX-License-Identifier: BSD-2-Clause */
/* Counted rows as a table: the one behind stat, the views of processes and cgroups, and top. */
#pragma once

#include "output/counts/count_rows.h"
#include "output/table/table.h"

struct columns_request {
	const struct event_info *events;
	size_t nr_events;
	enum cacheblame_by by;
	bool reload[EVENT_LIMIT];     /* the events that get columns of reload */
	bool interrupts[EVENT_LIMIT]; /* and those that get the share of interrupts */
	bool hosts;		      /* the rows come from several machines */
	bool titles;		      /* some cgroup has a better name than its path */
	/* People see no absent events, and by cgroup their figures are those of subtrees. */
	bool for_people;
	/* Intervals share one header, so a counter that sticks in one must not move a column. */
	bool series;
};

/* Its rows are struct count_row, and it is its table's context. A zeroed one is empty. */
struct count_table {
	struct table table;
	struct columns_request request;
	const struct count_rows *counted;
	DICT(char, const struct count_row *) by_path; /* by cgroup */
	struct count_sum rest;
};

struct columns_request columns_request_for(const struct count_rows *counted, bool for_people);
/* Replaces the table's columns with those of its request. */
void count_table_set_columns(struct count_table *counts);
/* Fails as bad usage if such a table would have no column for --sort. */
int columns_check_sort(const struct columns_request *request, const char *sort,
		       struct cacheblame_error *err);

/* For people. It is sorted by the first count if `sort` is NULL or names no column. */
void count_table_open(struct count_table *counts, const struct count_rows *counted,
		      const char *sort, bool reversed);
/* Also serves as CLEANUP(count_table_free). */
void count_table_free(struct count_table *counts);
