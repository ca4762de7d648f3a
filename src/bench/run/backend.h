/* SPDX-License-Identifier: BSD-2-Clause */
/* A way to get figures out of a command: the kernel's counters, or a simulator. */
#pragma once

#include "bench/results.h"
#include "bench/run/conditions.h"
#include "bench/run/run.h"

struct backend_request {
	const char *events; /* NULL for the default */
	const struct machine *machine;
	const struct conditions *conditions;
	const struct run_setup *setup;
	struct bench *bench; /* takes the warnings, and a note on the setup */
};

/* What the first run of a command showed. */
enum countability {
	NOT_RUN_YET,
	COUNTABLE,
	PRIVILEGED,
};

struct backend {
	struct backend_request request;
	struct bench_result blank; /* the metrics, with no runs yet */
	int nr_rounds;		   /* runs of the command that give one value of every metric */
	/*
	 * Runs the command once and adds the values of `round` to `result`, which began as a copy
	 * of `blank`. Returns -EAGAIN if the run was disturbed and is worth repeating, but never on
	 * the `last_try`.
	 */
	int (*run)(struct backend *backend, char *const *argv, int round, bool last_try,
		   struct bench_result *result, struct cacheblame_error *err);
	struct event_plan *plan;		   /* for the kernel's counters */
	enum countability commands[COMMAND_LIMIT]; /* in the order of the results */
	int statuses[COMMAND_LIMIT];		   /* of each one's first run */
};

static inline size_t backend_index_of(const struct backend *backend,
				      const struct bench_result *result)
{
	return result - backend->request.bench->results.at;
}

/* Call it between bench_run_hold() and the run. */
void backend_watch_first_run(struct backend *backend, const struct bench_result *result,
			     struct bench_run *run);
/* Notes and warns of what a finished run showed beside its figures. */
void backend_review_run(struct backend *backend, const struct bench_result *result,
			const struct bench_run *run);

/* Close the backend whether or not these fail. */
int backend_open_counters(struct backend *backend, struct cacheblame_error *err);
int backend_open_simulator(struct backend *backend, struct cacheblame_error *err);
