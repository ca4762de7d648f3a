/* SPDX-License-Identifier: BSD-2-Clause */
/* How many pages or lines were used, from how often each of them turned up in the samples. */
#pragma once

#include "base/util.h"

/* A zeroed one has seen nothing. */
struct recurrence {
	uint64_t seen;
	uint64_t once;
	uint64_t twice;
};

static inline void recurrence_add(struct recurrence *into, uint64_t samples)
{
	into->seen++;
	into->once += samples == 1;
	into->twice += samples == 2;
}

/* A lower bound. `sampled_share` is how many of all the accesses became samples, from 0 to 1. */
uint64_t footprint_at_least(struct recurrence recurrence, double sampled_share);

/*
 * How many pages or lines lie among those that were seen, which `numbers` has once each, and loses.
 * A sweep meets none twice, however small it is, so this has to limit footprint_at_least().
 */
uint64_t footprint_reach(uint64_t *numbers, size_t count);
