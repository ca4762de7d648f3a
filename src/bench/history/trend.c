// SPDX-License-Identifier: BSD-2-Clause
#include "bench/history/trend.h"

#include <math.h>

#include "bench/history/time_model.h"

/* A simulated cache is the same on every CPU, and a pool of CI machines is seldom of one model. */
static struct track *get_track(struct history *history, const struct history_request *request,
			       struct entry entry)
{
	bool simulated = result_simulated(entry.result);
	struct track *added;

	array_for_each(track, &history->tracks) {
		if (streq(track->name, entry.result->name) && track->simulated == simulated &&
		    (simulated || request->across_cpus || streq(track->cpu, entry.bench->cpu)))
			return track;
	}
	added = array_push(&history->tracks);
	if (added)
		*added = (struct track){ .name = entry.result->name, .simulated = simulated };
	return added;
}

static struct trend *get_trend(struct track *track, const struct metric *metric)
{
	struct trend *added;

	array_for_each(trend, &track->trends) {
		if (streq(trend->metric->event.name, metric->event.name) &&
		    streq(trend->metric->event.encoding, metric->event.encoding))
			return trend;
	}
	added = array_push(&track->trends);
	if (added)
		added->metric = metric;
	return added;
}

/* The limit for the last point's change, from the changes before it; NAN if they are too few. */
static double past_noise(const struct trend *trend)
{
	double sizes[NOISE_WINDOW];
	size_t count = 0;

	for (size_t i = trend->points.len - 1; i-- && count < NOISE_WINDOW;) {
		if (isfinite(trend->points.at[i].change))
			sizes[count++] = fabs(trend->points.at[i].change);
	}
	return count < NOISE_MINIMUM ? NAN : outer_fence(sizes, count);
}

static int judge_last(struct trend *trend)
{
	struct point *point = &trend->points.at[trend->points.len - 1], *before = point - 1;
	double difference = point->summary.median - before->summary.median;
	struct change by_runs;

	if (point->metric->at_most && before->metric->at_most)
		return 0;
	point->change = relative_change(before->summary.median, point->summary.median);
	point->threshold = past_noise(trend);
	if (isnan(point->threshold)) {
		if (metric_change(before->metric, point->metric, point->result->metrics.len,
				  &by_runs))
			return -ENOMEM;
		point->verdict = by_runs.verdict;
	} else if (fabs(point->change) <= point->threshold ||
		   fabs(difference) <= metric_resolution(point->metric)) {
		point->verdict = VERDICT_SAME;
	} else {
		point->verdict = difference > 0 ? VERDICT_HIGHER : VERDICT_LOWER;
	}
	return 0;
}

static int add_point(struct track *track, struct entry entry, const struct metric *metric)
{
	struct trend *trend = get_trend(track, metric);
	struct point *point = trend ? array_push(&trend->points) : NULL;

	if (!point)
		return -ENOMEM;
	*point = (struct point){
		.entry = track->entries.len - 1,
		.bench = entry.bench,
		.result = entry.result,
		.metric = metric,
		.change = NAN,
		.threshold = NAN,
	};
	if (metric_summarise(metric, &point->summary))
		return -ENOMEM;
	return trend->points.len > 1 ? judge_last(trend) : 0;
}

static int add_entry(struct history *history, const struct history_request *request,
		     struct entry entry)
{
	struct track *track = get_track(history, request, entry);
	struct entry *slot = track ? array_push(&track->entries) : NULL;
	int ret = 0;

	if (!slot)
		return -ENOMEM;
	*slot = entry;
	track->cpu = entry.bench->cpu;
	array_for_each(metric, &entry.result->metrics) {
		if (!ret && metric_measured(metric))
			ret = add_point(track, entry, metric);
	}
	return ret;
}

static void keep_named(struct track *track, const char *events)
{
	size_t kept = 0;

	array_for_each(trend, &track->trends) {
		if (!events || metric_named_in(trend->metric, events))
			track->trends.at[kept++] = *trend;
		else
			array_free(&trend->points);
	}
	track->trends.len = kept;
}

static int warn_of_namesakes(struct history *history, const struct track *track)
{
	array_for_each(other, &history->tracks) {
		if (other == track || other->simulated || track->simulated ||
		    !streq(other->name, track->name))
			continue;
		return warnings_add(&history->warnings, "different-cpus",
				    "%.300s ran on different CPUs, which are shown apart and not "
				    "compared; --across-cpus compares them",
				    track->name);
	}
	return 0;
}

