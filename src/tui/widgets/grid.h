/* SPDX-License-Identifier: BSD-2-Clause */
/* A table with a cursor. Cells are asked for only when they are on the screen. */
#pragma once

#include "output/counts/columns.h"
#include "tui/widgets/draw.h"

#define GRID_COLUMN_LIMIT 256

struct cursor {
	size_t at;
	size_t top;   /* the first row on the screen */
	size_t page;  /* the rows that were on it */
	size_t shift; /* columns that were scrolled away to the left */
	bool cut;     /* there are more to the right */
};

struct grid_column {
	int id; /* these two are for `cell` */
	size_t arg;
	char title[64];
	enum importance importance;
	enum fit fit;
	enum look look;
	int width; /* at least; 0 for what its cells need */
	int least; /* that a text may be cut to; 0 for a share of the screen */
	bool left;
	bool sorted;
};

struct grid {
	struct grid_column columns[GRID_COLUMN_LIMIT];
	size_t nr_columns;
	size_t nr_rows;
	bool inverted;
	const void *context;
	/* Text may be put in `scratch`, of DRAW_TEXT_SIZE bytes. */
	struct cell (*cell)(const void *context, size_t row, const struct grid_column *column,
			    char *scratch);
	enum look (*row_look)(const void *context, size_t row); /* may be NULL */
	const char *if_empty;
};

/* Past the limit, a column replaces the last. */
struct grid_column *grid_add(struct grid *grid, const char *title, struct grid_column column);
#define grid_column(grid, title, ...) \
	grid_add((grid), (title), (struct grid_column){ .id = __VA_ARGS__ })

/* Leaves out the least important columns until the rest fit. */
void grid_draw(const struct grid *grid, struct cursor *cursor, struct area area);
/* Handles the keys that move up and down, and left and right. */
bool cursor_key(struct cursor *cursor, size_t nr_rows, int key);
