/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Turns processes' warm-up curves into cgroups' reload counters. A warm rate belongs to a process
 * and takes many samples, so the curves wait here from one review to the next.
 */
#pragma once

#include "serve/metrics/pairs.h"
#include "serve/metrics/series.h"

/* A zeroed one is empty. */
struct pending_reload {
	struct snapshot *fresh;	  /* since the last review */
	struct snapshot *carried; /* of processes that had too few samples then */
};

void reload_counters_add(struct pending_reload *pending, const struct snapshot *snapshot);
/* Credits what can be judged by now, and what never will be as its process no longer runs. */
void reload_counters_review(struct pending_reload *pending, struct series_table *cgroups,
			    const struct cgroup_pairs *pairs);
void reload_counters_free(struct pending_reload *pending);
