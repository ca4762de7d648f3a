// SPDX-License-Identifier: BSD-2-Clause
#include "tui/widgets/menu.h"

#define EXPLANATION_ROWS 3

struct choosing {
	struct menu *menu;
	struct table table; /* of the items that pass the filter */
	struct field filter;
	struct cursor cursor;
};

void menu_add(struct menu *menu, struct menu_item item)
{
	const char **texts[] = { &item.name, &item.group, &item.meaning, &item.obstacle };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		if (*texts[i])
			*texts[i] = must(dict_intern(&menu->texts, *texts[i]));
	}
	must_append(&menu->items, item);
}

void menu_free(struct menu *menu)
{
	array_free(&menu->items);
	dict_free(&menu->texts);
}

static bool contains(const char *text, const char *part)
{
	return text && strcasestr(text, part);
}

static void narrow(struct choosing *choosing)
{
	const char *part = choosing->filter.text;

	choosing->table.rows.len = 0;
	array_for_each(item, &choosing->menu->items) {
		if (contains(item->name, part) || contains(item->group, part) ||
		    contains(item->meaning, part))
			table_add_row(&choosing->table, item);
	}
}

static struct cell mark_cell(const struct cell_source *source)
{
	return cell_text(((const struct menu_item *)source->row)->marked ? "[x]" : "[ ]");
}

static struct cell meaning_cell(const struct cell_source *source)
{
	const struct menu_item *item = source->row;

	return item->obstacle ? table_text(source->table, "not available: %s", item->obstacle)
			      : cell_text(item->meaning ?: "");
}

static void add_columns(struct table *table, const struct menu *menu)
{
	table_column(table, menu->several ? "" : NULL, NULL, mark_cell,
		     .importance = IMPORTANCE_KEY);
	table_column(table, menu->headings[0], NULL, MEMBER_CELL(struct menu_item, name),
		     .fit = FIT_CUT_END, .importance = IMPORTANCE_KEY);
	table_column(table, menu->headings[1], NULL, MEMBER_CELL(struct menu_item, group),
		     .fit = FIT_CUT_END, .importance = IMPORTANCE_KEY);
	table_column(table, menu->headings[2], NULL, meaning_cell, .fit = FIT_CUT_END,
		     .importance = IMPORTANCE_HIGH);
}

static enum look item_look(const void *context UNUSED, const void *row)
{
	const struct menu_item *item = row;

	if (item->obstacle)
		return LOOK_FAINT;
	return item->marked ? LOOK_ACCENT : LOOK_PLAIN;
}

static struct menu_item *current(const struct choosing *choosing)
{
	size_t at = choosing->cursor.at;

	return at < choosing->table.rows.len ? (struct menu_item *)choosing->table.rows.at[at]
					     : NULL;
}

static void draw(struct choosing *choosing)
{
	const struct menu *menu = choosing->menu;
	const struct menu_item *item = current(choosing);
	const struct key_hint keys[] = {
		{ "Enter", "choose" },
		{ "Space", menu->several ? "mark several" : NULL },
		{ "Esc", "back" },
		{},
	};
	struct area area = draw_frame("cacheblame", menu->title, "", keys), foot;
	const struct grid grid = { &choosing->table, item_look, "Nothing matches." };
	int y = area_take_top(&area);

	foot = area;
	area.bottom -= EXPLANATION_ROWS;
	grid_draw(&grid, &choosing->cursor, area);
	if (item)
		draw_paragraph_below(&foot, EXPLANATION_ROWS,
				     item->obstacle ? LOOK_WARNING : LOOK_PLAIN,
				     item->obstacle ?: item->meaning ?: "");
	field_draw(&choosing->filter, y, draw_text(y, 1, COLS, LOOK_FAINT, "Type to narrow: "));
}

static bool any_marked(const struct menu *menu)
{
	array_for_each(item, &menu->items) {
		if (item->marked)
			return true;
	}
	return false;
}

/* Returns whether the choice is made. */
static bool accept(struct menu *menu, struct menu_item *item)
{
	if (menu->several && any_marked(menu))
		return true;
	if (!item || item->obstacle) {
		beep();
		return false;
	}
	item->marked = true;
	menu->chosen = item - menu->items.at;
	return true;
}

bool menu_run(struct menu *menu)
{
	struct choosing choosing = { .menu = menu, .cursor.at = menu->chosen };
	int key;

	add_columns(&choosing.table, menu);
	for (;;) {
		struct menu_item *item;

		narrow(&choosing);
		draw(&choosing);
		key = terminal_key();
		item = current(&choosing);
		if (key == KEY_ESCAPE || (key == KEY_ENTER && accept(menu, item)))
			break;
		if (key == ' ' && menu->several && item)
			item->marked = !item->marked && !item->obstacle;
		else if (!cursor_key(&choosing.cursor, choosing.table.rows.len, key) &&
			 field_key(&choosing.filter, key))
			choosing.cursor.at = 0;
	}
	table_free(&choosing.table);
	return key == KEY_ENTER;
}

bool menu_fill(struct menu *menu, struct field *field)
{
	struct field names = {};

	if (!menu_run(menu))
		return false;
	array_for_each(item, &menu->items) {
		if (item->marked && (!field_insert(&names, *names.text ? "," : "") ||
				     !field_insert(&names, item->name)))
			return false;
	}
	*field = names;
	return true;
}
