/* SPDX-License-Identifier: BSD-2-Clause */
#pragma once

#include "app/command.h"
#include "app/destination.h"
#include "bench/run/runner.h"

/* Not "--", which many commands take themselves. */
#define COMMAND_SEPARATOR ":::"
#define NOT_GIVEN UINT64_MAX

struct bench_settings {
	struct bench_request request;
	struct text_list names;
	bool shell;
	const char *database;
	const char *label;
	const char *commit;
	const char *separator;
	uint64_t log_fd; /* 0 if not given */
	struct output_settings output;
};

/* Each fills a struct bench_settings. */
extern const struct option_group bench_run_options;
extern const struct option_group bench_noise_options;
extern const struct option_group bench_launch_options;
extern const struct option_group bench_storing_options;
extern const struct option_group bench_output_options;
