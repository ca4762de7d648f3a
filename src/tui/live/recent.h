/* SPDX-License-Identifier: BSD-2-Clause */
/* The figures behind the live view: the last interval's, and a short memory of earlier ones. */
#pragma once

#include "base/clock.h"
#include "collect/snapshot.h"

#define TREND_LENGTH 16
/* One interval has too few samples for reload, so it is estimated over this long. */
#define RELOAD_WINDOW_NS (10 * NS_PER_S)

/* Rates of the primary event, the latest last. */
struct trend {
	float rates[TREND_LENGTH];
};

/* A zeroed one has seen nothing. */
struct recent {
	/* The last interval, with the reload curves and the warnings of the whole window. */
	struct snapshot *frame;
	uint64_t intervals;
	ARRAY(struct snapshot *) window;     /* the oldest first, without their tasks */
	DICT(uint64_t, struct trend) trends; /* by row_identity() */
};

void recent_add(struct recent *recent, const struct snapshot *snapshot);
void recent_free(struct recent *recent);
/* NULL for a row whose count has lately been 0. */
const struct trend *recent_trend(const struct recent *recent, uint64_t identity);
/* Stays the same when a process changes its name. */
uint64_t row_identity(const struct owner *owner, enum cacheblame_by by);
