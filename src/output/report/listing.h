/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A view's list of items as a table, CSV or JSON, with --sort and --top. Cells are made on demand,
 * so that a long list is never held as text.
 */
#pragma once

#include "output/report/view.h"
#include "output/sheet.h"

struct listing_column {
	int id; /* these two are for `cell` */
	size_t arg;
	const char *title; /* NULL for a column that only CSV has */
	const char *key;   /* NULL for a column that only a table has */
	const char *of;	   /* an event or a role, which goes before the key */
	enum fit fit;
	bool adds;  /* the row for the rest holds its sum */
	bool label; /* that row says here how many it stands for */
};

struct listing {
	struct report *report;
	const void *context;
	const void *items;
	size_t nr_items;
	size_t item_size;
	struct cell (*cell)(struct listing *listing, const void *item,
			    const struct listing_column *column);
	json_t *(*to_json)(const struct listing *listing, const void *item);
	void (*detail)(struct listing *listing, const void *item); /* below a table's row */
	json_t *head; /* taken over, in place of report_to_json() */
	size_t top;   /* rows of a table, unless --top is given; 0 for the usual number */
	bool brief;   /* an extra table of the summary: always `top` rows, in their own order */

	ARRAY(struct listing_column) columns;
	struct dict names;
	struct dict texts;
	bool failed;
};

/* For the initializer. */
#define LISTING_OF(array)                               \
	.items = (array)->at, .nr_items = (array)->len, \
	.item_size = sizeof(__typeof__(*(array)->at))

void listing_add(struct listing *listing, struct listing_column column);
#define listing_column(listing, ...) \
	listing_add((listing), (struct listing_column){ .id = __VA_ARGS__ })

/* A cell for text that was just made. */
struct cell listing_text(struct listing *listing, const char *raw);

/* Fails as bad usage, before it writes anything, if --sort names no column. */
int listing_check(const struct listing *listing);
int listing_print(struct listing *listing);
/* Also serves as CLEANUP(listing_free). */
void listing_free(struct listing *listing);

/* Columns that name an owner have one of these as `arg`. */
enum owner_field {
	OWNER_KIND,
	OWNER_HOST,
	OWNER_PID,
	OWNER_START,
	OWNER_COMM,
	OWNER_CGROUP,
	OWNER_GROUP, /* for a table: the cgroup or its container, or else the kind */
};

/* `role`, such as "victim", may be NULL. By process, the cgroup has a call of its own. */
void listing_owner_columns(struct listing *listing, int id, const char *role,
			   enum cacheblame_by by);
void listing_cgroup_column(struct listing *listing, int id, const char *role);
struct cell owner_cell(struct listing *listing, const struct owner *owner, enum owner_field field);
