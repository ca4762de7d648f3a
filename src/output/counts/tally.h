/* SPDX-License-Identifier: BSD-2-Clause */
/* A snapshot's rows with all that a column may show of them: counts, reload and main evictor. */
#pragma once

#include "analysis/victims.h"
#include "collect/cgroup/labels.h"
#include "collect/rows.h"

/* What operators know a cgroup by. Each is NULL where the path does not tell it. */
struct cgroup_names {
	const char *title; /* also NULL where it would only repeat the path's last component */
	const char *labels[CGROUP_LABELS];
};

struct tally_row {
	struct owner owner;
	const struct usage *own;
	const struct usage *subtree;	  /* by cgroup; otherwise NULL */
	const struct victim *summed;	  /* only in a sum of rows: one for each event */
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
	struct victims victims[EVENT_LIMIT];
	bool has_reload;   /* for any event */
	struct dict names; /* path -> struct cgroup_names */
	struct dict strings;
};

int tally_make(struct tally *tally, const struct snapshot *snapshot, enum cacheblame_by by,
	       enum reload_scale scale);
/* Also serves as CLEANUP(tally_free). */
void tally_free(struct tally *tally);

/* Never NULL. */
const struct victim *tally_victim(const struct tally *tally, const struct tally_row *row,
				  size_t event);

/* One row that sums others. It has no owner, subtree or evictor. */
struct tally_sum {
	struct tally_row row;
	struct usage *usage;
	struct victim victims[EVENT_LIMIT];
};

/* Starts from a zeroed sum, to be freed by tally_sum_free(). */
int tally_sum_add(struct tally_sum *sum, const struct tally *tally, const struct tally_row *row);
void tally_sum_free(struct tally_sum *sum);