/* Of the last change of each kind, since that is the one that the latest figures stand on. */
static int warn_of_breaks(struct history *history, const struct track *track)
{
	bool cpu_said = false, setup_said = false;
	int ret = 0;

	for (size_t i = track->entries.len - 1; i && !ret; i--) {
		const struct bench *before = track->entries.at[i - 1].bench;
		const struct bench *after = track->entries.at[i].bench;

		if (!cpu_said && !streq(before->cpu, after->cpu)) {
			cpu_said = true;
			ret = warnings_add(
				&history->warnings, "different-cpus",
				"%.200s is compared across different CPUs: at result %lld, "
				"%s gave way to %s",
				track->name, (long long)after->id, before->cpu, after->cpu);
		}
		if (!ret && !setup_said && !streq(before->setup, after->setup)) {
			setup_said = true;
			ret = warnings_add(
				&history->warnings, "different-setups",
				"%.200s was run differently from result %lld on: (%s), and "
				"then (%s)",
				track->name, (long long)after->id, before->setup, after->setup);
		}
	}
	return ret;
}

static int warn_of_encodings(struct history *history, const struct track *track)
{
	int ret = 0;

	array_for_each(trend, &track->trends) {
		const struct event *event = &trend->metric->event;

		for (const struct trend *older = track->trends.at; older < trend && !ret; older++) {
			if (streq(older->metric->event.name, event->name))
				ret = warnings_add(
					&history->warnings, "not-compared",
					"%s was counted as %s and as %s, which are shown "
					"apart",
					event->name, older->metric->event.encoding,
					event->encoding);
		}
	}
	return ret;
}

/* Whether it has its benchmark's latest result: an old rise on another CPU fails no later check. */
static bool is_current(const struct history *history, const struct track *track)
{
	array_for_each(other, &history->tracks) {
		if (streq(other->name, track->name) && other->simulated == track->simulated &&
		    track_last(other)->bench > track_last(track)->bench)
			return false;
	}
	return true;
}

static int check_trend(struct history *history, const struct track *track, struct trend *trend)
{
	struct point *point = &trend->points.at[trend->points.len - 1];
	const struct entry *latest = track_last(track);
	int ret = 0;

	if (point->result == latest->result)
		ret = gate_judge(&history->gate, track->name, point->metric, point->change,
				 point->verdict, &history->warnings);
	else if (history->gate.percent >= 0 && point->result == latest[-1].result)
		ret = warnings_add(&history->warnings, "not-checked",
				   "--fail-over passes over %s, which the latest result of %.300s "
				   "lacks",
				   point->metric->event.name, track->name);
	point->over_limit = ret > 0;
	return MIN(ret, 0);
}

static int check_latest(struct history *history, const struct track *track)
{
	const struct bench *latest = track_last(track)->bench;
	size_t judged = history->gate.judged;
	char where[32];

	array_for_each(trend, &track->trends) {
		if (check_trend(history, track, trend))
			return -ENOMEM;
	}
	if (history->gate.percent >= 0 && history->gate.judged == judged &&
	    warnings_add(&history->warnings, "not-checked",
			 "--fail-over has nothing to hold the latest result of %.300s against",
			 track->name))
		return -ENOMEM;
	snprintf(where, sizeof(where), "result %lld", (long long)latest->id);
	return bench_recall_warnings(latest, where, &history->warnings);
}

static int finish_track(struct history *history, const struct history_request *request,
			struct track *track)
{
	int ret = time_model_fit(track);

	keep_named(track, request->events);
	ret = ret ?: warn_of_namesakes(history, track);
	ret = ret ?: warn_of_breaks(history, track);
	ret = ret ?: warn_of_encodings(history, track);
	return ret || !is_current(history, track) ? ret : check_latest(history, track);
}

int history_make(const struct benches *benches, const struct history_request *request,
		 struct history *history)
{
	int ret = 0;

	history->gate = (struct gate){ .percent = request->fail_over, .events = request->events };
	array_for_each(bench, &benches->list) {
		array_for_each(result, &bench->results) {
			if (!ret && (!request->name || strstr(result->name, request->name)))
				ret = add_entry(history, request, (struct entry){ bench, result });
		}
	}
	array_for_each(track, &history->tracks)
		ret = ret ?: finish_track(history, request, track);
	return ret;
}

void history_free(struct history *history)
{
	array_for_each(track, &history->tracks) {
		array_for_each(trend, &track->trends)
			array_free(&trend->points);
		array_free(&track->trends);
		array_free(&track->entries);
	}
	array_free(&history->tracks);
	warnings_free(&history->warnings);
}

static int compare_entry(const void *entry, const void *point)
{
	return COMPARE(*(const size_t *)entry, ((const struct point *)point)->entry);
}

const struct point *trend_find(const struct trend *trend, size_t entry)
{
	return bsearch(&entry, trend->points.at, trend->points.len, sizeof(struct point),
		       compare_entry);
}
