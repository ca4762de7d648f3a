/* SPDX-License-Identifier: BSD-2-Clause */
/* A snapshot's rows with all that a column may show of them: counts, reload and main evictor. */
#pragma once

#include "analysis/reload.h"
#include "collect/cgroup/labels.h"
#include "collect/rows.h"

/* Of one row and one event. */
struct row_reload {
	struct reload parts;
	const struct blame *main_evictor; /* NULL if nobody is blamed */
};

/* What operators know a cgroup by. Each is NULL where the path does not tell it. */
struct cgroup_names {
	const char *title; /* also NULL where it would only repeat the path's last component */
	const char *labels[CGROUP_LABELS];
};

struct tally_row {
	struct owner owner;
	const struct usage *own;
	const struct usage *subtree;	  /* by cgroup; otherwise NULL */
	const struct row_reload *reloads; /* one for each event; NULL if none is known */
	const struct cgroup_names *names; /* NULL for a row without a cgroup */
};

/* Borrows from the snapshot. A zeroed one is empty. */
struct tally {
	const struct snapshot *snapshot;
	enum cacheblame_by by;
	ARRAY(struct tally_row) rows; /* heaviest first */
	struct figure totals[EVENT_LIMIT];
	const struct interrupts *interrupts; /* may be set for the processes of a profile */

	struct rows grouped;
	ARRAY(struct reload_report) reports;
	struct dict names; /* path -> struct cgroup_names */
	struct dict strings;
	struct dict reloads; /* struct owner -> struct row_reload[nr_events] */
};

enum reload_scale {
	RELOAD_OF_SAMPLES,
	RELOAD_OF_COUNTS, /* scaled to the exact counts, which must span the same time */
};

int tally_make(struct tally *tally, const struct snapshot *snapshot, enum cacheblame_by by,
	       enum reload_scale scale);
/* Also serves as CLEANUP(tally_free). */
void tally_free(struct tally *tally);

/* Reload is worked out for processes, so threads and CPUs have none. */
static inline bool grouping_has_reload(enum cacheblame_by by)
{
	return by != CACHEBLAME_BY_THREAD && by != CACHEBLAME_BY_CPU;
}

/* NULL unless the row's reload is known for the event. */
const struct row_reload *tally_reload(const struct tally_row *row, size_t event);
/* Whether any event of the tally has reload. */
bool tally_has_reload(const struct tally *tally);

/* One row that sums others. It has no owner, subtree or evictor. */
struct tally_sum {
	struct tally_row row;
	size_t count;
	struct usage *usage;
	struct row_reload reloads[EVENT_LIMIT];
};

/* Starts from a zeroed sum, to be freed by tally_sum_free(). */
int tally_sum_add(struct tally_sum *sum, const struct tally *tally, const struct tally_row *row);
void tally_sum_free(struct tally_sum *sum);
