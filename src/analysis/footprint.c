// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/footprint.h"

#include <math.h>

/*
 * Chao and Lin's bound on the species that a sample without replacement has missed. It is tight
 * where all are used alike, so both counts are first moved to the far end of their 95% intervals.
 */
uint64_t footprint_at_least(struct recurrence recurrence, double sampled_share)
{
	double once = fmax((double)recurrence.once - 2 * sqrt((double)recurrence.once), 0);
	double twice = pow(sqrt((double)recurrence.twice + 1) + 1, 2);

	if (sampled_share >= 1)
		return recurrence.seen;
	return recurrence.seen +
	       whole_number(once * once / (2 * twice + once * sampled_share / (1 - sampled_share)));
}
