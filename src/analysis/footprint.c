// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/footprint.h"

#include <math.h>

/* A gap of more than this many times the median is taken to be memory that was not used. */
#define USUAL_GAPS 4
/* No mapping has more pages, so such a gap lies between two of them. */
#define WIDEST_GAP (UINT64_C(1) << 36)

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

static int compare_numbers(const void *first, const void *second)
{
	return COMPARE(*(const uint64_t *)first, *(const uint64_t *)second);
}

uint64_t footprint_reach(uint64_t *numbers, size_t count)
{
	uint64_t *gaps = numbers, reach;
	size_t nr_gaps = 0;

	if (!count)
		return 0;
	qsort(numbers, count, sizeof(*numbers), compare_numbers);
	for (size_t i = 1; i < count; i++) {
		if (numbers[i] - numbers[i - 1] < WIDEST_GAP)
			gaps[nr_gaps++] = numbers[i] - numbers[i - 1];
	}
	qsort(gaps, nr_gaps, sizeof(*gaps), compare_numbers);
	reach = count - nr_gaps;
	for (size_t i = 0; i < nr_gaps; i++)
		reach += MIN(gaps[i], USUAL_GAPS * gaps[(nr_gaps - 1) / 2]);
	return reach;
}
