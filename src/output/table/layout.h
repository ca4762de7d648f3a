/* SPDX-License-Identifier: BSD-2-Clause */
/* Which columns fit a width, and how wide each is: for text and for the terminal's grid. */
#pragma once

#include "output/table/table.h"

/* Spaces between columns, where there is room. */
#define COLUMN_GAP 2

/* Where a column stands. */
struct slot {
	const struct column *column;
	enum importance importance;
	size_t group;
	size_t wanted; /* by its widest cell */
	bool has_text;
	bool has_figure;
	bool has_amount; /* a figure that is no id */
	bool offered;	 /* to layout_fit() */
	size_t width;	 /* from layout_fit(); 0 if it is left out */
};

struct layout {
	ARRAY(struct slot) slots; /* one for each column with a title */
	size_t room;
	size_t gap;	  /* at least; layout_fit() widens it to COLUMN_GAP if it can */
	size_t least;	  /* that a text is cut to, unless its column says otherwise */
	size_t least_key; /* the same for a key */
	bool bounded; /* nothing may pass the edge, so the first column that would ends the line */
	size_t shift; /* one more than the columns that were scrolled away to the left, or 0 */
	bool cut;     /* from layout_fit(): some column found no room */
};

/* Gives each column with a title a slot that is offered. The caller frees `slots`. */
void layout_open(struct layout *layout, const struct table *table);
/* Makes room for one cell, given its text as it will be shown. */
void slot_measure(struct slot *slot, enum cell_type type, const char *text);
/* The room that a slot must find before it is shown, without the gap. */
size_t slot_need(const struct layout *layout, const struct slot *slot);
/* Takes the offered columns by importance while they fit, and gives what is left to the texts. */
void layout_fit(struct layout *layout);

/* Text stands to the left, and figures to the right. */
static inline bool slot_is_left(const struct slot *slot)
{
	return (slot->has_text || slot->column->fit != FIT_WHOLE) && !slot->has_figure;
}
