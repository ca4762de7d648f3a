// SPDX-License-Identifier: BSD-2-Clause
#include "bench/history/trend.h"

#include <math.h>

#include "bench/history/significance.h"
#include "bench/history/time_model.h"
#include "events/planner.h"

/* Commands that share a name in one invocation are told apart by their order. */
struct benchmark_key {
	const char *name;
	size_t occurrence;
	size_t simulated;
};

static struct benchmark *get_benchmark(struct bench_history *history,
				       const struct bench_result *result)
{
	const struct benchmark_key key = { must(dict_intern(&history->names, result->name)),
					   result->occurrence, result_simulated(result) };

	return must(dict_get(&history->benchmarks, &key));
}

/* A simulated cache is the same on every CPU, and a pool of CI machines is seldom of one model. */
static struct track *get_track(struct bench_history *history, const struct history_request *request,
			       struct track_entry entry)
{
	struct benchmark *benchmark = get_benchmark(history, entry.result);
	bool simulated = result_simulated(entry.result);
	struct track *track;

	benchmark->latest = entry.bench;
	array_for_each(index, &benchmark->tracks) {
		track = &history->tracks.at[*index];
		if (simulated || request->across_cpus || streq(track->cpu, entry.bench->cpu))
			return track;
	}
	must_append(&benchmark->tracks, history->tracks.len);
	track = must(array_push(&history->tracks));
	*track = (struct track){ .name = entry.result->name,
				 .benchmark = benchmark,
				 .simulated = simulated };
	return track;
}

static struct metric_trend *get_trend(struct track *track, const struct metric *metric)
{
	struct metric_trend *added;

	array_for_each(trend, &track->trends) {
		if (streq(trend->metric->event.name, metric->event.name) &&
		    streq(trend->metric->event.encoding, metric->event.encoding))
			return trend;
	}
	added = must(array_push(&track->trends));
	added->metric = metric;
	return added;
}

static void add_point(struct track *track, struct track_entry entry, const struct metric *metric)
{
	struct metric_trend *trend = get_trend(track, metric);
	struct point *point = must(array_push(&trend->points));

	*point = (struct point){
		.entry = track->entries.len - 1,
		.bench = entry.bench,
		.result = entry.result,
		.metric = metric,
		.change = NAN,
		.threshold = NAN,
	};
	metric_summarise(metric, &point->summary);
	if (trend->points.len > 1)
		trend_judge_last(trend);
}

static void add_entry(struct bench_history *history, const struct history_request *request,
		      struct track_entry entry)
{
	struct track *track = get_track(history, request, entry);

	must_append(&track->entries, entry);
	track->cpu = entry.bench->cpu;
	array_for_each(metric, &entry.result->metrics) {
		if (metric_measured(metric))
			add_point(track, entry, metric);
	}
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

/* Whether it has its benchmark's latest result: an old rise on another CPU fails no later check. */
static bool is_current(const struct track *track)
{
	return track_last(track)->bench == track->benchmark->latest;
}

static void warn_of_shared_name(struct bench_history *history, const struct track *track)
{
	if (track_last(track)->result->occurrence > 1)
		must_warn(&history->warnings, "repeated-name",
			  "several commands of one invocation are named %.300s, and are matched by "
			  "their order; give each a --name of its own",
			  track->name);
	if (track->benchmark->tracks.len > 1 && is_current(track))
		warning_groups_add(&history->unsaid, track_title(track), "different-cpus",
				   "results from different CPUs are shown apart and not compared; "
				   "--across-cpus compares them");
}

/* A command line that holds a version or a temporary path makes each result a new benchmark. */
static void warn_of_single_results(struct bench_history *history)
{
	const struct track *first = NULL;
	struct name_list names = {};
	bool apart = false;

	array_for_each(track, &history->tracks) {
		char name[100];

		if (track->entries.len > 1 || track->benchmark->tracks.len > 1 ||
		    !streq(track->name, track_last(track)->result->command))
			continue;
		first = first ?: track;
		apart |= track_last(track)->bench != track_last(first)->bench &&
			 !streq(track->name, first->name);
		snprintf(name, sizeof(name), "%s", track->name);
		name_list_add(&names, name);
	}
	if (apart)
		must_warn(
			&history->warnings, "single-results",
			"%zu command lines have one result each, and so no trend: %s. If they are "
			"one benchmark, give bench the same --name each time",
			names.count, name_list_text(&names));
}

/* Of the last change of each kind, since that is the one that the latest figures stand on. */
static void warn_of_breaks(struct bench_history *history, const struct track *track)
{
	bool cpu_said = false, setup_said = false;

	for (size_t i = track->entries.len - 1; i; i--) {
		const struct bench *before = track->entries.at[i - 1].bench;
		const struct bench *after = track->entries.at[i].bench;

		if (!cpu_said && !streq(before->cpu, after->cpu)) {
			cpu_said = true;
			warning_groups_add(
				&history->unsaid, track_title(track), "different-cpus",
				"different CPUs are compared: at result %lld, %s gave way to %s",
				(long long)after->id, before->cpu, after->cpu);
		}
		if (!setup_said && !streq(before->setup, after->setup)) {
			setup_said = true;
			warning_groups_add(
				&history->unsaid, track_title(track), "different-setups",
				"the command was run differently from result %lld on: (%s), and then (%s)",
				(long long)after->id, before->setup, after->setup);
		}
	}
}

static void warn_of_encodings(struct bench_history *history, const struct track *track)
{
	array_for_each(trend, &track->trends) {
		const struct event_info *event = &trend->metric->event;

		for (const struct metric_trend *older = track->trends.at; older < trend; older++) {
			if (streq(older->metric->event.name, event->name))
				must_warn(&history->warnings, "not-compared",
					  "%s was counted as %s and as %s, which are shown apart",
					  event->name, older->metric->event.encoding,
					  event->encoding);
		}
	}
}

static void check_trend(struct bench_history *history, const struct track *track,
			struct metric_trend *trend)
{
	struct point *point = &trend->points.at[trend->points.len - 1];
	const struct track_entry *latest = track_last(track);

