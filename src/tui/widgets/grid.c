// SPDX-License-Identifier: BSD-2-Clause
#include "tui/widgets/grid.h"

#include "base/text.h"

/* Spaces between columns: at least, and where there is room. */
#define NARROW_GAP 1
#define WIDE_GAP 2

struct layout {
	int wanted[GRID_COLUMN_LIMIT];
	int widths[GRID_COLUMN_LIMIT]; /* 0 for a column that is left out */
	int gap;
};

struct grid_column *grid_add(struct grid *grid, const char *title, struct grid_column column)
{
	struct grid_column *added;

	grid->nr_columns = MIN(grid->nr_columns + 1, GRID_COLUMN_LIMIT);
	added = &grid->columns[grid->nr_columns - 1];
	*added = column;
	added->left |= column.fit != FIT_WHOLE;
	snprintf(added->title, sizeof(added->title), "%.*s", (int)sizeof(added->title) - 1, title);
	return added;
}

static const char *text_at(const struct grid *grid, size_t row, const struct grid_column *column,
			   char text[DRAW_TEXT_SIZE])
{
	char scratch[DRAW_TEXT_SIZE] = "", number[CELL_TEXT_SIZE];

	return spell_name(cell_format(grid->cell(grid->context, row, column, scratch), number),
			  text);
}

static int wanted_width(const struct grid *grid, const struct cursor *cursor,
			const struct grid_column *column)
{
	size_t width = MAX(column->width, draw_width(column->title) + column->sorted);
	char text[DRAW_TEXT_SIZE];

	for (size_t row = cursor->top; row < MIN(cursor->top + cursor->page, grid->nr_rows); row++)
		width = MAX(width, text_width(text_at(grid, row, column, text)));
	return MAX((int)width, 1);
}

/* A text is cut down to this before a column is left out for it. */
static int least_width(const struct grid_column *column, int wanted)
{
	int cut = column->least ?: COLS / (column->importance == IMPORTANCE_KEY ? 4 : 6);

	return column->fit == FIT_WHOLE ? wanted : MIN(wanted, MAX(cut, column->width));
}

static enum importance importance_of(const struct grid_column *column)
{
	return column->sorted ? MIN(column->importance, IMPORTANCE_ESSENTIAL) : column->importance;
}

/* Gives the texts of this importance an equal part of `room` each. Returns what is left. */
static int widen_texts(struct layout *layout, const struct grid *grid, enum importance importance,
		       int room)
{
	for (int before = 0; room > 0 && room != before;) {
		before = room;
		for (size_t i = 0; i < grid->nr_columns && room > 0; i++) {
			if (importance_of(&grid->columns[i]) == importance && layout->widths[i] &&
			    layout->widths[i] < layout->wanted[i]) {
				layout->widths[i]++;
				room--;
			}
		}
	}
	return room;
}

/* Returns the room that is left. Once scrolled, columns come in their order, so all are reached. */
static int choose_columns(struct layout *layout, const struct grid *grid, struct cursor *cursor)
{
	size_t skipped = 0;
	int room = COLS - 1;

	cursor->cut = false;
	for (enum importance rank = IMPORTANCE_KEY; rank <= IMPORTANCE_EXTRA; rank++) {
		for (size_t i = 0; i < grid->nr_columns; i++) {
			const struct grid_column *column = &grid->columns[i];
			enum importance own = importance_of(column);
			int width;

			if (rank != (cursor->shift ? MIN(own, IMPORTANCE_ESSENTIAL) : own) ||
			    (rank != IMPORTANCE_KEY && ++skipped < cursor->shift))
				continue;
			layout->wanted[i] = wanted_width(grid, cursor, column);
			width = least_width(column, layout->wanted[i]);
			cursor->cut |= width + NARROW_GAP > room;
			if (cursor->cut)
				return room;
			layout->widths[i] = width;
			room -= width + NARROW_GAP;
		}
	}
	return room;
}

static void lay_out(struct layout *layout, const struct grid *grid, struct cursor *cursor)
{
	int room = widen_texts(layout, grid, IMPORTANCE_KEY, choose_columns(layout, grid, cursor));
	int shown = 0;

	for (size_t i = 0; i < grid->nr_columns; i++)
		shown += layout->widths[i] > 0;
	layout->gap = room >= shown * (WIDE_GAP - NARROW_GAP) ? WIDE_GAP : NARROW_GAP;
	room -= shown * (layout->gap - NARROW_GAP);
	for (enum importance rank = IMPORTANCE_ESSENTIAL; rank <= IMPORTANCE_EXTRA; rank++)
		room = widen_texts(layout, grid, rank, room);
}

