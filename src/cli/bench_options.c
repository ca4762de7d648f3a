// SPDX-License-Identifier: BSD-2-Clause
#include "cli/bench_options.h"

#include "bench/statistics.h"

#define SETTINGS struct bench_settings

static const struct option_spec running[] = {
	{ .name = "event",
	  .letter = 'e',
	  .argument = "LIST",
	  .help = "count these events and presets; peak memory and wall time are always measured",
	  SETS_JOINED(request.events),
	  .completion = COMPLETE_EVENT },
	{ .name = "runs",
	  .alias = "repeat",
	  .letter = 'r',
	  .argument = "N",
	  .help = "values to take of each event (10, or 2 with --simulate)",
	  SETS_NUMBER(request.runs, 1, RUN_LIMIT) },
	{ .name = "warmup",
	  .letter = 'w',
	  .argument = "N",
	  .help = "runs to throw away first (1, or 0 with --simulate)",
	  SETS_NUMBER(request.warmups, 0, RUN_LIMIT) },
	{ .name = "simulate",
	  .help = "take the counts from valgrind's cachegrind, which needs no PMU",
	  SETS_FLAG(request.simulate) },
	{ .name = "seed",
	  .argument = "N",
	  .help = "fix the order in which several commands take their turns",
	  SETS_NUMBER(request.seed, 0, UINT32_MAX) },
};

static const struct option_spec steadying[] = {
	{ .name = "cpu",
	  .letter = 'C',
	  .argument = "LIST",
	  .help = "pin the command to these CPUs, not to one fast one",
	  SETS_TEXT(request.conditions.cpus) },
	{ .name = "no-pin", .help = "let it run on any CPU", SETS_FLAG(request.conditions.no_pin) },
	{ .name = "aslr",
	  .help = "leave its addresses random",
	  SETS_FLAG(request.conditions.aslr) },
	{ .name = "no-pad",
	  .help = "leave its environment at the size that it has",
	  SETS_FLAG(request.conditions.no_pad) },
};

static const struct option_spec launching[] = {
	{ .name = "shell",
	  .help = "take each operand as one command line, for sh",
	  SETS_FLAG(shell) },
	{ .name = "input",
	  .argument = "FILE",
	  .help = "give each run this file as its standard input, not an empty one",
	  SETS_TEXT(request.setup.input),
	  .completion = COMPLETE_FILE },
	{ .name = "prepare",
	  .alias = "pre",
	  .argument = "LINE",
	  .help = "run this with sh before each run, unmeasured",
	  SETS_TEXT(request.prepare) },
	{ .name = "ignore-failure",
	  .help = "measure it whatever its exit status",
	  SETS_FLAG(request.setup.ignore_failure) },
	{ .name = "show-output",
	  .help = "show what it prints, on standard error",
	  SETS_FLAG(request.setup.show_output) },
};

static const struct option_spec storing[] = {
	{ .name = "db",
	  .argument = "FILE",
	  .help = "add every run to this SQLite database, which is made if need be",
	  SETS_TEXT(database),
	  .completion = COMPLETE_FILE },
	{ .name = "label",
	  .argument = "TEXT",
	  .help = "a note on this result, such as a branch or a version",
	  SETS_TEXT(label) },
	{ .name = "name",
	  .argument = "NAME",
	  .help = "the benchmark's name in place of its command line; once for each command",
	  SETS_TEXTS(names) },
	{ .name = "commit",
	  .argument = "ID",
	  .help = "the commit to record, in place of git's answer",
	  SETS_TEXT(commit) },
};

static const struct option_spec writing[] = {
	{ .name = "field-separator",
	  .letter = 'x',
	  .argument = "SEP",
	  .help = "write the medians as perf stat -x writes its counts",
	  SETS_TEXT(separator) },
	{ .name = "log-fd",
	  .argument = "FD",
	  .help = "write the result to this open descriptor, as perf stat does",
	  SETS_NUMBER(log_fd, 1, INT_MAX) },
	{ .name = "quiet", .letter = 'q', .help = "show no progress", SETS_FLAG(request.quiet) },
};

const struct option_group bench_run_options = OPTION_GROUP("Runs", running);
const struct option_group bench_noise_options = OPTION_GROUP("Noise", steadying);
const struct option_group bench_launch_options = OPTION_GROUP("Launched command", launching);
const struct option_group bench_storing_options = OPTION_GROUP("History", storing);
const struct option_group bench_output_options = OPTION_GROUP("Output", writing);
