/* SPDX-License-Identifier: BSD-2-Clause */
/* What each kind of column is called and how its cells are worked out. */
#pragma once

#include "output/counts/columns.h"

struct cell_source {
	const struct column *column;
	const struct tally *tally;
	const struct tally_row *row;
	const struct usage *usage;   /* the row's own, or its subtree's */
	const struct victim *victim; /* for a column that shows an estimate */
};

struct column_spec {
	const char *key;   /* follows "EVENT." in a column of one event */
	const char *title; /* NULL for a column that only CSV has */
	const char *alias; /* another name for --sort */
	const char *help;
	struct cell (*cell)(const struct cell_source *source);
	enum importance importance;
	enum fit fit;
};

extern const struct column_spec column_specs[COLUMN_IDS];
