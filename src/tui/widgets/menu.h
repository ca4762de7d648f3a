/* SPDX-License-Identifier: BSD-2-Clause */
/* A screen that offers a list. Typing narrows it. */
#pragma once

#include "base/dict.h"
#include "tui/widgets/field.h"
#include "tui/widgets/grid.h"

struct menu_item {
	const char *name;
	const char *group; /* these may be NULL */
	const char *meaning;
	const char *obstacle; /* why it cannot be chosen */
	bool marked;
};

struct menu {
	const char *title;
	const char *headings[3]; /* of name, group and meaning; NULL leaves a column out */
	bool several;		 /* Space marks items */
	ARRAY(struct menu_item) items;
	size_t chosen; /* where the cursor starts, and ends */
	struct string_set texts;
};

/* Copies the item's texts. */
void menu_add(struct menu *menu, struct menu_item item);
/* False if the user went back. With `several`, at least one item is then marked. */
bool menu_run(struct menu *menu);
/* The same, and replaces the field with the chosen names, with commas between them. */
bool menu_fill(struct menu *menu, struct field *field);
/* Also serves as CLEANUP(menu_free). */
void menu_free(struct menu *menu);
