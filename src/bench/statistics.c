// SPDX-License-Identifier: BSD-2-Clause
#include "bench/statistics.h"

#include <math.h>

#include "output/must.h"

/* Of fewer values, too few would be kept to show how much they vary. */
#define FEWEST_TRIMMED 7

static int compare_doubles(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

/* Interpolated, as R and NumPy do by default. */
static double quantile(const double *sorted, size_t count, double share)
{
	double at = share * (double)(count - 1);
	size_t below = (size_t)at, above = MIN(below + 1, count - 1);

	return sorted[below] + (at - (double)below) * (sorted[above] - sorted[below]);
}

static double mean_of(const double *values, size_t count)
{
	double sum = 0;

	/* From the first value, so that equal values have exactly their own mean. */
	for (size_t i = 0; i < count; i++)
		sum += values[i] - values[0];
	return values[0] + sum / (double)count;
}

/* The sum of the products of the deviations from the means. */
static double comoment(const double *a, const double *b, size_t count)
{
	double mean_a = mean_of(a, count), mean_b = mean_of(b, count), sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += (a[i] - mean_a) * (b[i] - mean_b);
	return sum;
}

/* The variance of a trimmed mean comes from the values with the trimmed ones pulled in. */
static void trim(double *sorted, struct run_summary *summary)
{
	size_t count = summary->count, cut = count < FEWEST_TRIMMED ? 0 : count / 5;
	size_t kept = count - 2 * cut;

	summary->kept = kept;
	summary->trimmed_mean = mean_of(sorted + cut, kept);
	for (size_t i = 0; i < cut; i++) {
		sorted[i] = sorted[cut];
		sorted[count - 1 - i] = sorted[count - 1 - cut];
	}
	summary->variance =
		kept < 2 ? NAN : comoment(sorted, sorted, count) / (double)(kept * (kept - 1));
}

void summarise(const uint64_t *values, size_t count, double resolution, struct run_summary *summary)
{
	CLEANUP(freep) double *sorted = must(calloc(count, sizeof(*sorted)));
	double reach;

	for (size_t i = 0; i < count; i++)
		sorted[i] = (double)values[i];
	qsort(sorted, count, sizeof(*sorted), compare_doubles);
	*summary = (struct run_summary){
		.count = count,
		.min = sorted[0],
		.q1 = quantile(sorted, count, 0.25),
		.median = quantile(sorted, count, 0.5),
		.q3 = quantile(sorted, count, 0.75),
		.max = sorted[count - 1],
	};
	reach = fmax(1.5 * (summary->q3 - summary->q1), resolution);
	for (size_t i = 0; i < count; i++)
		summary->outliers +=
			sorted[i] < summary->q1 - reach || sorted[i] > summary->q3 + reach;
	trim(sorted, summary);
}

double difference_margin(const struct run_summary *a, const struct run_summary *b, double risk)
{
	double variance = a->variance + b->variance, freedom;

	if (!(variance > 0))
		return variance;
	freedom = variance * variance /
		  (a->variance * a->variance / (double)(a->kept - 1) +
		   b->variance * b->variance / (double)(b->kept - 1));
	/* Rounded down, which errs on the wide side; but not for an error in the last bit. */
	return sqrt(variance) * student_limit(risk, (unsigned int)(freedom + 1e-9));
}

double lower_quartile(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare_doubles);
	return quantile(values, count, 0.25);
}

double outer_fence(double *values, size_t count)
{
	double q1 = lower_quartile(values, count), q3 = quantile(values, count, 0.75);

	return q3 + 3 * (q3 - q1);
}

struct line_fit fit_lines(const double *y, const double *a, const double *b, size_t count)
{
	struct line_fit fit = { NAN, NAN, NAN, NAN, NAN };
	double yy = comoment(y, y, count), ab, determinant;
	double aa = a ? comoment(a, a, count) : 0, ay = a ? comoment(a, y, count) : 0;
	double bb = b ? comoment(b, b, count) : 0, by = b ? comoment(b, y, count) : 0;

	if (yy <= 0)
		return fit;
	if (a)
		fit.r2_a = aa > 0 ? ay * ay / (aa * yy) : 0;
	if (b)
		fit.r2_b = bb > 0 ? by * by / (bb * yy) : 0;
	if (!a || !b)
		return fit;
	ab = comoment(a, b, count);
	determinant = aa * bb - ab * ab;
	/* When the two move as one, or one stands still, their shares cannot be told apart. */
	if (determinant <= 1e-9 * aa * bb) {
		fit.r2_both = fmax(fit.r2_a, fit.r2_b);
		return fit;
	}
	fit.slope_a = (ay * bb - by * ab) / determinant;
	fit.slope_b = (by * aa - ay * ab) / determinant;
	fit.r2_both = fmin((fit.slope_a * ay + fit.slope_b * by) / yy, 1);
	return fit;
}
