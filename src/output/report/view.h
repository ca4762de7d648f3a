/* SPDX-License-Identifier: BSD-2-Clause */
/* What the views share. */
#pragma once

#include "analysis/hotspots.h"
#include "analysis/paths.h"
#include "output/heading.h"
#include "output/report/envelope.h"
#include "output/report/report.h"
#include "output/report/weights.h"
#include "output/table/owner.h"

#define TARGET_TEXT_SIZE (sizeof(((struct recording *)NULL)->target) + 32)
#define SUBJECT_TEXT_SIZE (TARGET_TEXT_SIZE + 64)

struct report {
	const struct profile *profile;
	const struct snapshot *snapshot;
	const struct output *out;
	enum view view;
	enum cacheblame_by by;
	struct source_access sources;
	const char *path;
	bool verbose;
	struct sample_type sample_type;
	struct warnings caveats; /* on what is missing from this view, and why */
	char title[512];
	struct cacheblame_error *err;
};

#define VIEW_FUNCTION(id, name, function, ...) int function(struct report *report);
FOR_EACH_VIEW(VIEW_FUNCTION)
int folded_view(struct report *report);

/* For the summary. The table's context is the weighted stacks of `functions`. */
void list_heaviest_functions(struct table *table, struct report *report,
			     const struct hotspots *functions);

/* JSON has the caveats in its head, so add them before the first row is written. */
#define report_caveat(report, ...) must_warn(&(report)->caveats, __VA_ARGS__)

/* Whoever sorts or limits the summary's processes wants to see their whole table. */
static inline bool report_is_brief(const struct report *report)
{
	return report->out->format == FORMAT_TABLE && !report->verbose && !report->out->sort &&
	       !report->out->top;
}

/* "pid 12, for 1.00 s; filtered". Returns `text`. */
const char *report_subject(const struct report *report, char text[SUBJECT_TEXT_SIZE]);

static inline bool report_is_table(const struct report *report)
{
	return report->out->format == FORMAT_TABLE;
}

/* What the view shows. */
#define report_title(report, ...) snprintf((report)->title, sizeof((report)->title), __VA_ARGS__)
/* The first lines of text: the title, and of which recording. */
void report_print_title(const struct report *report);
const char *report_target(const struct report *report, char text[TARGET_TEXT_SIZE]);

/* An empty table, of the length that --top asks for. */
struct table report_table(const struct report *report, const void *context);
/* For table_owner_columns(), grouped by --by. */
struct owner_columns report_owner(const struct report *report,
				  const void *(*owner)(const void *row), const char *role);
/* Sorts as --sort asks, and writes the title, the table and how to read it. `legend` may be NULL.
 */
int report_write_table(struct report *report, struct table *table, const char *legend);
/* The envelope of a view's JSON. */
json_t *report_to_json(const struct report *report);

/* Weighs by the report's sample type, and notes what a reader of those weights must know. */
int report_weigh(struct report *report, struct weighted_stacks *weighted);
/* "page-faults by function, from 1,234 samples", as the title. */
void report_stacks_title(struct report *report, const struct weighted_stacks *weighted,
			 const char *by);
/* Notes why, unless the event has reload. */
bool report_has_reload(struct report *report, size_t event);
