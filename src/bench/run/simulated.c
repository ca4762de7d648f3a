// SPDX-License-Identifier: BSD-2-Clause
/* Figures from valgrind's cachegrind, which needs no PMU and gives the same on a busy machine. */
#include "app/messages.h"
#include "base/append.h"
#include "bench/run/backend.h"
#include "simulate/valgrind.h"

#define TOOL "cachegrind"

static const struct cache_model model = { USUAL_CACHES, .no_prefetch = true };
static const char *const options[] = { "--child-silent-after-fork=yes", NULL };

/* The last line of the file has a process's totals. False if they are not all there. */
static bool add_process(FILE *file, const struct bench_result *result, uint64_t *sums)
{
	CLEANUP(freep) char *line = NULL;
	char names[256] = "", values[1024] = "";
	size_t size = 0;

	while (getline(&line, &size, file) > 0) {
		if (after_prefix(line, "events:"))
			snprintf(names, sizeof(names), "%s", after_prefix(line, "events:"));
		else if (after_prefix(line, "summary:"))
			snprintf(values, sizeof(values), "%s", after_prefix(line, "summary:"));
	}
	for (size_t i = 0; i < result->metrics.len; i++) {
		uint64_t columns = simulated_event_columns(&result->metrics.at[i].event, names),
			 sum;

		if (!columns || !strchr(values, '\n'))
			return false;
		sum_columns(values, &columns, &sum, 1);
		sums[i] += sum;
	}
	return true;
}

/* A process has a log from its exec on, and counts from its exit on. */
static void add_processes(const struct backend *backend, const struct valgrind *valgrind,
			  const struct bench_result *result, uint64_t *sums)
{
	struct warnings *warnings = &backend->request.bench->warnings;
	struct dirent *entry;

	rewinddir(valgrind->directory);
	while ((entry = readdir(valgrind->directory))) {
		const char *counted = after_prefix(entry->d_name, VALGRIND_COUNTS);
		const char *pid = counted ?: after_prefix(entry->d_name, VALGRIND_LOG);
		CLEANUP(fclosep)
		FILE *counts = pid ? valgrind_file(valgrind, VALGRIND_COUNTS, pid) : NULL;
		CLEANUP(fclosep)
		FILE *log = pid ? valgrind_file(valgrind, VALGRIND_LOG, pid) : NULL;

		if (pid && (!counts || (counted && !add_process(counts, result, sums))))
			must_warn(warnings, "simulation-incomplete",
				  "a process of %.300s was killed or outlived it, and is "
				  "missing from the counts",
				  result->command);
		else if (counted && !log)
			must_warn(warnings, "simulation-forked",
				  "%.300s forks without exec; cachegrind gives such a child "
				  "a copy of its parent's counts, so the sums are too high",
				  result->command);
	}
}

static int run_simulated(struct backend *backend, char *const *argv, int round UNUSED,
			 bool last_try UNUSED, struct bench_result *result,
			 struct cacheblame_error *err)
{
	const struct valgrind_request request = { TOOL, &model, options, argv,
						  backend->request.setup->launch.user };
	CLEANUP(valgrind_close) struct valgrind valgrind = {};
	CLEANUP(bench_run_close) struct bench_run run = {};
	uint64_t sums[NR_SIMULATED_EVENTS] = {};
	CLEANUP(fclosep) FILE *counts = NULL;
	CLEANUP(fclosep) FILE *log = NULL;
	char pid[16];
	int ret = valgrind_open(&valgrind, &request, err);

	if (ret)
		return ret;
	ret = bench_run_hold(&run, backend->request.setup, valgrind.argv, err);
	if (!ret)
		backend_watch_first_run(backend, result, &run);
	ret = ret ?: bench_run_finish(&run, result->command, err);
	if (!ret)
		backend_review_run(backend, result, &run);
	snprintf(pid, sizeof(pid), "%d", run.launch.pid);
	log = valgrind_file(&valgrind, VALGRIND_LOG, pid);
	counts = valgrind_file(&valgrind, VALGRIND_COUNTS, pid);
	if (!ret && !(counts && add_process(counts, result, (uint64_t[NR_SIMULATED_EVENTS]){ 0 })))
		ret = fail(err, -ENODATA, "cachegrind left no counts of %.300s", result->command);
	/* Where valgrind got as far as counts, its log has only remarks on the real caches. */
	if (ret && ret != -EINTR && !valgrind_check_log(log, result->command, err) && log &&
	    !counts)
		show_tail(log);
	if (ret)
		return ret;
	add_processes(backend, &valgrind, result, sums);
	for (size_t i = 0; i < result->metrics.len; i++) {
		result->metrics.at[i].running_ns = run.wall_ns;
		metric_add_run(&result->metrics.at[i], sums[i]);
	}
	return 0;
}

static int choose_metrics(struct backend *backend, struct cacheblame_error *err)
{
	struct simulated_events events;
	int ret = simulated_events_choose(&events, backend->request.events, TOOL, &model, err);

	for (size_t i = 0; i < events.len && !ret; i++)
		must_append(&backend->blank.metrics, { .event = events.at[i] });
	return ret;
}

int backend_open_simulator(struct backend *backend, struct cacheblame_error *err)
{
	struct bench *bench = backend->request.bench;
	struct cacheblame_error cause;
	char version[64];
	int ret = choose_metrics(backend, err);

	if (ret)
		return ret;
	ret = first_line_of((char *[]){ "valgrind", "--version", NULL },
			    &backend->request.setup->launch, version, sizeof(version), &cause);
	if (ret)
		return valgrind_fail_launch(err, cause);
	append(bench->setup, sizeof(bench->setup), ", simulated by %s", version);
	backend->nr_rounds = 1;
	backend->run = run_simulated;
	return 0;
}
