/* SPDX-License-Identifier: BSD-2-Clause */
/* The views of a profile. Each is a pure function of it. docs/report.md describes them. */
#pragma once

#include "base/error.h"
#include "output/output.h"
#include "output/report/source_files.h"
#include "output/report/views.h"
#include "profile/profile.h"

#define VIEW_CONSTANT(id, ...) VIEW_##id,
enum view {
	FOR_EACH_VIEW(VIEW_CONSTANT) VIEWS
};

struct report;

struct view_spec {
	/* -ENOMEM needs no message; any other failure has one in the report's `err`. */
	int (*write)(struct report *report);
	const char *help;
	bool folds;
	bool groups;
};

extern const char *const view_names[VIEWS];
extern const struct view_spec view_specs[VIEWS];

/* A zeroed one asks for the summary. */
struct report_request {
	enum view view;
	enum cacheblame_by by; /* process, comm or cgroup; for evictors and pressure */
	const char *value;     /* as for sample_type_find() */
	struct source_access sources;
	const char *path; /* of the profile, for the next steps in text to name; may be NULL */
	bool verbose;	  /* the summary leaves nothing out */
};

/* The event for a view that needs what the main one lacks, addresses or exact instructions; or
 * NULL. */
const char *report_default_value(const struct profile *profile, enum view view);

/* Fails as bad usage if no profile could give this view in this format. */
int report_check(const struct report_request *request, enum format format,
		 struct cacheblame_error *err);

/*
 * Writes one view. Where the profile cannot support it, or a part of it, the rows are left out and
 * the reason is given: inside a table or JSON, and otherwise in `aside`, which may be NULL. The
 * profile's own warnings are part of JSON only; the caller says them. FORMAT_HTML gives the
 * view's table as table_write() describes it to the page, with "title" and "legend" in its head.
 */
int report_write(const struct profile *profile, const struct report_request *request,
		 const struct output *out, struct warnings *aside, struct cacheblame_error *err);

/*
 * Fails as bad usage if the summary of a recording of these events cannot have the column that
 * `out` sorts by. `reload` says whether the recording will estimate that.
 */
int report_check_summary_sort(const struct event_info *events, size_t nr_events, bool reload,
			      const struct output *out, struct cacheblame_error *err);

#define RANGE_TEXT_SIZE 192

/* "3 profiles from 2026-03-01 03:00:00 to 03:15:00 UTC", for one that has a range. Returns `text`.
 */
const char *report_range(const struct profile *profile, char text[RANGE_TEXT_SIZE]);
