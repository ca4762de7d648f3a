/* SPDX-License-Identifier: BSD-2-Clause */
/* What the views share. */
#pragma once

#include "analysis/hotspots.h"
#include "analysis/paths.h"
#include "output/heading.h"
#include "output/json.h"
#include "output/report/envelope.h"
#include "output/report/report.h"

struct report {
	const struct profile *profile;
	const struct snapshot *snapshot;
	const struct output *out;
	enum view view;
	enum cacheblame_by by;
	struct sample_type sample_type;
	struct warnings notes; /* on what is missing from this view, and why */
	bool failed;	       /* to keep a note */
	struct cacheblame_error *err;
};

/* Each writes a whole view. -ENOMEM needs no message; any other failure has one in `err`. */
int summary_view(struct report *report);
int functions_view(struct report *report);
int lines_view(struct report *report);
int stacks_view(struct report *report); /* with a measure of waits, the off-cpu view too */
int evictors_view(struct report *report);
int pressure_view(struct report *report);
int warm_up_view(struct report *report);
int folded_view(struct report *report);

/* The tables alone, for the summary. */
int print_brief_functions(struct report *report, const struct weighted_stacks *weighted,
			  const struct hotspots *functions);
int print_brief_waits(struct report *report, const struct weighted_stacks *weighted);

/* JSON has the notes in its head, so add them before the first row is written. */
#define report_note(report, code, ...) \
	((report)->failed |= warnings_add(&(report)->notes, (code), __VA_ARGS__) != 0)

static inline bool report_is_table(const struct report *report)
{
	return report->out->format == FORMAT_TABLE;
}

/* A table's first lines: what it shows, and of which recording. Nothing in other formats. */
PRINTF_LIKE(2) void report_title(const struct report *report, const char *format, ...);
/* Below a table: how to read it. Nothing in other formats. */
void report_legend(const struct report *report, const char *text);
/* The envelope of a view's JSON. */
json_t *report_to_json(const struct report *report);

/* Weighs by the report's measure, and notes what a reader of those weights must know. */
int report_weigh(struct report *report, struct weighted_stacks *weighted);
/* "page-faults by function, from 1,234 samples", as the title. */
void report_stacks_title(const struct report *report, const struct weighted_stacks *weighted,
			 const char *by);
/* Notes why, unless the event has reload. */
bool report_has_reload(struct report *report, size_t event);

/* `sum` is of this value. */
struct cell cell_weight(const struct weighted_stacks *weighted, size_t value, struct stack_sum sum);
/* Its share of the whole profile's weight, as far as that is known. */
struct cell cell_weight_share(const struct weighted_stacks *weighted, size_t value,
			      struct stack_sum sum);
/* `sums` has one for each value. */
struct cell cell_miss_ratio(const struct weighted_stacks *weighted, size_t value,
			    const struct stack_sum *sums);

/* Keyed by the name of each value. */
json_t *weights_to_json(const struct weighted_stacks *weighted, const struct stack_sum *sums);
json_t *states_to_json(const struct weighted_stacks *weighted, const struct stack_sum *sums);
json_t *samples_to_json(const struct weighted_stacks *weighted, const struct stack_sum *sums);
void json_put_series(json_t **object, const struct stack_value *series, json_t *value);
