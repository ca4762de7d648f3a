/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A table is rows and column descriptors. Text, CSV, JSON, the terminal's grid and the page are all
 * made from those:
 *
 *	CLEANUP(table_free) struct table table = { .context = profile };
 *
 *	table_column(&table, "WAITS", "waits", waits_cell, .adds = true);
 *	table_add_rows(&table, &sites);
 *	return table_sort_by(&table, out->sort, err) ?: table_write(&table, out);
 *
 * Cells are made on demand, so a long table is never held as text. A short one may leave out the
 * columns' functions, and give its cells to table_put() row by row.
 */
#pragma once

#include "base/error.h"
#include "output/json.h"
#include "output/output.h"

/* How a column gives way when its table is wider than the terminal. */
enum fit {
	FIT_WHOLE,
	FIT_CUT_END,   /* names: "std::vector<in..." */
	FIT_CUT_START, /* paths: "...slice/web.service" */
};

/* When there is no room for every column, those that matter least are left out. */
enum importance {
	IMPORTANCE_KEY = -1,  /* says whose row it is: never scrolls away, and is in every panel */
	IMPORTANCE_ESSENTIAL, /* text never leaves it out */
	IMPORTANCE_HIGH,
	IMPORTANCE_MEDIUM,
	IMPORTANCE_LOW,
	IMPORTANCE_EXTRA,
};

/* For the terminal's grid and the page. */
enum tone {
	TONE_PLAIN,
	TONE_FAINT,
	TONE_GRAPH,
	TONE_WARNING,
	TONE_ERROR,
};

struct column;
struct table;

/* What a cell is made from. */
struct cell_source {
	struct table *table;
	const struct column *column;
	const void *row;     /* or the part of it that the column picks */
	const void *context; /* the table's */
	size_t arg;	     /* the column's */
};

/* As `json`, for a column that has a key in CSV alone. */
#define NO_JSON ""

/* All may be zero. The table keeps its own copies of `title`, `key`, `of` and `panel`. */
struct column {
	const char *title; /* for people; NULL for a column that only CSV and JSON have */
	const char *key;   /* in CSV and JSON; NULL for a column that only people see */
	struct cell (*cell)(const struct cell_source *source);
	size_t arg;
	/* An event or a role. CSV then has OF_KEY, or OF for a key of "", and JSON has KEY.OF. */
	const char *of;
	const char *json; /* another place in JSON, where * is `of`: "split.*.steady" */
	const void *(*part)(const void *row);
	size_t arg2; /* these three are for `cell`, like `arg` */
	size_t offset;
	const void *data;

	const char *alias; /* other words for --sort, with spaces between them */
	const char *help;  /* one line that says what it holds */
	/* CSV has columns in this order, so that a later release moves none. 0 for 0.1.0. */
	unsigned int since;
	bool hidden; /* as if it had no title */
	bool adds;   /* the row for the rest holds its sum */
	bool label;  /* that row says here how many it stands for */
	bool bar;    /* a share, which is also drawn where that is possible */
	enum tone tone;

	enum importance importance;
	enum fit fit;
	size_t width; /* at least, so that a column stays put as its figures change */
	size_t least; /* that its text is cut to before another column is left out */
	/*
	 * Text never leaves out a column whose group is not 0. Unless all such columns fit, they
	 * go to further panels, and neighbours of the same group stay together.
	 */
	size_t group;
	const char *panel; /* text has the column in a panel of its own, under these words */

	const char *name; /* set by the table: as CSV has it, or NULL */
};

/* A zeroed one is empty. */
struct table {
	const void *context;
	const struct aliases *aliases; /* of the cgroups in its rows; may be NULL */
	size_t limit;	   /* rows of text, before one row stands for the rest; 0 for all */
	size_t indent;	   /* of every line of text */
	size_t page_width; /* that text chooses its columns for without a terminal; 0 for all */
	char joiner;	   /* between `of` and the key in CSV; '_' by default */
	bool is_excerpt;   /* text does not speak of the rows and columns that it leaves out */
	bool reversed;	   /* for table_sort() */
	json_t *head; /* taken over: an object with at least one key, which JSON adds rows to */

	/* Each of these may be NULL. */
	/* Starts a row's JSON with what is no cell, such as its owner. No column replaces that. */
	json_t *(*row_json)(const struct table *table, const void *row);
	/* Text below a row. */
	void (*detail)(struct table *table, const struct output *out, const void *row);
	/* Makes the rows a tree, in which only siblings are sorted. NULL for a root. */
	const void *(*parent)(const struct table *table, const void *row);
	/* A row that is the sum of these, for columns such as ratios, whose cells do not add up. */
	const void *(*sum)(struct table *table, const void *const *rows, size_t nr_rows);

