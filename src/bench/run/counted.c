// SPDX-License-Identifier: BSD-2-Clause
/* Figures from the kernel: perf events, and what it accounts for every process anyway. */
#include "base/append.h"
#include "bench/change.h"
#include "bench/run/backend.h"
#include "events/event_list.h"
#include "events/planner.h"
#include "events/presets.h"
#include "session/counter_set.h"

#define RUSAGE "rusage"
#define PRIVILEGED_EXEC_REMEDY "try: sudo cacheblame stat"

/* What stands in for the software events that perf_event_paranoid, or a sandbox, refuses. */
static const struct stand_in {
	const char *names;
	const char *encoding;
	bool minor_faults, major_faults, switches;
} stand_ins[] = {
	{ "page-faults", RUSAGE ":faults", .minor_faults = true, .major_faults = true },
	{ "minor-faults", RUSAGE ":minflt", .minor_faults = true },
	{ "major-faults", RUSAGE ":majflt", .major_faults = true },
	{ "context-switches,cs", RUSAGE ":csw", .switches = true },
};

static const struct metric always[] = {
	{ .event = { .name = PEAK_MEMORY,
		     .encoding = RUSAGE ":maxrss",
		     .meaning = "the most that any one process had resident",
		     .source = SOURCE_SOFTWARE },
	  .unit = METRIC_BYTES },
	{ .event = { .name = WALL_TIME,
		     .encoding = "clock",
		     .meaning = "from the exec to the exit",
		     .source = SOURCE_SOFTWARE },
	  .unit = METRIC_NANOSECONDS },
};

static const struct stand_in *find_stand_in(const struct metric *metric)
{
	for (size_t i = 0; i < ARRAY_SIZE(stand_ins); i++) {
		if (!strchr(metric->event.name, ':') && metric_named_in(metric, stand_ins[i].names))
			return &stand_ins[i];
	}
	return NULL;
}

static uint64_t read_stand_in(const struct stand_in *stand_in, const struct rusage *usage)
{
	return stand_in->minor_faults * usage->ru_minflt +
	       stand_in->major_faults * usage->ru_majflt +
	       stand_in->switches * (usage->ru_nvcsw + usage->ru_nivcsw);
}

static uint64_t read_accounted(struct metric *metric, const struct bench_run *run)
{
	uint64_t peak = run->usage.ru_maxrss * UINT64_C(1024);
	const struct stand_in *stand_in = find_stand_in(metric);

	metric->running_ns = run->wall_ns;
	if (stand_in)
		return read_stand_in(stand_in, &run->usage);
	if (metric->unit != METRIC_BYTES)
		return run->wall_ns;
	metric->at_most |= (double)peak <= (double)run->inherited_bytes + metric_resolution(metric);
	return peak;
}

/* The round in which the kernel counts the metric at `position`, or -1 if it does not. */
static int round_of(const struct event_plan *plan, size_t position)
{
	const struct event_list *list = event_plan_list(plan);

	for (size_t i = 0; i < list->nr_specs; i++) {
		if ((size_t)list->specs[i].position == position &&
		    plan->events[i].presence == EVENT_PRESENT)
			return plan->round[i];
	}
	return -1;
}

/* A median of the runs that happened to be counted would be biased, so all of them go. */
static void give_up(struct metric *metric, const char *reason)
{
	metric->event.presence = EVENT_NOT_COUNTED;
	snprintf(metric->event.reason, sizeof(metric->event.reason), "%s", reason);
	array_free(&metric->runs);
}

static int collect(const struct backend *backend, struct cacheblame_counters *set,
		   const struct bench_run *run, int round, bool last_try,
		   struct bench_result *result, struct cacheblame_error *err)
{
	struct cacheblame_reading readings[METRIC_LIMIT] = {};
	int ret;

	for (size_t i = 0; i < set->nr_counters; i++) {
		if (round_of(backend->plan, i) != round ||
		    result->metrics.at[i].event.presence != EVENT_PRESENT)
			continue;
		readings[i].size = sizeof(readings[i]);
		ret = cacheblame_counters_read(set, i, &readings[i], err);
		if (ret)
			return ret;
		if (readings[i].running_ns < readings[i].enabled_ns && !last_try)
			return -EAGAIN;
	}
	for (size_t i = 0; i < result->metrics.len; i++) {
		struct metric *metric = &result->metrics.at[i];

		if (metric->event.presence != EVENT_PRESENT)
			continue;
		if (round == 0 && round_of(backend->plan, i) < 0) {
			metric_add_run(metric, read_accounted(metric, run));
		} else if (!readings[i].size) {
			continue;
		} else if (!set->counters[i].leader) {
			give_up(metric, readings[i].reason);
		} else if (backend->commands[backend_index_of(backend, result)] == PRIVILEGED) {
			give_up(metric, PRIVILEGED_EXEC_REASON "; " PRIVILEGED_EXEC_REMEDY);
		} else if (readings[i].state != CACHEBLAME_EXACT) {
			give_up(metric, readings[i].enabled_ns
						? "another program kept taking its counter"
						: readings[i].reason);
		} else {
			metric->running_ns = readings[i].running_ns;
			metric_add_run(metric, readings[i].value);
		}
	}
	return 0;
}

