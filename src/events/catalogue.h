/* SPDX-License-Identifier: BSD-2-Clause */
/* Every preset and event that has a name, by category, with whether it works on this machine. */
#pragma once

#include "base/warnings.h"
#include "events/machine.h"
#include "events/table.h"

#define EVERY_CATEGORY ((1U << (CATEGORY_VENDOR + 1)) - 1)

enum availability {
	WORKS,
	WORKS_PARTLY, /* on some kinds of CPU, or for some of a preset's events */
	WORKS_NOT,
	WORKS_UNTRIED,
};

struct catalogue_entry {
	/* `name` is for -e. `reason` says why it does not work, or what to know of a preset. */
	struct event_info event;
	const char *alias;		      /* or NULL */
	const char *subset_of;		      /* the event that gives it a miss ratio, or NULL */
	const char *members[EVENT_LIMIT + 1]; /* a preset's events here; ends with NULL */
	enum event_category category;
	enum availability availability;
};

struct catalogue_request {
	const char *root;	 /* of sysfs and procfs. Events are tried only if it is "" */
	unsigned int categories; /* a bit for each; the vendor's takes libpfm4 time to start */
	const char *part;	 /* that a name or an alias must contain, in either case; or NULL */
};

/* A zeroed one is empty. */
struct catalogue {
	struct machine machine;
	ARRAY(struct catalogue_entry) entries; /* ordered by category */
	struct warnings warnings;
};

/* "preset", "hardware", "cache", "model", "software", "pmu" and "vendor". */
extern const char *const event_category_names[CATEGORY_VENDOR + 1];

/* Needs no privileges: it tries each event in the widest way that this process is allowed. */
int catalogue_make(const struct catalogue_request *request, struct catalogue *catalogue,
		   struct cacheblame_error *err);
/* Also serves as CLEANUP(catalogue_free). */
void catalogue_free(struct catalogue *catalogue);
