// SPDX-License-Identifier: BSD-2-Clause
#include "tui/widgets/draw.h"

#include <langinfo.h>
#include <stdarg.h>

#include "base/clock.h"
#include "base/text.h"

#define NO_COLOUR (-1)
#define NOTIFICATION_ROWS 6
#define WARNING_TURN_NS (5 * NS_PER_S)

static const struct {
	short foreground;
	short background;
	attr_t with_colour;
	attr_t without;
} palette[LOOKS] = {
	[LOOK_PLAIN] = { NO_COLOUR, NO_COLOUR, A_NORMAL, A_NORMAL },
	[LOOK_STRONG] = { NO_COLOUR, NO_COLOUR, A_BOLD, A_BOLD },
	[LOOK_FAINT] = { NO_COLOUR, NO_COLOUR, A_DIM, A_DIM },
	[LOOK_ACCENT] = { COLOR_CYAN, NO_COLOUR, A_BOLD, A_BOLD },
	[LOOK_GRAPH] = { COLOR_GREEN, NO_COLOUR, A_NORMAL, A_NORMAL },
	[LOOK_WARNING] = { COLOR_YELLOW, NO_COLOUR, A_NORMAL, A_BOLD },
	[LOOK_ERROR] = { COLOR_RED, NO_COLOUR, A_BOLD, A_BOLD },
	[LOOK_BAR] = { COLOR_WHITE, COLOR_BLUE, A_BOLD, A_REVERSE },
	[LOOK_HEADING] = { COLOR_BLACK, COLOR_GREEN, A_NORMAL, A_UNDERLINE },
	[LOOK_SORTED] = { COLOR_BLACK, COLOR_YELLOW, A_NORMAL, A_UNDERLINE | A_BOLD },
	[LOOK_SELECTED] = { COLOR_BLACK, COLOR_CYAN, A_NORMAL, A_REVERSE },
};

static attr_t attributes[LOOKS];
static bool has_utf8;

void draw_set_up(void)
{
	const char *refused = getenv("NO_COLOR");
	bool colour = !(refused && *refused) && has_colors() && start_color() == OK &&
		      use_default_colors() == OK;

	has_utf8 = streq(nl_langinfo(CODESET), "UTF-8");
	for (int look = 1; look < LOOKS; look++) {
		attributes[look] = palette[look].without;
		if (colour &&
		    init_pair(look, palette[look].foreground, palette[look].background) == OK)
			attributes[look] = COLOR_PAIR(look) | palette[look].with_colour;
	}
}

const char *glyph(const char *fancy, const char *ascii)
{
	return has_utf8 ? fancy : ascii;
}

const char *spell_name(const char *raw, char text[DRAW_TEXT_SIZE])
{
	return text_escape_to(text, DRAW_TEXT_SIZE, raw, has_utf8 ? SPELL_NAME : SPELL_ASCII);
}

/* Leaves what is already escaped as it is. */
static const char *spell_prose(const char *raw, char text[DRAW_TEXT_SIZE])
{
	size_t used = 0;

	if (has_utf8)
		return text_escape_to(text, DRAW_TEXT_SIZE, raw, SPELL_PROSE);
	for (; *raw && used + sizeof("\\xNN") < DRAW_TEXT_SIZE; raw++) {
		unsigned char byte = *raw;

		used += sprintf(text + used, byte >= ' ' && byte <= '~' ? "%c" : "\\x%02x", byte);
	}
	text[used] = '\0';
	return text;
}

int draw_width(const char *raw)
{
	char text[DRAW_TEXT_SIZE];

	return (int)text_width(spell_prose(raw, text));
}

int draw_text(int y, int x, int width, enum look look, const char *raw)
{
	char text[DRAW_TEXT_SIZE];
	int needed = (int)text_width(spell_prose(raw, text));

	width = MIN(width, COLS - x);
	if (width <= 0 || move(y, x) == ERR)
		return x;
	attrset(attributes[look]);
	if (needed <= width) {
		addstr(text);
		return x + needed;
	}
	addnstr(text, (int)text_head(text, width - 1));
	addstr(glyph("…", "+"));
	return x + width;
}