static void warn_of_uncounted(const struct bench_run *run, bool outlived, bool by_perf,
			      const char *command, struct warnings *warnings)
{
	const struct exec_watch *watch = &run->watch;
	struct name_list programs = {};

	if (outlived)
		must_warn(warnings, "children-outlived",
			  "%.300s left a process running, which is counted only until the command "
			  "ends and may disturb later runs; make the command wait for it",
			  command);
	if (!by_perf)
		return;
	dict_for_each_key(program, &watch->lost)
		name_list_add(&programs, program);
	if (watch->missed_some)
		must_warn(warnings, "children-unwatched",
			  "cannot tell which programs %.300s ran, for lack of locked memory "
			  "(ulimit -l) or of time, and " PRIVILEGED_EXEC_REASON,
			  command);
	else if (!watch->command_lost && programs.count)
		must_warn(warnings, "children-uncounted",
			  "the counts of %.300s leave out %s, with any children: %s; %s", command,
			  name_list_text(&programs), PRIVILEGED_EXEC_REASON,
			  PRIVILEGED_EXEC_REMEDY);
}

static int run_counted(struct backend *backend, char *const *argv, int round, bool last_try,
		       struct bench_result *result, struct cacheblame_error *err)
{
	CLEANUP(cacheblame_counters_closep) struct cacheblame_counters *set = NULL;
	struct cacheblame_counters_opts target = { .inherit = true, .from_exec = true };
	CLEANUP(bench_run_close) struct bench_run run = {};
	int ret = bench_run_hold(&run, backend->request.setup, argv, err);
	bool outlived = false;

	target.pid = run.launch.pid;
	ret = ret ?: counter_set_open(backend->plan, round, &target, &set, err);
	if (!ret)
		backend_watch_first_run(backend, result, &run);
	ret = ret ?: bench_run_finish_adopting(&run, result->command, &outlived, err);
	if (ret)
		return ret;
	backend_review_run(backend, result, &run);
	ret = collect(backend, set, &run, round, last_try, result, err);
	if (!ret)
		warn_of_uncounted(&run, outlived, counter_set_works(set), result->command,
				  &backend->request.bench->warnings);
	return ret;
}

/* Where cache-misses is L2 or L1D, the preset knows a last-level event. */
static void list_default_events(const struct machine *machine, char *text, size_t size)
{
	struct preset_events last_level;
	const struct event_def *miss;

	preset_choose(preset_find("llc"), machine, &last_level);
	miss = last_level.defs[0];
	snprintf(text, size, "{instructions,cycles}:u,cache-misses:u,%s:u,branch-misses:u,%s",
		 streq(miss->name, "cache-misses") ? "LLC-load-misses" : miss->name,
		 "page-faults,context-switches");
}

static void describe_metric(const struct backend *backend, const struct event_spec *spec,
			    struct metric *metric)
{
	struct warnings *warnings = &backend->request.bench->warnings;
	struct event_info *event = &metric->event;
	const struct stand_in *stand_in;

	*metric = (struct metric){
		.event = spec->event,
		.unit = spec->event.nanoseconds ? METRIC_NANOSECONDS : METRIC_COUNT,
	};
	stand_in = event->presence == EVENT_NOT_COUNTED ? find_stand_in(metric) : NULL;
	if (stand_in) {
		event->presence = EVENT_PRESENT;
		event->reason[0] = '\0';
		snprintf(event->encoding, sizeof(event->encoding), "%s", stand_in->encoding);
		append(event->meaning, sizeof(event->meaning), ", from the fork on, by getrusage");
		return;
	}
	if (!spec->narrowed || event->presence != EVENT_PRESENT)
		return;
	append(event->meaning, sizeof(event->meaning), ", in user mode");
	/* The default promises no more than user mode. */
	if (backend->request.events)
		must_warn(warnings, "user-only",
			  "%s is counted in user mode alone, since it takes CAP_PERFMON to count "
			  "the kernel; add :u to ask for that",
			  event->name);
}

static void describe_metrics(struct backend *backend)
{
	const struct event_list *list = event_plan_list(backend->plan);

	for (size_t i = 0; i < list->nr_specs; i++)
		must(array_push(&backend->blank.metrics));
	for (size_t i = 0; i < list->nr_specs; i++)
		describe_metric(backend, &list->specs[i],
				&backend->blank.metrics.at[list->specs[i].position]);
	for (size_t i = 0; i < ARRAY_SIZE(always); i++)
		must_append(&backend->blank.metrics, always[i]);
}

/* Absent events are named after the runs, when it is known which they are; and none is scaled. */
static void take_warnings(const struct backend *backend)
{
	array_for_each(warning, &backend->plan->warnings.list) {
		if (!after_prefix(warning->code, "counters-") &&
		    !streq(warning->code, "events-unsupported"))
			must_warn(&backend->request.bench->warnings, warning->code, "%s",
				  warning->message);
	}
}

static int require_an_event(const struct backend *backend, struct cacheblame_error *err)
{
	const struct event_info *first = &backend->blank.metrics.at[0].event;

	for (size_t i = 0; i < backend->plan->nr_events; i++) {
		if (backend->blank.metrics.at[i].event.presence == EVENT_PRESENT)
			return 0;
	}
	return with_remedy(err,
			   fail(err, -ENODEV, "cannot count %s: %s", first->name, first->reason),
			   "try: cacheblame list   (events that work here)\n"
			   "or:  cacheblame bench --simulate   (needs no counters)");
}

int backend_open_counters(struct backend *backend, struct cacheblame_error *err)
{
	char defaults[256];
	struct plan_request request = {
		.root = "",
		.list = backend->request.events ?: defaults,
		.cpus = &backend->request.conditions->cpus,
		.per_task = true,
		.in_rounds = true,
		.makes_do = true,
	};
	int ret;

	list_default_events(backend->request.machine, defaults, sizeof(defaults));
	ret = event_plan_make(&request, &backend->plan, err);
	if (ret)
		return ret;
	describe_metrics(backend);
	take_warnings(backend);
	backend->nr_rounds = MAX(backend->plan->nr_rounds, 1);
	backend->run = run_counted;
	return require_an_event(backend, err);
}