static void draw_cell(int y, int x, int width, const struct grid_column *column, enum look look,
		      const char *text)
{
	int spare = width - draw_width(text);

	if (spare < 0 && column->fit == FIT_CUT_START)
		draw_format(y, x, look, "%s%s", glyph("…", "+"), text_tail(text, width - 1));
	else
		draw_text(y, column->left ? x : x + MAX(spare, 0), width, look, text);
}

static void draw_heading(int y, const struct grid *grid, const struct layout *layout)
{
	const char *arrow = grid->inverted ? glyph("▴", "^") : glyph("▾", "v");
	char title[sizeof(grid->columns->title) + 8];
	int x = 1;

	draw_fill(y, LOOK_HEADING);
	for (size_t i = 0; i < grid->nr_columns; i++) {
		const struct grid_column *column = &grid->columns[i];

		if (!layout->widths[i])
			continue;
		snprintf(title, sizeof(title), "%s%s", column->title, column->sorted ? arrow : "");
		draw_cell(y, x, layout->widths[i], column,
			  column->sorted ? LOOK_SORTED : LOOK_HEADING, title);
		x += layout->widths[i] + layout->gap;
	}
}

static void draw_row(int y, const struct grid *grid, const struct layout *layout, size_t row,
		     bool selected)
{
	enum look look = grid->row_look ? grid->row_look(grid->context, row) : LOOK_PLAIN;
	char text[DRAW_TEXT_SIZE];
	int x = 1;

	if (selected) {
		look = LOOK_SELECTED;
		draw_fill(y, look);
		draw_text(y, 0, 1, look, ">");
	}
	for (size_t i = 0; i < grid->nr_columns; i++) {
		const struct grid_column *column = &grid->columns[i];

		if (!layout->widths[i])
			continue;
		text_at(grid, row, column, text);
		draw_cell(y, x, layout->widths[i], column,
			  look
				  ?: streq(text, "-") ? LOOK_FAINT
						      : column->look,
			  text);
		x += layout->widths[i] + layout->gap;
	}
}

/* Brings the cursor within the rows, and onto a screen of `height`. */
static void cursor_settle(struct cursor *cursor, size_t nr_rows, int height)
{
	cursor->page = MAX(height, 1);
	cursor->at = MIN(cursor->at, sub_or_zero(nr_rows, 1));
	cursor->top = MIN(cursor->top, MIN(cursor->at, sub_or_zero(nr_rows, cursor->page)));
	cursor->top = MAX(cursor->top, sub_or_zero(cursor->at + 1, cursor->page));
}

void grid_draw(const struct grid *grid, struct cursor *cursor, struct area area)
{
	int y = area_take_top(&area);
	struct layout layout = {};

	cursor_settle(cursor, grid->nr_rows, area_height(&area));
	lay_out(&layout, grid, cursor);
	draw_heading(y, grid, &layout);
	if (cursor->shift)
		draw_text(y, 0, 1, LOOK_HEADING, "<");
	if (cursor->cut)
		draw_text(y, COLS - 1, 1, LOOK_HEADING, ">");
	for (size_t row = cursor->top; row < grid->nr_rows && area_height(&area); row++)
		draw_row(area_take_top(&area), grid, &layout, row, row == cursor->at);
	if (!grid->nr_rows && grid->if_empty) {
		area_take_top(&area);
		draw_paragraph(&area, LINES, LOOK_PLAIN, grid->if_empty);
	}
}

bool cursor_key(struct cursor *cursor, size_t nr_rows, int key)
{
	size_t step = key == KEY_PPAGE || key == KEY_NPAGE ? cursor->page : 1;

	if (key == KEY_UP || key == KEY_PPAGE)
		cursor->at = sub_or_zero(cursor->at, step);
	else if (key == KEY_DOWN || key == KEY_NPAGE)
		cursor->at = MIN(cursor->at + step, sub_or_zero(nr_rows, 1));
	else if (key == KEY_HOME || key == KEY_END)
		cursor->at = key == KEY_HOME ? 0 : sub_or_zero(nr_rows, 1);
	else if (key == KEY_LEFT)
		cursor->shift = sub_or_zero(cursor->shift, 1);
	else if (key == KEY_RIGHT)
		cursor->shift += cursor->cut;
	else
		return false;
	return true;
}
