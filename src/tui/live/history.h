/* SPDX-License-Identifier: BSD-2-Clause */
/* The figures behind the live view: the last interval's, and a short memory of earlier ones. */
#pragma once

#include "base/clock.h"
#include "collect/snapshot.h"

#define TREND_LENGTH 16
/* One interval has too few samples for reload, so it is estimated over this long. */
#define RELOAD_WINDOW_NS (10 * NS_PER_S)

/* Rates of the lead event, the latest last. */
struct trend {
	float rates[TREND_LENGTH];
};

/* A zeroed one has seen nothing. */
struct history {
	/* The last interval, with the terms of reload and the warnings of the whole window. */
	struct snapshot *frame;
	uint64_t intervals;
	ARRAY(struct snapshot *) window; /* the oldest first, without their tasks */
	struct dict trends;		 /* row_identity() -> struct trend */
};

int history_add(struct history *history, const struct snapshot *snapshot);
void history_free(struct history *history);
/* NULL for a row whose count has lately been 0. */
const struct trend *history_trend(const struct history *history, uint64_t identity);
/* Stays the same when a process changes its name. */
uint64_t row_identity(const struct owner *owner, enum cacheblame_by by);
