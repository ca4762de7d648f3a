/* SPDX-License-Identifier: BSD-2-Clause */
/* The summary's rows: each process's exact count, split into steady running and reload. */
#pragma once

#include "analysis/interrupts.h"
#include "analysis/victims.h"
#include "output/report/listing.h"

/* A zeroed one is empty. */
struct splits {
	struct rows rows;
	struct victims victims[EVENT_LIMIT];
	struct interrupts interrupts;
	bool any_known; /* for the report's event */
};

/* Fills both. The listing borrows from `splits`. */
int splits_list(struct splits *splits, struct report *report, struct listing *listing);
void splits_free(struct splits *splits);
