// SPDX-License-Identifier: BSD-2-Clause
#include "cli/bench_options.h"

#include "bench/statistics.h"

#define FIELD(name) .offset = offsetof(struct bench_settings, name)

static const struct option_spec running[] = {
	{ .name = "event",
	  .letter = 'e',
	  .argument = "LIST",
	  .help = "count these events and presets; peak memory and wall time are always measured",
	  FIELD(request.events),
	  .type = OPTION_JOINED,
	  .completion = COMPLETE_EVENT },
	{ .name = "runs",
	  .alias = "repeat",
	  .letter = 'r',
	  .argument = "N",
	  .help = "values to take of each event (10, or 2 with --simulate)",
	  FIELD(request.runs),
	  .type = OPTION_NUMBER,
	  .min = 1,
	  .max = RUN_LIMIT },
	{ .name = "warmup",
	  .letter = 'w',
	  .argument = "N",
	  .help = "runs to throw away first (1, or 0 with --simulate)",
	  FIELD(request.warmups),
	  .type = OPTION_NUMBER,
	  .max = RUN_LIMIT },
	{ .name = "simulate",
	  .help = "take the counts from valgrind's cachegrind, which needs no PMU",
	  FIELD(request.simulate),
	  .type = OPTION_FLAG },
	{ .name = "seed",
	  .argument = "N",
	  .help = "fix the order in which several commands take their turns",
	  FIELD(request.seed),
	  .type = OPTION_NUMBER,
	  .max = UINT32_MAX },
};

static const struct option_spec steadying[] = {
	{ .name = "cpu",
	  .letter = 'C',
	  .argument = "LIST",
	  .help = "pin the command to these CPUs, not to one fast one",
	  FIELD(request.conditions.cpus),
	  .type = OPTION_TEXT },
	{ .name = "no-pin",
	  .help = "let it run on any CPU",
	  FIELD(request.conditions.no_pin),
	  .type = OPTION_FLAG },
	{ .name = "aslr",
	  .help = "leave its addresses random",
	  FIELD(request.conditions.aslr),
	  .type = OPTION_FLAG },
	{ .name = "no-pad",
	  .help = "leave its environment at the size that it has",
	  FIELD(request.conditions.no_pad),
	  .type = OPTION_FLAG },
};

static const struct option_spec launching[] = {
	{ .name = "shell",
	  .help = "take each operand as one command line, for sh",
	  FIELD(shell),
	  .type = OPTION_FLAG },
	{ .name = "input",
	  .argument = "FILE",
	  .help = "give each run this file as its standard input, not an empty one",
	  FIELD(request.setup.input),
	  .type = OPTION_TEXT,
	  .completion = COMPLETE_FILE },
	{ .name = "prepare",
	  .alias = "pre",
	  .argument = "LINE",
	  .help = "run this with sh before each run, unmeasured",
	  FIELD(request.prepare),
	  .type = OPTION_TEXT },
	{ .name = "show-output",
	  .help = "show what it prints, on standard error",
	  FIELD(request.setup.show_output),
	  .type = OPTION_FLAG },
};

static const struct option_spec storing[] = {
	{ .name = "db",
	  .argument = "FILE",
	  .help = "add every run to this SQLite database, which is made if need be",
	  FIELD(database),
	  .type = OPTION_TEXT,
	  .completion = COMPLETE_FILE },
	{ .name = "label",
	  .argument = "TEXT",
	  .help = "a note on this result, such as a branch or a version",
	  FIELD(label),
	  .type = OPTION_TEXT },
	{ .name = "name",
	  .argument = "NAME",
	  .help = "the benchmark's name in place of its command line; once for each command",
	  FIELD(names),
	  .type = OPTION_TEXTS },
	{ .name = "commit",
	  .argument = "ID",
	  .help = "the commit to record, in place of git's answer",
	  FIELD(commit),
	  .type = OPTION_TEXT },
};

static const struct option_spec writing[] = {
	{ .name = "field-separator",
	  .letter = 'x',
	  .argument = "SEP",
	  .help = "write the medians as perf stat -x writes its counts",
	  FIELD(separator),
	  .type = OPTION_TEXT },
	{ .name = "quiet",
	  .letter = 'q',
	  .help = "show no progress",
	  FIELD(request.quiet),
	  .type = OPTION_FLAG },
};

const struct option_group bench_run_options = OPTION_GROUP("Runs", running);
const struct option_group bench_noise_options = OPTION_GROUP("Noise", steadying);
const struct option_group bench_launch_options = OPTION_GROUP("Launched command", launching);
const struct option_group bench_storing_options = OPTION_GROUP("History", storing);
const struct option_group bench_output_options = OPTION_GROUP("Output", writing);
