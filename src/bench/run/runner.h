/* SPDX-License-Identifier: BSD-2-Clause */
/* Runs commands over and over, in turns, and gathers their figures. */
#pragma once

#include "bench/results.h"
#include "bench/run/conditions.h"
#include "bench/run/run.h"

struct bench_command {
	char *const *argv;
	const char *name; /* NULL for the command line */
};

struct bench_request {
	struct condition_settings conditions;
	struct run_setup setup;
	char *events;	     /* NULL for the default */
	const char *prepare; /* for the shell, before each run; or NULL */
	uint64_t runs;
	uint64_t warmups;
	uint64_t seed; /* of the order in which the commands take their turns */
	bool simulate;
	bool quiet;
};

/*
 * Fills `bench`, apart from its label and its commit. Says each warning once, as soon
 * as it is known. Free `bench` whether or not this fails.
 */
int bench_run(const struct bench_request *request, const struct bench_command *commands,
	      size_t nr_commands, struct bench *bench, struct cacheblame_error *err);
