// SPDX-License-Identifier: BSD-2-Clause
#include "bench/run/runner.h"

#include "app/messages.h"
#include "base/duration.h"
#include "bench/run/backend.h"
#include "bench/run/noise.h"
#include "bench/run/provenance.h"
#include "events/planner.h"

#define TRIES 3
#define BAR_WIDTH 24
#define COMMAND_TEXT_SIZE 65536

struct runner {
	const struct bench_request *request;
	const struct bench_command *commands;
	size_t nr_commands;
	struct bench *bench;
	struct machine machine;
	struct conditions conditions;
	struct run_setup setup;
	struct backend backend;
	struct crowd crowd;
	size_t warnings_said;
	unsigned short random[3];
	uint64_t began_ns;
	uint64_t done, planned; /* runs of any command, warm-ups too */
};

static void runner_free(struct runner *runner)
{
	result_free(&runner->backend.blank);
	event_plan_free(runner->backend.plan);
	clear_progress();
}

static void say_new_warnings(struct runner *runner)
{
	const struct warnings *warnings = &runner->bench->warnings;

	while (runner->warnings_said < warnings->list.len)
		say("warning: %s", warnings->list.at[runner->warnings_said++].message);
}

static void show_progress(const struct runner *runner, const char *stage, const char *name)
{
	uint64_t left = runner->planned - runner->done;
	char bar[BAR_WIDTH + 1] = "", remaining[64] = "";

	if (runner->request->quiet || runner->setup.show_output)
		return;
	memset(bar, '#', BAR_WIDTH * runner->done / runner->planned);
	if (runner->done)
		snprintf(remaining, sizeof(remaining), ", %s left",
			 duration_text((now_ns() - runner->began_ns) / runner->done * left));
	say_progress("[%-*s] %s %llu of %llu%s: %s", BAR_WIDTH, bar, stage,
		     (unsigned long long)runner->done + 1, (unsigned long long)runner->planned,
		     remaining, name);
}

static int prepare(const struct runner *runner, struct cacheblame_error *err)
{
	char *argv[] = { "/bin/sh", "-c", (char *)runner->request->prepare, NULL };
	struct run_setup setup = runner->request->setup;
	CLEANUP(bench_run_close) struct bench_run run = {};

	if (!runner->request->prepare)
		return 0;
	setup.input = NULL;
	setup.ignore_failure = false;
	return bench_run_hold(&run, &setup, argv, err) ?: bench_run_finish(&run, "--prepare", err);
}

static int run_once(struct runner *runner, size_t command, int round, const char *stage,
		    struct cacheblame_error *err)
{
	struct bench_result *result = &runner->bench->results.at[command];
	int ret = -EAGAIN;

	show_progress(runner, stage, result->name);
	for (int try = 1; try <= TRIES && ret == -EAGAIN; try++) {
		ret = prepare(runner, err);
		crowd_look("", &runner->crowd);
		ret = ret
			      ?: runner->backend.run(&runner->backend,
						     runner->commands[command].argv, round,
						     try == TRIES, result, err);
	}
	runner->done++;
	return ret;
}

/* In a new order each time, so that no command always runs in the wake of the same other one. */
static int run_each(struct runner *runner, int round, const char *stage,
		    struct cacheblame_error *err)
{
	size_t order[COMMAND_LIMIT] = {};
	int ret = 0;

	for (size_t i = 0; i < runner->nr_commands; i++) {
		size_t place = nrand48(runner->random) % (i + 1);

		order[i] = order[place];
		order[place] = i;
	}
	for (size_t i = 0; i < runner->nr_commands && !ret; i++)
		ret = run_once(runner, order[i], round, stage, err);
	return ret;
}

/* Takes every result to the backend's metrics, with no runs. */
static void blank_results(struct runner *runner)
{
	array_for_each(result, &runner->bench->results) {
		array_for_each(metric, &result->metrics)
			array_free(&metric->runs);
		result->metrics.len = 0;
		array_for_each(blank, &runner->backend.blank.metrics)
			must_append(&result->metrics, *blank);
	}
}

static int run_all(struct runner *runner, struct cacheblame_error *err)
{
	const struct bench_request *request = runner->request;
	int ret = 0;

	blank_results(runner);
	runner->planned = runner->nr_commands *
			  (request->warmups + request->runs * runner->backend.nr_rounds);
	runner->began_ns = now_ns();
	for (uint64_t i = 0; i < request->warmups && !ret; i++)
		ret = run_each(runner, 0, "warm-up", err);
	blank_results(runner);
	for (uint64_t i = 0; i < request->runs * runner->backend.nr_rounds && !ret; i++)
		ret = run_each(runner, (int)(i % runner->backend.nr_rounds), "run", err);
	return ret;
}

