/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Rows of cells, printed as an aligned table or as CSV. A zeroed sheet is empty. Add the columns,
 * then the cells row by row. Strings are copied and escaped. Running out of memory
 * is remembered, and reported once by sheet_print().
 */
#pragma once

#include "output/cell.h"
#include "output/output.h"
#include "output/table/fit.h"

/* Spaces between the columns of a table. */
#define SHEET_GAP 2

/* Left out, the rightmost first, once the texts cannot be cut further. */
#define FIT_DROP ((enum fit)(FIT_CUT_START + 1))

struct sheet_column {
	const char *title; /* in a table; NULL for a column that only CSV has */
	const char *key;   /* in CSV; NULL for a column that only a table has */
	enum fit fit;
};

struct sheet {
	ARRAY(struct sheet_column) columns;
	ARRAY(struct cell) cells;
	struct dict strings;
	size_t indent; /* of every line of a table */
	bool failed;
};

/* A column of text is aligned to the left, any other to the right. */
void sheet_column(struct sheet *sheet, const char *title, const char *key, enum fit fit);
void sheet_add(struct sheet *sheet, struct cell cell);
PRINTF_LIKE(2) void sheet_addf(struct sheet *sheet, const char *format, ...);

/* Whether --sort's word is this title or key, which may be NULL. "off_cpu" is "OFF CPU". */
bool sort_name_is(const char *word, const char *name);
/* A letter of a title, as it is best typed there. */
int sort_name_letter(char letter);

/* As CSV if `out` asks for it, else as a table; one whose titles are all "" has no heading. */
int sheet_print(const struct sheet *sheet, const struct output *out);
/* Also serves as CLEANUP(sheet_free). */
void sheet_free(struct sheet *sheet);
