/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Which cgroup harms which, over the last few minutes. Evidence cannot be worked out from counters
 * in a query, so these are gauges.
 */
#pragma once

#include "analysis/delays.h"
#include "analysis/victims.h"
#include "base/clock.h"

#define LONGEST_GENERATION_NS (150 * NS_PER_S)

struct evictor_pair {
	char *labels;
	size_t event;
	struct evictor evictor;
	const char *victim;
};

struct delay_pair {
	char *labels;
	double ratio; /* seconds waited for each second */
};

struct cgroup_pair {
	const char *victim;
	const char *evictor;
	size_t event;
};

/* A zeroed one is empty, and exports nothing. */
struct cgroup_pairs {
	uint64_t limit;			 /* of each list */
	uint64_t generation_ns;		 /* the figures cover between one and two of these */
	struct snapshot *generations[2]; /* by cgroup; the older first */

	/* As of the last review. */
	struct snapshot *reviewed;	     /* owns the names below */
	ARRAY(struct evictor_pair) evictors; /* the gravest first */
	ARRAY(struct delay_pair) delays;
	uint64_t omitted_evictors;
	uint64_t omitted_delays;
	SET(struct cgroup_pair) not_seen; /* also beyond the limit */
};

void cgroup_pairs_add(struct cgroup_pairs *pairs, const struct snapshot *snapshot);
void cgroup_pairs_review(struct cgroup_pairs *pairs);
/* Whether the last review did not see the one harm the other. Either may be NULL. */
bool cgroup_pairs_not_seen(const struct cgroup_pairs *pairs, size_t event, const char *victim,
			   const char *evictor);
void cgroup_pairs_free(struct cgroup_pairs *pairs);
