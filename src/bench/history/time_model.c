// SPDX-License-Identifier: BSD-2-Clause
#include "bench/history/time_model.h"

#include <math.h>

#include "base/append.h"

/* Each gives 0 to a metric that will not do, and most to the best. */
typedef int merit(const struct event_info *event);

static int as_time(const struct event_info *event)
{
	return streq(event->name, WALL_TIME);
}

static int as_instructions(const struct event_info *event)
{
	return event->role == ROLE_INSTRUCTIONS;
}

/* The further the data has to come, the more a miss costs. Page faults stand in last. */
static int as_misses(const struct event_info *event)
{
	if (event->role != ROLE_MISS)
		return 0;
	if (event->level == LEVEL_NONE)
		return event->source == SOURCE_SOFTWARE;
	return event->level > LEVEL_LLC ? 2 : 2 + (int)event->level;
}

static const struct metric_trend *best_trend(const struct track *track, merit *merit_of)
{
	const struct metric_trend *best = NULL;
	int most = 0;

	array_for_each(trend, &track->trends) {
		if (trend->points.len >= FIT_MINIMUM && merit_of(&trend->metric->event) > most) {
			most = merit_of(&trend->metric->event);
			best = trend;
		}
	}
	return best;
}

/* True also without a trend, which then takes no part. */
static bool take_median(const struct metric_trend *trend, size_t entry, double *median)
{
	const struct point *point = trend ? trend_find(trend, entry) : NULL;

	if (point)
		*median = point->summary.median;
	return point || !trend;
}

void time_model_fit(struct track *track)
{
	const struct metric_trend *time = best_trend(track, as_time);
	const struct metric_trend *work = best_trend(track, as_instructions);
	const struct metric_trend *misses = best_trend(track, as_misses);
	CLEANUP(freep) double *times = NULL;
	double *works, *missed;
	size_t count = 0;

	if (!time || (!work && !misses))
		return;
	times = must(calloc(3 * time->points.len, sizeof(*times)));
	works = times + time->points.len;
	missed = works + time->points.len;
	array_for_each(point, &time->points) {
		times[count] = point->summary.median;
		count += take_median(work, point->entry, &works[count]) &&
			 take_median(misses, point->entry, &missed[count]);
	}
	if (count >= FIT_MINIMUM)
		track->time_model = (struct time_model){
			.instructions = work ? work->metric : NULL,
			.misses = misses ? misses->metric : NULL,
			.nr_results = count,
			.fit = fit_lines(times, work ? works : NULL, misses ? missed : NULL, count),
		};
}

const char *time_model_describe(const struct track *track, char text[TIME_MODEL_TEXT_SIZE])
{
	const struct time_model *model = &track->time_model;
	const struct metric *only = model->instructions ?: model->misses;
	const struct line_fit *fit = &model->fit;
	const size_t size = TIME_MODEL_TEXT_SIZE;

	text[0] = '\0';
	if (!only)
		append(text, size, "to explain it takes %d results with instructions or misses",
		       FIT_MINIMUM);
	else if (isnan(fit->r2_a) && isnan(fit->r2_b))
		append(text, size, "it did not vary");
	else if (isnan(fit->r2_both))
		append(text, size, "%s explains %.0f%% of its variance over %zu results; %s",
		       only->event.name, 100 * fmax(fit->r2_a, fit->r2_b), model->nr_results,
		       model->misses ? "instructions were not counted" : "no misses were counted");
	else
		append(text, size,
		       "%s and %s together explain %.0f%% of its variance over %zu results (alone, "
		       "%.0f%% and %.0f%%)",
		       only->event.name, model->misses->event.name, 100 * fit->r2_both,
		       model->nr_results, 100 * fit->r2_a, 100 * fit->r2_b);
	if (only && fit->slope_a > 0 && fit->slope_b > 0)
		append(text, size, ", at an estimated %.3g ns an instruction and %.3g ns a miss",
		       fit->slope_a, fit->slope_b);
	return text;
}

static json_t *name_of(const struct metric *metric)
{
	return name_to_json(metric ? metric->event.name : NULL);
}

json_t *time_model_to_json(const struct time_model *model)
{
	json_t *object;

	if (!model->nr_results)
		return json_null();
	object = json_object();
	json_put(&object, "results", count_to_json(model->nr_results));
	json_put(&object, "instructions", name_of(model->instructions));
	json_put(&object, "misses", name_of(model->misses));
	json_put(&object, "r2_instructions", real_to_json(model->fit.r2_a));
	json_put(&object, "r2_misses", real_to_json(model->fit.r2_b));
	json_put(&object, "r2", real_to_json(model->fit.r2_both));
	json_put(&object, "ns_per_instruction", real_to_json(model->fit.slope_a));
	json_put(&object, "ns_per_miss", real_to_json(model->fit.slope_b));
	return object;
}
