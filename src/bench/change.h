/* SPDX-License-Identifier: BSD-2-Clause */
/* Whether a metric differs between two results, and how that is shown. */
#pragma once

#include "bench/results.h"
#include "bench/statistics.h"
#include "output/diff/verdict.h"
#include "output/json.h"
#include "output/sheet.h"

/* For people. JSON and CSV call an unclear change "same", and mark it beside that. */
extern const char *const verdict_names[VERDICTS];

struct change {
	struct run_summary before, after;
	/* Shares of the earlier figure: infinite for a rise from 0, NAN when not known. */
	double relative, low, high;
	enum change_verdict verdict;
};

/* The difference between two values that says nothing, however steady they are. */
double metric_resolution(const struct metric *metric);
/* These take metrics that were measured, and return 0 or -ENOMEM. */
int metric_summarise(const struct metric *metric, struct run_summary *summary);
/* `family` is the number of changes that the reader is shown together. */
int metric_change(const struct metric *before, const struct metric *after, size_t family,
		  struct change *change);

/* For a change that cannot be told from noise, and whose size may be up to `share`. */
enum change_verdict verdict_within_noise(double share);

#define PERCENT_TEXT_SIZE 24
/* "+1.25%"; "from 0" if infinite and "-" if not known. Returns `text`. */
const char *percent_format(double share, char text[PERCENT_TEXT_SIZE]);
#define percent_text(share) percent_format((share), (char[PERCENT_TEXT_SIZE]){ 0 })
/* As a table shows it, with its unit. Returns `text`. */
const char *metric_format(const struct metric *metric, double value, char text[CELL_TEXT_SIZE]);
#define metric_value_text(metric, value) \
	metric_format((metric), (value), (char[CELL_TEXT_SIZE]){ 0 })
/* In CSV the bare number. Peak memory is in KiB in a table, which its name's cell says. */
struct cell metric_cell(const struct metric *metric, double value, enum format format);
struct cell metric_name_cell(const struct metric *metric, enum format format);
/* In a table a percentage without the %, for the sake of a second decimal; in CSV a fraction. */
struct cell share_cell(double share, enum format format);
struct cell signed_cell(double share, enum format format);

struct cell verdict_cell(enum change_verdict verdict, enum format format);
/* For the column "unclear", which only CSV has. */
struct cell unclear_cell(enum change_verdict verdict);

/* Four columns, and their cells: the change, the ends of its interval and the verdict. */
void sheet_change_columns(struct sheet *sheet);
/* `change` is NULL for a row that has none. */
void sheet_add_change(struct sheet *sheet, const struct change *change, enum format format);

/* null unless finite. */
json_t *real_to_json(double value);
/* Adds "verdict" and "unclear". */
void json_put_verdict(json_t **object, enum change_verdict verdict);
json_t *change_to_json(const struct change *change);
