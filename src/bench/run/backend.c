// SPDX-License-Identifier: BSD-2-Clause
#include "bench/run/backend.h"

/* It slows every fork and exec, and the first run is usually a warm-up. */
void backend_watch_first_run(struct backend *backend, const struct bench_result *result,
			     struct bench_run *run)
{
	if (backend->commands[backend_index_of(backend, result)] != NOT_RUN_YET)
		return;
	exec_watch_open(&run->watch, run->launch.pid);
	parallelism_watch(&run->parallelism, &run->watch);
}

static void warn_of_parallelism(const struct backend *backend, const char *command,
				const char *sign)
{
	const struct conditions *conditions = backend->request.conditions;
	struct warnings *warnings = &backend->request.bench->warnings;

	if (!sign || !conditions->pinned || cpu_list_count(&conditions->cpus) > 1)
		return;
	must_warn(
		warnings, "threads-pinned",
		"%.300s %s, but was pinned to one CPU; threads that take turns there share its caches, so time and misses are not those of a parallel run; %s",
		command, sign,
		backend->plan
			? "give it more with -C LIST or --no-pin"
			: "cachegrind runs one thread at a time anyway, so use --no-pin without --simulate");
}

static void warn_of_status(const struct backend *backend, const char *command, int first,
			   int status)
{
	struct warnings *warnings = &backend->request.bench->warnings;

	if (status != first)
		must_warn(
			warnings, "statuses-differ",
			"%.300s exited with status %d and then with %d, so its runs may not have done the same work",
			command, first, status);
	else if (status)
		must_warn(warnings, "command-failed",
			  "%.300s exited with status %d, and was measured all the same", command,
			  status);
}

void backend_review_run(struct backend *backend, const struct bench_result *result,
			const struct bench_run *run)
{
	const struct exec_watch *watch = &run->watch;
	size_t index = backend_index_of(backend, result);

	if (watch->open) {
		backend->commands[index] =
			watch->command_lost && !watch->missed_some ? PRIVILEGED : COUNTABLE;
		backend->statuses[index] = run->launch.status;
	}
	warn_of_parallelism(backend, result->command, run->parallelism.sign);
	warn_of_status(backend, result->command, backend->statuses[index], run->launch.status);
}