	if (point->result == latest->result)
		point->over_limit =
			metric_gate_fails(&history->gate, track_title(track), point->metric,
					  point->change, point->verdict, &history->warnings);
	else if (history->gate.limit.percent >= 0 && point->result == latest[-1].result)
		warning_groups_add(&history->unsaid, track_title(track), "not-checked",
				   "--fail-over passes over %s, which the latest result lacks",
				   point->metric->event.name);
}

static void check_latest(struct bench_history *history, const struct track *track)
{
	size_t judged = history->gate.limit.judged;

	array_for_each(trend, &track->trends)
		check_trend(history, track, trend);
	if (history->gate.limit.percent >= 0 && history->gate.limit.judged == judged)
		warning_groups_add(&history->unsaid, track_title(track), "not-checked",
				   "--fail-over has nothing to hold the latest result against");
}

/* The gate's verdicts, and then what was said when the latest results were made. */
static void check_all_latest(struct bench_history *history, const struct benches *benches)
{
	CLEANUP(dict_free) SET(const struct bench *) latest = {};

	array_for_each(track, &history->tracks) {
		if (!is_current(track))
			continue;
		check_latest(history, track);
		must(dict_get(&latest, &track_last(track)->bench));
	}
	for (size_t i = benches->list.len; i--;) {
		const struct bench *bench = &benches->list.at[i];

		if (dict_find(&latest, &bench))
			warning_groups_recall(&history->unsaid, bench);
	}
	warning_groups_flush(&history->unsaid, &history->warnings);
	metric_gate_finish(&history->gate, &history->warnings);
}

void history_make(const struct benches *benches, const struct history_request *request,
		  struct bench_history *history)
{
	history->gate = (struct metric_gate){ .limit.percent = request->fail_over,
					      .events = request->events };
	array_for_each(bench, &benches->list) {
		array_for_each(result, &bench->results) {
			if (!request->name || strstr(result->name, request->name))
				add_entry(history, request, (struct track_entry){ bench, result });
		}
	}
	warn_of_single_results(history);
	array_for_each(track, &history->tracks) {
		time_model_fit(track);
		keep_named(track, request->events);
		warn_of_shared_name(history, track);
		warn_of_breaks(history, track);
		warn_of_encodings(history, track);
	}
	warning_groups_flush(&history->unsaid, &history->warnings);
	check_all_latest(history, benches);
}

void history_free(struct bench_history *history)
{
	array_for_each(track, &history->tracks) {
		array_for_each(trend, &track->trends)
			array_free(&trend->points);
		array_free(&track->trends);
		array_free(&track->entries);
	}
	array_free(&history->tracks);
	dict_for_each(benchmark, &history->benchmarks)
		array_free(&benchmark->tracks);
	dict_free(&history->benchmarks);
	dict_free(&history->names);
	dict_free(&history->gate.names);
	warnings_free(&history->warnings);
}

static int compare_entry(const void *entry, const void *point)
{
	return COMPARE(*(const size_t *)entry, ((const struct point *)point)->entry);
}

const struct point *trend_find(const struct metric_trend *trend, size_t entry)
{
	return bsearch(&entry, trend->points.at, trend->points.len, sizeof(struct point),
		       compare_entry);
}
