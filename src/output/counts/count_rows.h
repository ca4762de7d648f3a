/* SPDX-License-Identifier: BSD-2-Clause */
/* A snapshot's rows with all that a column may show of them: counts, reload and main evictor. */
#pragma once

#include "analysis/delays.h"
#include "analysis/victims.h"
#include "collect/cgroup/title.h"
#include "collect/rows.h"
#include "output/must.h"

/* What operators know a cgroup by. Each is NULL where it is not known. */
struct row_names {
	const char *title; /* also NULL where it would only repeat the path's last component */
	bool in_tree;	   /* the title stands there for a component that is mostly an id */
	const char *labels[CGROUP_LABELS];
};

struct count_row {
	struct owner owner; /* first, for the cells of table/owner.h */
	const struct usage *own;
	const struct usage *subtree;   /* by cgroup; otherwise NULL */
	const struct victim *summed;   /* only in a sum of rows: one for each event */
	const struct row_names *names; /* NULL for a row without a cgroup */
};

/* Borrows from the snapshot. A zeroed one is empty. */
struct count_rows {
	const struct snapshot *snapshot;
	enum cacheblame_by by;
	ARRAY(struct count_row) rows; /* heaviest first */
	struct figure totals[EVENT_LIMIT];
	const struct interrupts *interrupts; /* may be set for the processes of a profile */

	struct rows grouped;
	struct victims victims[EVENT_LIMIT];
	struct delays delays;
	bool has_reload;		    /* for any event */
	DICT(char, struct row_names) names; /* by path */
	struct string_set strings;
};

void count_rows_make(struct count_rows *counted, const struct snapshot *snapshot,
		     enum cacheblame_by by, enum reload_scale scale);
/* Also serves as CLEANUP(count_rows_free). */
void count_rows_free(struct count_rows *counted);

/* Never NULL. */
const struct victim *count_rows_victim(const struct count_rows *counted,
				       const struct count_row *row, size_t event);

/* Who delayed it the most, or NULL. */
const struct holder *count_rows_holder(const struct count_rows *counted,
				       const struct count_row *row);

/* One row that sums others. It has no owner, subtree or evictor. */
struct count_sum {
	struct count_row row;
	struct usage *usage;
	struct victim victims[EVENT_LIMIT];
};

/* Starts from a zeroed sum, whose `usage` the caller frees. */
void count_sum_add(struct count_sum *sum, const struct count_rows *counted,
		   const struct count_row *row);
