// SPDX-License-Identifier: BSD-2-Clause
#include "tui/widgets/grid.h"

#include "base/text.h"
#include "output/heading.h"
#include "output/table/layout.h"

static const char *text_at(struct table *table, size_t row, const struct column *column,
			   enum cell_type *type, char text[DRAW_TEXT_SIZE])
{
	struct cell cell = table_cell(table, table->rows.at[row], column);
	char number[CELL_TEXT_SIZE];

	*type = cell.type;
	return spell_name(cell_format(cell, number), text);
}

static const char *title_of(const struct table *table, const struct column *column,
			    char title[DRAW_TEXT_SIZE])
{
	const char *arrow = table->reversed ? glyph("▴", "^") : glyph("▾", "v");

	snprintf(title, DRAW_TEXT_SIZE, "%s%s", column->title,
		 column == table->sorted_by ? arrow : "");
	return title;
}

static void lay_out(struct layout *layout, struct table *table, struct cursor *cursor)
{
	char text[DRAW_TEXT_SIZE];
	enum cell_type type;

	array_for_each(slot, &layout->slots) {
		slot->wanted = MAX(slot->wanted, 1);
		slot->wanted =
			MAX(slot->wanted, (size_t)draw_width(title_of(table, slot->column, text)));
		for (size_t row = cursor->top;
		     row < MIN(cursor->top + cursor->page, table->rows.len); row++) {
			const char *shown = text_at(table, row, slot->column, &type, text);

			slot_measure(slot, type, shown);
		}
	}
	layout_fit(layout);
	cursor->cut = layout->cut;
}

static void draw_cell(int y, int x, const struct slot *slot, enum look look, const char *text)
{
	int width = (int)slot->width, spare = width - draw_width(text);

	if (spare < 0 && slot->column->fit == FIT_CUT_START)
		draw_format(y, x, look, "%s%s", glyph("…", "+"), text_tail(text, width - 1));
	else
		draw_text(y, slot_is_left(slot) ? x : x + MAX(spare, 0), width, look, text);
}

static void draw_heading(int y, const struct table *table, const struct layout *layout)
{
	char title[DRAW_TEXT_SIZE];
	int x = 1;

	draw_fill(y, LOOK_HEADING);
	array_for_each(slot, &layout->slots) {
		if (!slot->width)
			continue;
		draw_cell(y, x, slot, slot->column == table->sorted_by ? LOOK_SORTED : LOOK_HEADING,
			  title_of(table, slot->column, title));
		x += (int)(slot->width + layout->gap);
	}
}

static void draw_row(int y, const struct grid *grid, const struct layout *layout, size_t row,
		     bool selected)
{
	static const enum look looks[] = {
		[TONE_PLAIN] = LOOK_PLAIN,     [TONE_FAINT] = LOOK_FAINT, [TONE_GRAPH] = LOOK_GRAPH,
		[TONE_WARNING] = LOOK_WARNING, [TONE_ERROR] = LOOK_ERROR,
	};
	struct table *table = grid->table;
	enum look look =
		grid->row_look ? grid->row_look(table->context, table->rows.at[row]) : LOOK_PLAIN;
	char text[DRAW_TEXT_SIZE];
	enum cell_type type;
	int x = 1;

	if (selected) {
		look = LOOK_SELECTED;
		draw_fill(y, look);
		draw_text(y, 0, 1, look, ">");
	}
	array_for_each(slot, &layout->slots) {
		if (!slot->width)
			continue;
		text_at(table, row, slot->column, &type, text);
		draw_cell(y, x, slot,
			  look ?: looks[type == CELL_ABSENT ? TONE_FAINT : slot->column->tone],
			  text);
		x += (int)(slot->width + layout->gap);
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
	struct table *table = grid->table;
	int y = area_take_top(&area);
	struct layout layout = { .room = sub_or_zero(COLS, 2),
				 .gap = 1,
				 .least = COLS / 6,
				 .least_key = COLS / 4,
				 .bounded = true,
				 .shift = cursor->shift };

	layout_open(&layout, table);
	cursor_settle(cursor, table->rows.len, area_height(&area));
	lay_out(&layout, table, cursor);
	draw_heading(y, table, &layout);
	if (cursor->shift)
		draw_text(y, 0, 1, LOOK_HEADING, "<");
	if (cursor->cut)
		draw_text(y, COLS - 1, 1, LOOK_HEADING, ">");
	for (size_t row = cursor->top; row < table->rows.len && area_height(&area); row++)
		draw_row(area_take_top(&area), grid, &layout, row, row == cursor->at);
	table_drop_texts(table);
	array_free(&layout.slots);
	if (!table->rows.len && grid->if_empty) {
		area_take_top(&area);
		draw_paragraph(&area, LINES, LOOK_PLAIN, grid->if_empty);
	}
}

void print_columns(const struct output *out, const struct table *table)
{
	char lead[80];

	if (!table->columns.len)
		return;
	print_title(out, "Columns");
	array_for_each(column, &table->columns) {
		if (!column->title || !column->help)
			continue;
		snprintf(lead, sizeof(lead), "  %-19.64s ", column->title);
		print_paragraph(out, lead, "%s", column->help);
	}
	fputc('\n', out->file);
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