/* One warning for each reason, since a preset may have dozens of absent events. */
static void warn_of_absent(const struct runner *runner, const struct bench_result *result,
			   const struct event_info *absent)
{
	bool no_pmu = absent->source == SOURCE_HARDWARE && !runner->machine.has_pmu;
	const char *code =
		absent->presence == EVENT_UNSUPPORTED ? "events-unsupported" : "not-counted";
	struct name_list names = {};

	array_for_each(metric, &result->metrics) {
		if (!metric_measured(metric) && streq(metric->event.reason, absent->reason))
			name_list_add(&names, metric->event.name);
	}
	must_warn(&runner->bench->warnings, no_pmu ? "no-pmu" : code, "cannot count %s: %s%s",
		  name_list_text(&names), absent->reason, no_pmu ? "; --simulate needs none" : "");
}

/* Some hypervisors offer counters that open, claim to run and never move. */
static bool is_dead(const struct metric *metric)
{
	const struct event_info *event = &metric->event;

	if (event->role != ROLE_INSTRUCTIONS && event->role != ROLE_CYCLES)
		return false;
	array_for_each(value, &metric->runs) {
		if (*value)
			return false;
	}
	return true;
}

static void warn_of_results(const struct runner *runner)
{
	const struct bench_request *request = runner->request;
	struct warnings *warnings = &runner->bench->warnings;

	if (!request->simulate)
		crowd_warn("", &runner->crowd, warnings);
	array_for_each(result, &runner->bench->results) {
		array_for_each(metric, &result->metrics) {
			if (!metric_measured(metric))
				warn_of_absent(runner, result, &metric->event);
			else if (is_dead(metric))
				must_warn(warnings, "counter-stuck",
					  "%s stayed at 0, so its counter does not "
					  "work; try: cacheblame doctor",
					  metric->event.name);
		}
	}
	/* Of three runs or more, one slow one does not make the median. */
	if (!request->warmups && request->runs < 3 && !request->simulate)
		must_warn(
			warnings, "first-run-watched",
			"the first run is watched for threads and set-user-ID programs, which adds to its "
			"wall time and kernel-mode counts; use a warm-up, or three runs");
}

static void add_results(struct runner *runner)
{
	CLEANUP(freep) char *line = must(malloc(COMMAND_TEXT_SIZE));

	for (size_t i = 0; i < runner->nr_commands; i++) {
		command_line_format(runner->commands[i].argv, line, COMMAND_TEXT_SIZE);
		bench_add_result(runner->bench, runner->commands[i].name ?: line, line);
	}
}

/* Before any of them is run; but --prepare may be what makes them. */
static int check_commands(const struct runner *runner, struct cacheblame_error *err)
{
	int ret = 0;

	for (size_t i = 0; i < runner->nr_commands && !ret && !runner->request->prepare; i++) {
		CLEANUP(bench_run_close) struct bench_run run = {};

		ret = bench_run_hold(&run, &runner->setup, runner->commands[i].argv, err);
	}
	return ret;
}

static int set_up(struct runner *runner, struct cacheblame_error *err)
{
	const struct bench_request *request = runner->request;
	struct bench *bench = runner->bench;
	int ret = machine_read("", &runner->machine, err);

	ret = ret
		      ?: conditions_choose(&request->conditions, &runner->machine,
					   &runner->conditions, &bench->warnings, err);
	if (ret)
		return ret;
	provenance_fill(bench, &runner->machine, &runner->conditions.cpus);
	conditions_describe(&runner->conditions, bench->setup, sizeof(bench->setup));
	runner->setup = request->setup;
	runner->setup.launch.prepare = conditions_apply;
	runner->setup.launch.context = &runner->conditions;
	runner->backend.request = (struct backend_request){
		request->events, &runner->machine, &runner->conditions, &runner->setup, bench,
	};
	if (request->simulate)
		return backend_open_simulator(&runner->backend, err);
	noise_check_cpus("", &runner->conditions.cpus, &bench->warnings);
	return backend_open_counters(&runner->backend, err);
}

int bench_run(const struct bench_request *request, const struct bench_command *commands,
	      size_t nr_commands, struct bench *bench, struct cacheblame_error *err)
{
	CLEANUP(runner_free)
	struct runner runner = {
		.request = request,
		.commands = commands,
		.nr_commands = nr_commands,
		.bench = bench,
		.random = { 0x330e, request->seed, request->seed >> 16 },
	};
	int ret = set_up(&runner, err) ?: check_commands(&runner, err);

	if (ret)
		return ret;
	add_results(&runner);
	say_new_warnings(&runner);
	ret = run_all(&runner, err);
	if (ret)
		return ret;
	warn_of_results(&runner);
	say_new_warnings(&runner);
	return 0;
}