	ARRAY(struct column) columns;
	ARRAY(const void *) rows;
	const struct column *sorted_by;
	bool failed; /* table_row_to_json() has returned NULL */

	struct string_set kept;		  /* strings */
	struct string_set scratch;	  /* of table_text() */
	DICT(size_t, struct cell) stored; /* the rows of table_put() */
	size_t nr_put;
};

/* The result is for amending the column, until the next is added. */
struct column *table_add_column(struct table *table, struct column column);
/*
 * Takes the title, the key, the function and its argument in that order, and the rest by name:
 * table_column(&table, "PID", "pid"), or table_column(&table, NULL, .json = "raw", .cell = raw).
 */
#define table_column(table, ...) table_add_column((table), (struct column){ .title = __VA_ARGS__ })

/* In place of a column's function: it shows this text, flag, count or id of its row or part. */
/* clang-format off */
#define MEMBER_CELL(type, member) .cell = member_cell, .offset = offsetof(type, member), \
	.arg2 = _Generic(((type *)0)->member, \
		const char *: MEMBER_TEXT, bool: MEMBER_FLAG, uint64_t: MEMBER_COUNT, int: MEMBER_ID)
enum member_type { MEMBER_TEXT, MEMBER_FLAG, MEMBER_COUNT, MEMBER_ID };
/* clang-format on */
struct cell member_cell(const struct cell_source *source);

/* The first rows, which text shows together and a cell may look at to differ from them. */
static inline size_t table_rows_to_compare(const struct table *table)
{
	return table->limit == SIZE_MAX ? 0 : MIN(table->rows.len, MIN(table->limit, 200));
}

/* The table borrows its rows. */
void table_add_row(struct table *table, const void *row);
/* A pointer to each element of an ARRAY(). */
#define table_add_rows(table, array) \
	array_for_each(row_, array)  \
	table_add_row((table), row_)

/* The next cell, once all columns are there. Text is copied. */
void table_put(struct table *table, struct cell cell);
#define table_putf(table, ...) table_put((table), table_text((table), __VA_ARGS__))

/* For a column's function: text that was just made, which lasts until table_drop_texts(). */
PRINTF_LIKE(2) struct cell table_text(struct table *table, const char *format, ...);
struct cell table_cell(struct table *table, const void *row, const struct column *column);
void table_drop_texts(struct table *table);

/* Also serves as CLEANUP(table_free). */
void table_free(struct table *table);

/*
 * The column that --sort means: by title, CSV name, key or alias, in any case, and with any of
 * "-_. " between the words. Fails as bad usage. `err` may be NULL.
 */
int table_find(const struct table *table, const char *word, const struct column **column,
	       struct cacheblame_error *err);
/* In the order of cell_compare(). Ties keep their order. */
void table_sort(struct table *table, const struct column *column);
/* Both. For a `word` of NULL, the rows stay as they are. */
int table_sort_by(struct table *table, const char *word, struct cacheblame_error *err);
/* Marks the rows that `limit` leaves: the best, and in a tree their ancestors too. */
void table_choose(struct table *table, bool *chosen);

/*
 * Writes the table in the format of `out`. Text is empty without rows, and has no heading if every
 * title is "". JSON is `head` with "rows". For FORMAT_HTML it is the JSON that the page draws:
 *
 *	{ ...head,
 *	  "columns": [{ "title", "name", "help", "type", "tone", "bar", "label", "cut",
 *			"key", "importance", "panel" }],
 *	  "rows": [{ "cells": [CELL], "about": row_json(), "detail": TEXT }] }
 *
 * That has the columns with a title, and every row. "type" is text, id, count, bytes, time, percent
 *or number, or null if no cell is known, and "cut" is null, "end" or "start". A CELL is null if it
 *is absent, "" if it is blank, a string if it is text, and otherwise [value, as text shows it],
 *with the figure's state as a third item unless it is exact. "about" and "detail" may be missing.
 */
int table_write(struct table *table, const struct output *out);

/* The parts of table_write(). */
void table_write_text(struct table *table, const struct output *out);
void table_write_csv(struct table *table, const struct output *out);
int table_write_json(struct table *table, FILE *file);
int table_write_for_page(struct table *table, FILE *file);
json_t *cell_to_page_json(struct cell cell);
/* One row of JSON, as a new reference. NULL when out of memory. */
json_t *table_row_to_json(struct table *table, const void *row);
