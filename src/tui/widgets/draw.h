/* SPDX-License-Identifier: BSD-2-Clause */
/* Text on the screen. All of it is escaped here, and cut to fit; nothing wraps by accident. */
#pragma once

#include "base/warnings.h"
#include "tui/terminal.h"

#define DRAW_TEXT_SIZE 4096

enum look {
	LOOK_PLAIN,
	LOOK_STRONG,
	LOOK_FAINT,
	LOOK_ACCENT,
	LOOK_GRAPH,
	LOOK_WARNING,
	LOOK_ERROR,
	LOOK_BAR,
	LOOK_HEADING,
	LOOK_SORTED,
	LOOK_SELECTED,
	LOOKS,
};

/* The rows of the screen that are still free. Drawing takes them from the top or the bottom. */
struct area {
	int top;
	int bottom; /* one past the last */
};

struct key_hint {
	const char *key;
	const char *action; /* NULL leaves the hint out */
};

static inline int area_height(const struct area *area)
{
	return MAX(area->bottom - area->top, 0);
}

/* Each takes one row. When none is left it returns -1, where nothing is ever drawn. */
static inline int area_take_top(struct area *area)
{
	return area_height(area) ? area->top++ : -1;
}

static inline int area_take_bottom(struct area *area)
{
	return area_height(area) ? --area->bottom : -1;
}

void draw_set_up(void);
/* `fancy` on a terminal with UTF-8. */
const char *glyph(const char *fancy, const char *ascii);
/* A name as every table spells it. Returns `text`. */
const char *spell_name(const char *raw, char text[DRAW_TEXT_SIZE]);
/* The columns that draw_text() needs. */
int draw_width(const char *raw);

/* Each returns the column after the text, which is cut to `width` and to the screen. */
int draw_text(int y, int x, int width, enum look look, const char *raw);
PRINTF_LIKE(4) int draw_format(int y, int x, enum look look, const char *format, ...);
void draw_fill(int y, enum look look);
/* Wraps at spaces and line breaks, over at most `limit` rows. */
void draw_paragraph(struct area *area, int limit, enum look look, const char *raw);
void draw_paragraph_below(struct area *area, int limit, enum look look, const char *raw);

/* Clears the screen, and draws the title bar, the keys (ending with {}) and any notification. */
struct area draw_frame(const char *title, const char *subject, const char *status,
		       const struct key_hint *keys);
/* Numbered from 1. */
void draw_tabs(struct area *area, const char *const *names, size_t count, size_t chosen);
/* Handles the digits and Tab. */
bool tabs_key(size_t *chosen, size_t count, int key);
/* One row: each warning in turn, and the key that shows all. */
void draw_warnings(struct area *area, const struct warnings *warnings);
/* Says at once what the tool is about to be busy with. */
void draw_busy(const char *what);
