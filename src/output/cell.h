/* SPDX-License-Identifier: BSD-2-Clause */
/* One typed value of a table, a CSV file or the live view. A zeroed one is absent. */
#pragma once

#include "collect/rows.h"

enum cell_type {
	/*		   table	CSV */
	CELL_ABSENT,  /*   -		(empty) */
	CELL_BLANK,   /*   (empty)	(empty); the column does not apply to this row */
	CELL_TEXT,    /*   escaped	escaped, quoted, and never a formula */
	CELL_ID,      /*   12345	12345 */
	CELL_COUNT,   /*   12,345	12345 */
	CELL_BYTES,   /*   12.1 KiB	12345 */
	CELL_TIME,    /*   12.3 us	12345 */
	CELL_PERCENT, /*   12.3%	0.123 */
	CELL_NUMBER,  /*   1.23		1.23457 */
};

struct cell {
	enum cell_type type;
	union {
		const char *text; /* raw bytes */
		uint64_t integer;
		double real;
	};
	bool is_flag;		 /* a text that JSON has as true or false */
	enum figure_state state; /* a table marks a number with it: "~", ">=" or "<=" */
	double coverage;    /* between 0 and 1 for a scaled count, which a table shows behind it */
	const char *prefix; /* a constant that a table puts before all that, such as a sign */
};

#define CELL_TEXT_SIZE 64

static inline struct cell cell_absent(void)
{
	return (struct cell){ .type = CELL_ABSENT, .state = FIGURE_UNKNOWN };
}

static inline struct cell cell_blank(void)
{
	return (struct cell){ .type = CELL_BLANK };
}

/* Absent for NULL. */
static inline struct cell cell_text(const char *raw)
{
	return (struct cell){ .type = raw ? CELL_TEXT : CELL_ABSENT, .text = raw };
}

/* Absent for NO_ID. */
static inline struct cell cell_id(int64_t id)
{
	return (struct cell){ .type = id < 0 ? CELL_ABSENT : CELL_ID, .integer = id };
}

/* When a task started. Absent for 0. */
static inline struct cell cell_start(uint64_t start_ns)
{
	return start_ns ? cell_id((int64_t)start_ns) : cell_absent();
}

static inline struct cell cell_flag(bool set)
{
	return (struct cell){ .type = CELL_TEXT, .text = set ? "true" : "false", .is_flag = true };
}

static inline struct cell cell_count(uint64_t count)
{
	return (struct cell){ .type = CELL_COUNT, .integer = count };
}

static inline struct cell cell_bytes(uint64_t bytes)
{
	return (struct cell){ .type = CELL_BYTES, .integer = bytes };
}

static inline struct cell cell_time(uint64_t ns)
{
	return (struct cell){ .type = CELL_TIME, .integer = ns };
}

/* Absent unless finite. */
struct cell cell_number(double value);
/* part / whole as a percentage, never clamped. Absent when `whole` is 0. */
struct cell cell_share(double part, double whole);
/* A count, or a time for an event that counts nanoseconds. `event` may be NULL. */
struct cell cell_figure(const struct event_info *event, struct figure figure);
/* part / whole as a percentage, in the state that follows from theirs. */
struct cell cell_ratio(struct figure part, struct figure whole);
/* Gives any number a state. Like those two, it is absent if the state has no value. */
struct cell cell_in_state(struct cell cell, enum figure_state state);
/* The state's name, as text. */
struct cell cell_state_name(enum figure_state state);
/* Adds numbers of one type as figure_add() does. Start from a zeroed cell; blanks add nothing. */
void cell_add(struct cell *sum, struct cell part);
/* "[idle]", "[overflow]" or "[migration]"; NULL for a task. */
const char *kind_label(enum cacheblame_kind kind);
/* The label of the owner's kind; for a task, the name of its thread or else of its process. */
struct cell cell_comm(const struct owner *owner);

/* As a table shows it. Returns `text`, or for CELL_TEXT the cell's own bytes, not yet escaped. */
const char *cell_format(struct cell cell, char text[CELL_TEXT_SIZE]);
/* "12,345", in a buffer that lasts to the end of the enclosing block. */
#define count_text(count) cell_format(cell_count(count), (char[CELL_TEXT_SIZE]){ 0 })
/* The order of --sort: figures fall, ids and texts rise, and what is absent comes last. */
int cell_compare(struct cell a, struct cell b);
