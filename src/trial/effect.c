// SPDX-License-Identifier: BSD-2-Clause
/*
 * The ratio of `with` to `without` is the r at which with - r * without has a mean of 0, and its
 * interval holds every r at which that mean could be 0 (Fieller). Pairs cancel drift, and unlike
 * log ratios they allow a count of 0. The mean leaves out a tenth of the rounds at each end, with
 * Tukey and McLaughlin's standard error: an outlier does no harm, and a bursty suspect still shows.
 */
#include "trial/effect.h"

#include <math.h>

#include "analysis/student.h"

#define TRIMMED_PART 10
#define LARGEST_RATIO 0x1p30

struct trimmed_pairs {
	const struct paired_round *pairs;
	size_t count;
	size_t cut;
	double *values;
};

static int compare_doubles(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

/* The trimmed mean of a * with - b * without, plus `t` standard errors. */
static double mean_of(const struct trimmed_pairs *sample, double a, double b, double t)
{
	size_t count = sample->count, cut = sample->cut;
	double kept = (double)(count - 2 * cut), *values = sample->values;
	double sum = 0, winsorized, squares = 0;

	for (size_t i = 0; i < count; i++)
		values[i] = a * sample->pairs[i].with - b * sample->pairs[i].without;
	qsort(values, count, sizeof(*values), compare_doubles);
	for (size_t i = cut; i < count - cut; i++)
		sum += values[i];
	winsorized = (sum + (double)cut * (values[cut] + values[count - 1 - cut])) / (double)count;
	for (size_t i = 0; i < count; i++)
		squares += pow(values[MIN(MAX(i, cut), count - 1 - cut)] - winsorized, 2);
	return sum / kept + t * sqrt(squares / (kept * (kept - 1)));
}

/* NAN if no ratio is too large, as where `without` cannot be told from 0. */
static double solve_for_change(const struct trimmed_pairs *sample, double t)
{
	double low = 0, high = 1;

	while (mean_of(sample, 1, high, t) > 0) {
		if (high > LARGEST_RATIO)
			return NAN;
		low = high;
		high *= 2;
	}
	for (int step = 0; step < 40; step++) {
		double middle = (low + high) / 2;

		*(mean_of(sample, 1, middle, t) > 0 ? &low : &high) = middle;
	}
	return round((high - 1) * 1e9) / 1e9;
}

/* Whether the change, moved by `t` standard errors, is above `size`. */
static bool exceeds(const struct trimmed_pairs *sample, double t, double size, double spare)
{
	return mean_of(sample, 1, 1 + size, t) > size * spare;
}

struct trial_effect effect_unknown(void)
{
	return (struct trial_effect){ NAN, NAN, NAN, NAN, NAN, TRIAL_UNCLEAR };
}

struct trial_effect effect_estimate(const struct paired_round *pairs, size_t count,
				    const struct effect_rule *rule, double *scratch)
{
	struct trimmed_pairs sample = { pairs, count, count / TRIMMED_PART, NULL };
	struct trial_effect effect = effect_unknown();
	double t, spare;

	if (count < FEWEST_ROUNDS)
		return effect;
	sample.values = scratch;
	t = student_limit(rule->risk, count - 2 * sample.cut - 1);
	effect.with = mean_of(&sample, 1, 0, 0);
	effect.without = mean_of(&sample, 0, -1, 0);
	if (effect.without > 0) {
		effect.change = solve_for_change(&sample, 0);
		effect.low = solve_for_change(&sample, -t);
		effect.high = solve_for_change(&sample, t);
	}
	/* So that the figures agree: trimmed means do not add up. */
	if (isfinite(effect.change))
		effect.with = effect.without * (1 + effect.change);

	spare = fmax(rule->floor - effect.without, 0);
	if (exceeds(&sample, -t, rule->least, spare))
		effect.verdict = TRIAL_CONFIRMED;
	else if (!exceeds(&sample, t, rule->bound, spare) &&
		 !(exceeds(&sample, -t, 0, spare) && exceeds(&sample, 0, rule->least, spare)))
		effect.verdict = TRIAL_NOT_SEEN;
	return effect;
}
