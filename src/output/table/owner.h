/* SPDX-License-Identifier: BSD-2-Clause */
/* The columns that say whose row it is. They have no JSON: row_json() gives owner_to_json(). */
#pragma once

#include "output/table/table.h"

/* The `since` of the columns for the names of pods and containers. */
#define SINCE_ALIASES 2

struct owner_columns {
	const void *(*owner)(
		const void *row); /* its struct owner; NULL if the row starts with it */
	enum cacheblame_by by;	  /* process, comm or cgroup */
	const char *role;	  /* such as "victim"; may be NULL */
	bool hosts;		  /* the rows come from several machines */
};

void table_owner_columns(struct table *table, const struct owner_columns *columns);
/* By process, the cgroup, which stands further to the right. Otherwise nothing. */
void table_cgroup_column(struct table *table, const struct owner_columns *columns);
/* For CSV: the namespace, pod and container of the path at `column.offset` in the row or its part.
 */
void table_alias_columns(struct table *table, struct column column);

/* For a row, or a part of it, that starts with its owner. */
struct cell owner_kind_cell(const struct cell_source *source);
struct cell owner_start_cell(const struct cell_source *source);
struct cell owner_comm_cell(const struct cell_source *source);

/* For people: the cgroup or its container, or else the kind of the owner. */
struct cell table_cgroup_cell(struct table *table, const struct owner *owner);
