// SPDX-License-Identifier: BSD-2-Clause
#include "tui/widgets/menu.h"

#define EXPLANATION_ROWS 3

enum {
	MENU_NAME,
	MENU_GROUP,
	MENU_MEANING,
	MENU_MARK
};

struct choosing {
	struct menu *menu;
	ARRAY(struct menu_item *) shown;
	struct field filter;
	struct cursor cursor;
};

void menu_add(struct menu *menu, struct menu_item item)
{
	const char **texts[] = { &item.name, &item.group, &item.meaning, &item.obstacle };
	struct menu_item *added = array_push(&menu->items);

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		if (!*texts[i])
			continue;
		*texts[i] = dict_intern(&menu->texts, *texts[i]);
		menu->failed |= !*texts[i];
	}
	if (added)
		*added = item;
	menu->failed |= !added;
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

	choosing->shown.len = 0;
	array_for_each(item, &choosing->menu->items) {
		struct menu_item **slot;

		if (!contains(item->name, part) && !contains(item->group, part) &&
		    !contains(item->meaning, part))
			continue;
		slot = array_push(&choosing->shown);
		if (slot)
			*slot = item;
	}
}

static struct cell item_cell(const void *context, size_t row, const struct grid_column *column,
			     char *scratch)
{
	const struct menu_item *item = ((const struct choosing *)context)->shown.at[row];

	if (column->id == MENU_MARK)
		return cell_text(item->marked ? "[x]" : "[ ]");
	if (column->id != MENU_MEANING)
		return cell_text(column->id == MENU_NAME ? item->name : item->group);
	snprintf(scratch, DRAW_TEXT_SIZE, "%s%s", item->obstacle ? "not available: " : "",
		 item->obstacle ?: item->meaning ?: "");
	return cell_text(scratch);
}

static enum look item_look(const void *context, size_t row)
{
	const struct menu_item *item = ((const struct choosing *)context)->shown.at[row];

	if (item->obstacle)
		return LOOK_FAINT;
	return item->marked ? LOOK_ACCENT : LOOK_PLAIN;
}

static struct menu_item *current(const struct choosing *choosing)
{
	size_t at = choosing->cursor.at;

	return at < choosing->shown.len ? choosing->shown.at[at] : NULL;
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
	struct grid grid = { .nr_rows = choosing->shown.len,
			     .context = choosing,
			     .cell = item_cell,
			     .row_look = item_look,
			     .if_empty = "Nothing matches." };
	int y = area_take_top(&area);

	if (menu->several)
		grid_column(&grid, "", MENU_MARK);
	for (int id = MENU_NAME; id <= MENU_MEANING; id++) {
		if (menu->headings[id])
			grid_column(&grid, menu->headings[id], id, .fit = FIT_CUT_END,
				    .importance =
					    id == MENU_MEANING ? IMPORTANCE_HIGH : IMPORTANCE_KEY);
	}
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

	if (menu->failed) {
		notice("out of memory");
		return false;
	}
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
		else if (!cursor_key(&choosing.cursor, choosing.shown.len, key) &&
			 field_key(&choosing.filter, key))
			choosing.cursor.at = 0;
	}
	array_free(&choosing.shown);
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
