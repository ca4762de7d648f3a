// SPDX-License-Identifier: BSD-2-Clause
#include "output/diff/change.h"

#include <math.h>

/* The chance that noise alone marks any row of a list. */
#define FALSE_ALARM 0.01

const char *const shift_verdict_names[] = {
	[SHIFT_UNJUDGED] = "unjudged",
	[SHIFT_NOISE] = "noise",
	[SHIFT_LOWER] = "lower",
	[SHIFT_HIGHER] = "higher",
};

void amount_add(struct amount *into, struct amount from)
{
	sample_sum_add(&into->sum, from.sum);
	into->known |= from.known;
	into->partial |= from.partial;
}

enum reload_state amount_state(const struct amount *amount)
{
	if (!amount->partial)
		return RELOAD_ESTIMATE;
	return amount->known ? RELOAD_LOWER_BOUND : RELOAD_UNKNOWN;
}

static double mean_period(struct sample_sum sum)
{
	return sum.samples ? (double)sum.weight / (double)sum.samples : 0;
}

static double period_of(const struct amount amounts[SIDES], const struct yardstick *yardstick,
			enum side side)
{
	struct sample_sum own = amounts[side].sum, other = amounts[!side].sum;

	if (own.samples)
		return mean_period(own);
	return yardstick->period[side] > 0 ? yardstick->period[side] : mean_period(other);
}

/* A normal variable strays z deviations with a chance under exp(-z * z / 2). */
static double deviations(size_t nr_rows)
{
	return sqrt(2 * log((double)MAX(nr_rows, 1) / FALSE_ALARM));
}

/*
 * Samples arrive as a Poisson process, so a weight's variance is its true value times the period.
 * Taking the larger weight as true for both keeps a few samples from passing for a change.
 */
struct shift shift_of(const struct amount amounts[SIDES], const struct yardstick *yardstick)
{
	double before = round((double)amounts[OLD].sum.weight * yardstick->scale);
	double after = (double)amounts[NEW].sum.weight;
	double periods = period_of(amounts, yardstick, OLD) * yardstick->scale +
			 period_of(amounts, yardstick, NEW);
	struct shift shift = { .by = NAN, .relative = NAN, .noise = NAN };

	if (amount_state(&amounts[OLD]) == RELOAD_UNKNOWN ||
	    amount_state(&amounts[NEW]) == RELOAD_UNKNOWN)
		return shift;
	shift.by = after - before;
	if (before > 0)
		shift.relative = shift.by / before;
	if (yardstick->reload)
		return shift;
	shift.noise = deviations(yardstick->nr_rows) * sqrt(MAX(before, after) * periods);
	if (fabs(shift.by) <= shift.noise)
		shift.verdict = SHIFT_NOISE;
	else
		shift.verdict = shift.by > 0 ? SHIFT_HIGHER : SHIFT_LOWER;
	return shift;
}
