/* SPDX-License-Identifier: BSD-2-Clause */
/* A table with a cursor. Cells are asked for only when they are on the screen. */
#pragma once

#include "output/table/table.h"
#include "tui/widgets/draw.h"

struct cursor {
	size_t at;
	size_t top;   /* the first row on the screen */
	size_t page;  /* the rows that were on it */
	size_t shift; /* columns that were scrolled away to the left */
	bool cut;     /* there are more to the right */
};

struct grid {
	struct table *table;
	enum look (*row_look)(const void *context, const void *row); /* may be NULL */
	const char *if_empty;
};

/* Leaves out the least important columns until the rest fit. */
void grid_draw(const struct grid *grid, struct cursor *cursor, struct area area);
/* For a page of help: what each column holds, if it says so. */
void print_columns(const struct output *out, const struct table *table);
/* Handles the keys that move up and down, and left and right. */
bool cursor_key(struct cursor *cursor, size_t nr_rows, int key);
