/* SPDX-License-Identifier: BSD-2-Clause */
/* The summary's rows: each process's exact count, split into steady running and reload. */
#pragma once

#include "analysis/interrupts.h"
#include "analysis/victims.h"
#include "output/report/view.h"

/* A zeroed one is empty. */
struct splits {
	const struct report *report;
	struct rows rows;
	struct victims victims[EVENT_LIMIT];
	struct interrupts interrupts;
	bool any_known;	     /* for the report's event, */
	bool reload_matters; /* which a neighbour can cause, or the user asked for blame */
};

/* Fills both. The table is sorted, and borrows from `splits`. */
int splits_list(struct splits *splits, struct report *report, struct table *table);
void splits_free(struct splits *splits);
