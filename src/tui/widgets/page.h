/* SPDX-License-Identifier: BSD-2-Clause */
/* Scrolling text, which the writers of src/output print as they would on any terminal. */
#pragma once

#include "base/array.h"
#include "output/output.h"
#include "tui/widgets/draw.h"

typedef void page_writer_fn(const struct output *out, const void *context);

/* A zeroed one is empty. */
struct page {
	char *text;
	ARRAY(char *) rows;
	int width; /* that it was written for; 0 to have it written again */
	size_t top;
	size_t height;
	bool follows; /* its end stays in view */
	bool brief;   /* it cannot be scrolled, so it does not say that there is more */
};

/* Calls `write` first, unless the text is still good. */
void page_draw(struct page *page, struct area area, page_writer_fn *write, const void *context);
/* Whether it is too long for a screen that holds nothing else. */
bool page_scrolls(struct page *page, page_writer_fn *write, const void *context);
bool page_key(struct page *page, int key);
void page_free(struct page *page);

/* A whole screen, until the user goes back. With `follows`, it starts at its end. */
void page_show(const char *title, bool follows, page_writer_fn *write, const void *context);
/* Handles the keys that the live view and the browser share. */
void help_or_quit(int key, page_writer_fn *write_help, const void *context);
/* For a page of help: a heading, and a row for each key; `keys` ends with {}, and
 * those without an action are left out. */
void print_keys(const struct output *out, const char *title, const struct key_hint *keys);
/* A page_writer_fn for a snapshot: its warnings, events, losses and cost. */
void print_conditions(const struct output *out, const void *context);