int draw_format(int y, int x, enum look look, const char *format, ...)
{
	char raw[DRAW_TEXT_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(raw, sizeof(raw), format, args);
	va_end(args);
	return draw_text(y, x, COLS, look, raw);
}

void draw_fill(int y, enum look look)
{
	attrset(A_NORMAL);
	mvhline(y, 0, ' ' | attributes[look], COLS);
}

/* Returns the rows that it takes, and only counts them if `y` is negative. */
static int wrap(int y, int limit, enum look look, const char *raw)
{
	char line[DRAW_TEXT_SIZE], text[DRAW_TEXT_SIZE];
	int rows = 0;

	while (*raw && rows < limit) {
		size_t length = strcspn(raw, "\n");

		snprintf(line, sizeof(line), "%.*s", (int)length, raw);
		raw += length + (raw[length] == '\n');
		for (const char *rest = spell_prose(line, text); *rest && rows < limit; rows++) {
			size_t fits = MAX(text_head(rest, MAX(COLS - 2, 2)), 1);
			const char *space = rest[fits] ? memrchr(rest, ' ', fits + 1) : NULL;

			if (rows + 1 == limit)
				fits = strlen(rest);
			else if (space && space > rest)
				fits = space - rest;
			snprintf(line, sizeof(line), "%.*s", (int)fits, rest);
			draw_text(y < 0 ? y : y + rows, 1, COLS - 2, look, line);
			rest += fits + strspn(rest + fits, " ");
		}
	}
	return rows;
}

void draw_paragraph(struct area *area, int limit, enum look look, const char *raw)
{
	area->top += wrap(area->top, MIN(limit, area_height(area)), look, raw);
}

void draw_paragraph_below(struct area *area, int limit, enum look look, const char *raw)
{
	int rows = wrap(-1, MIN(limit, area_height(area)), look, raw);

	area->bottom -= rows;
	wrap(area->bottom, rows, look, raw);
}

static void draw_keys(int y, const struct key_hint *keys)
{
	for (int x = 0; keys->key; keys++) {
		if (!keys->action ||
		    x + draw_width(keys->key) + draw_width(keys->action) + 2 > COLS)
			continue;
		x = draw_format(y, x, LOOK_ACCENT, " %s", keys->key);
		x = draw_format(y, x, LOOK_PLAIN, " %s", keys->action) + (COLS >= 100 ? 2 : 1);
	}
}

struct area draw_frame(const char *title, const char *subject, const char *status,
		       const struct key_hint *keys)
{
	struct area area = { 0, LINES };
	int y = area_take_top(&area), x, status_at;

	erase();
	curs_set(0);
	draw_fill(y, LOOK_BAR);
	x = draw_format(y, 0, LOOK_BAR, " %s  ", title);
	status_at = MAX(COLS - 1 - draw_width(status), x);
	draw_text(y, x, status_at - x - 2, LOOK_BAR, subject);
	draw_text(y, status_at, COLS, LOOK_BAR, status);
	draw_keys(area_take_bottom(&area), keys);
	draw_paragraph_below(&area, NOTIFICATION_ROWS, LOOK_WARNING, notice_text());
	return area;
}

void draw_tabs(struct area *area, const char *const *names, size_t count, size_t chosen)
{
	int y = area_take_top(area), x = 0;

	for (size_t i = 0; i < count; i++) {
		x = draw_format(y, x, i == chosen ? LOOK_BAR : LOOK_FAINT, " %zu", i + 1);
		x = draw_format(y, x, i == chosen ? LOOK_BAR : LOOK_PLAIN, " %s ", names[i]);
	}
}

bool tabs_key(size_t *chosen, size_t count, int key)
{
	if (key >= '1' && key < '1' + (int)count)
		*chosen = key - '1';
	else if (key == '\t')
		*chosen = (*chosen + 1) % count;
	else if (key == KEY_BTAB)
		*chosen = (*chosen + count - 1) % count;
	else
		return false;
	return true;
}

void draw_warnings(struct area *area, const struct warnings *warnings)
{
	size_t count = warnings->list.len;
	int y = area_take_top(area), x;

	if (!count)
		return;
	x = draw_format(y, 1, LOOK_WARNING, "%zu warning%s (", count, count == 1 ? "" : "s");
	x = draw_text(y, x, COLS, LOOK_ACCENT, "w");
	draw_format(y, x, LOOK_WARNING, "): %s",
		    warnings->list.at[now_ns() / WARNING_TURN_NS % count].message);
}

void draw_busy(const char *what)
{
	draw_fill(LINES - 1, LOOK_PLAIN);
	draw_format(LINES - 1, 1, LOOK_STRONG, "%s%s", what, glyph("…", "..."));
	refresh();
}
