// SPDX-License-Identifier: BSD-2-Clause
/*
 * Results drift from day to day by more than their runs show, so a change is held against the
 * changes before it. Some of those were real, and must not count as noise.
 */
#include "bench/history/significance.h"

#include <math.h>

/* A change is judged by at most this many before it, and by the runs until enough are noise. */
#define NOISE_WINDOW 30
#define NOISE_MINIMUM 5
/* The most that is put down to drift: of what the program alone decides, and of the rest. */
#define PROGRAM_DRIFT 0.001
#define MACHINE_DRIFT 0.1
/* Drift is in every change, so one that is this many times the lower quartile holds more. */
#define QUIET_FACTOR 10
#define SPREAD_FACTOR 3

static double drift_limit(const struct point *point)
{
	const struct metric *metric = point->metric;
	bool is_fault_count = metric->event.source == SOURCE_SOFTWARE &&
			      metric->unit == METRIC_COUNT && metric_gated(metric, NULL);

	if (metric->event.source == SOURCE_SIMULATED)
		return PROGRAM_DRIFT;
	/* One run cannot show that the program itself is steady. */
	if (point->summary.count > 1 && (is_fault_count || metric->event.role == ROLE_INSTRUCTIONS))
		return PROGRAM_DRIFT;
	return MACHINE_DRIFT;
}

static bool exceeds_runs(const struct change *by_runs, double resolution)
{
	const struct run_summary *before = &by_runs->before, *after = &by_runs->after;
	double spread = before->q3 - before->q1 + after->q3 - after->q1;

	/* The interval of a few runs is too wide to rule out anything. */
	return verdict_changed(by_runs->verdict) ||
	       fabs(after->median - before->median) > SPREAD_FACTOR * spread + resolution;
}

/* `quiet` is the lower quartile of the sizes of the changes in the window. */
static bool is_known_change(const struct point *point, double quiet)
{
	return point->exceeds_runs &&
	       fabs(point->change) > fmin(drift_limit(point), QUIET_FACTOR * quiet);
}

/* The limit for the last point's change; NAN where the past cannot judge it. */
static double past_noise(const struct metric_trend *trend)
{
	const struct point *window[NOISE_WINDOW], *last = trend_last(trend);
	double sizes[NOISE_WINDOW], quiet, fence;
	size_t count = 0, noise = 0;

	for (size_t i = trend->points.len - 1; i-- && count < NOISE_WINDOW;) {
		if (!isfinite(trend->points.at[i].change))
			continue;
		window[count] = &trend->points.at[i];
		sizes[count++] = fabs(trend->points.at[i].change);
	}
	if (count < NOISE_MINIMUM)
		return NAN;
	quiet = lower_quartile(sizes, count);
	for (size_t i = 0; i < count; i++) {
		if (!is_known_change(window[i], quiet))
			sizes[noise++] = fabs(window[i]->change);
	}
	if (noise < NOISE_MINIMUM)
		return NAN;
	fence = outer_fence(sizes, noise);
	/* What will not count as noise tomorrow is not excused as noise today. */
	return fabs(last->change) <= fence && is_known_change(last, quiet) ? NAN : fence;
}

void trend_judge_last(struct metric_trend *trend)
{
	struct point *point = &trend->points.at[trend->points.len - 1], *before = point - 1;
	double difference = point->summary.median - before->summary.median;
	double resolution = metric_resolution(point->metric);
	struct change by_runs;

	if (point->metric->at_most && before->metric->at_most)
		return;
	metric_change(before->metric, point->metric, point->result->metrics.len, &by_runs);
	point->change = relative_change(before->summary.median, point->summary.median);
	point->exceeds_runs = exceeds_runs(&by_runs, resolution);
	point->threshold = past_noise(trend);
	if (isnan(point->threshold))
		point->verdict = by_runs.verdict;
	else if (fabs(point->change) <= point->threshold || fabs(difference) <= resolution)
		point->verdict = verdict_within_noise(fmax(fabs(point->change), point->threshold));
	else
		point->verdict = difference > 0 ? VERDICT_HIGHER : VERDICT_LOWER;
	/* The runs are judged by their means, and the change that is shown is the median's. */
	if (point->verdict == VERDICT_SAME)
		point->verdict = verdict_within_noise(fabs(point->change));
}
