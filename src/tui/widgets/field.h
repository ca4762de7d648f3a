/* SPDX-License-Identifier: BSD-2-Clause */
/* A line of text that is being edited. A zeroed one is empty. */
#pragma once

#include "tui/widgets/draw.h"

#define FIELD_SIZE 4096

struct field {
	char text[FIELD_SIZE];
	size_t after; /* bytes after the cursor */
};

/* Returns false, and changes nothing, if the text does not fit. */
bool field_set(struct field *field, const char *text);
/* The same, at the cursor. */
bool field_insert(struct field *field, const char *text);
/* Handles text, and the keys that a shell edits it with. */
bool field_key(struct field *field, int key);
/* Draws it up to the right margin, and leaves the terminal's cursor in it; so call this last. */
void field_draw(const struct field *field, int y, int x);

/*
 * Edits `field` on the last row, over what `draw` draws after each key. Returns true on Enter, and
 * false on Escape.
 */
bool prompt(const char *label, struct field *field, void (*draw)(void *context), void *context);
