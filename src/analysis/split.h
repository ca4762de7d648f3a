/* SPDX-License-Identifier: BSD-2-Clause */
/* Each process's exact count of one event, split into steady running and reload. */
#pragma once

#include "analysis/reload.h"
#include "collect/rows.h"

enum split_part {
	PART_STEADY,
	PART_SLEEP,
	PART_PREEMPTION,
	PART_MIGRATION,
	SPLIT_PARTS,
};

/* The parts add up to the exact count, unless the state is unknown: then there are none. */
struct split {
	enum reload_state state;
	uint64_t parts[SPLIT_PARTS];
	uint64_t reload; /* all but the steady part */
	uint64_t samples;
};

/* The samples give the proportions. `report` is of `event`, and grouped as `row` is. */
struct split split_of(const struct snapshot *snapshot, const struct reload_report *report,
		      const struct row *row, size_t event);

/*
 * Scales each owner's reload and blame as split_of() does, so that every view has the same figures.
 * Blame stays in order only within a victim. `factors` may be NULL; it gets struct owner -> double.
 */
int split_rescale(struct reload_report *report, const struct snapshot *snapshot, size_t event,
		  enum cacheblame_by by, struct dict *factors);
