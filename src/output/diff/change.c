// SPDX-License-Identifier: BSD-2-Clause
#include "output/diff/change.h"

#include <math.h>

const char *const delta_verdict_names[] = {
	[VERDICT_UNKNOWN] = "unjudged",
	[VERDICT_SAME] = "noise",
	[VERDICT_LOWER] = "lower",
	[VERDICT_HIGHER] = "higher",
};

static double mean_period(struct stack_sum sum)
{
	return sum.samples ? (double)sum.weight / (double)sum.samples : 0;
}

static double period_of(const struct stack_sum weights[SIDES], const struct noise_model *model,
			enum side side)
{
	struct stack_sum own = weights[side], other = weights[!side];

	/* What a simulation has beyond one event for each sample was drawn in pools. */
	if (model->pool[side] > 0)
		return 1 +
		       (own.samples ? 1 - (double)own.samples / (double)MAX(own.weight, 1) : 1) *
			       (model->pool[side] - 1);
	if (own.samples)
		return mean_period(own);
	return model->period[side] > 0 ? model->period[side] : mean_period(other);
}

/* A normal variable strays z deviations with a chance under exp(-z * z / 2). */
static double deviations(size_t nr_rows)
{
	return sqrt(2 * log((double)MAX(nr_rows, 1) / FALSE_ALARM_RISK));
}

/*
 * Samples arrive as a Poisson process, so a weight's variance is its true value times the period.
 * Taking the larger weight as true for both keeps a few samples from passing for a change.
 */
struct delta delta_of(const struct stack_sum weights[SIDES], const struct noise_model *model)
{
	double before = round((double)weights[OLD].weight * model->scale);
	double after = (double)weights[NEW].weight;
	double periods =
		period_of(weights, model, OLD) * model->scale + period_of(weights, model, NEW);
	struct delta delta = { .by = NAN, .relative = NAN, .noise = NAN };

	if (!state_known(weight_state(&weights[OLD])) || !state_known(weight_state(&weights[NEW])))
		return delta;
	delta.by = after - before;
	if (before > 0)
		delta.relative = delta.by / before;
	if (model->reload)
		return delta;
	delta.noise = deviations(model->nr_rows) * sqrt(MAX(before, after) * periods);
	if (fabs(delta.by) <= delta.noise)
		delta.verdict = VERDICT_SAME;
	else
		delta.verdict = delta.by > 0 ? VERDICT_HIGHER : VERDICT_LOWER;
	return delta;
}
