/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Turns processes' warm-up curves into cgroups' terms of reload. A warm rate belongs to a process
 * and takes many samples, so the curves wait here from one review to the next.
 */
#pragma once

#include "serve/metrics/series.h"

/* A zeroed one is empty. */
struct pending_terms {
	struct snapshot *fresh;	  /* since the last review */
	struct snapshot *carried; /* of processes that had too few samples then */
};

int terms_add(struct pending_terms *pending, const struct snapshot *snapshot);
/* Posts what can be judged by now, and what never will be as its process no longer runs. */
int terms_review(struct pending_terms *pending, struct series_table *cgroups);
void terms_free(struct pending_terms *pending);
