/* SPDX-License-Identifier: BSD-2-Clause */
/* Choosing a sampling period that gives enough samples, costs little, and fits no loop's rhythm. */
#pragma once

#include "events/event.h"

struct pace {
	uint64_t period; /* always a prime */
	uint64_t shortest;
	double rate;	  /* samples per second that the busiest CPU should take */
	double allowance; /* samples that a burst may still take above that rate */
	uint64_t slow_ns; /* for how long samples have been far too few */
	bool raised;
};

/* `events_per_s` is the rate so far on the busiest CPU, from the exact counter. */
struct pace pace_begin(const struct event *event, double rate, double events_per_s);

/*
 * Takes in what the busiest CPU did since the last call, and may change the period. `behind`
 * says that the loader is not keeping up; `slowdown` (1 or more) divides the rate.
 */
void pace_update(struct pace *pace, double samples, uint64_t elapsed_ns, bool behind,
		 double slowdown);

uint64_t prime_at_least(uint64_t number);
/* Whether loops are likely to be in step with this period. */
bool period_is_round(uint64_t period);
