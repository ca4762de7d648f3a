// SPDX-License-Identifier: BSD-2-Clause
#include "app/messages.h"
#include "base/duration.h"
#include "cli/commands.h"
#include "cli/stat.h"
#include "cli/top_sudo.h"
#include "events/diagnose.h"
#include "output/counts/count_rows.h"
#include "tui/launcher/launcher.h"
#include "tui/live/live.h"
#include "tui/terminal.h"

struct top_settings {
	struct stat_settings stat; /* whose -I prints the batches */
	bool batch;
	bool launcher;
};

#define SETTINGS struct top_settings

static const struct option_spec displays[] = {
	{ .name = "interval",
	  .letter = 'I',
	  .argument = "TIME",
	  .help = "update this often (1s); a bare number is milliseconds",
	  SETS_MILLISECONDS(stat.interval_ns, LIVE_SHORTEST_INTERVAL_NS) },
	{ .name = "interval-count",
	  .alias = "iterations",
	  .letter = 'n',
	  .argument = "N",
	  .help = "stop after this many intervals",
	  SETS_NUMBER(stat.interval_count, 1, UNBOUNDED) },
	{ .name = "batch",
	  .alias = "stdio",
	  .letter = 'b',
	  .help = "print plain batches, as it does off a terminal",
	  SETS_FLAG(batch) },
	{ .name = "launcher",
	  .help = "open the launcher, without the live view",
	  SETS_FLAG(launcher) },
};

static int print_batches(struct stat_settings *settings, char **operands)
{
	struct measure_settings *measure = &settings->measure;

	measure->leave_a_counter = true;
	if (grouping_has_reload(measure->by) || measure->period || measure->blame)
		measure->mode = CACHEBLAME_MODE_OFF_CPU;
	return stat_command.run(settings, operands);
}

static int check_launcher(const struct top_settings *settings, char *const *command, bool draws,
			  struct cacheblame_error *err)
{
	const struct measure_settings *measure = &settings->stat.measure;

	if (!draws)
		return with_remedy(err, fail_usage(err, "the launcher needs a terminal"),
				   "in a script, use cacheblame record");
	if (command || measure_has_target(measure) || measure->events || measure->cpus ||
	    measure->duration_ns)
		return with_remedy(
			err, fail_usage(err, "the launcher asks for its own target and events"),
			"leave out the other options, or --launcher");
	return 0;
}

static int show(const struct top_settings *settings, char *const *command, int *status,
		struct cacheblame_error *err)
{
	const struct live_request request = {
		.settings = &settings->stat.measure,
		.command = command,
		.interval_ns = settings->stat.interval_ns,
		.intervals = settings->stat.interval_count,
		.sort = settings->stat.output.sort,
		.top = settings->stat.output.top,
	};
	int result = terminal_open(err);

	if (result)
		return result;
	if (settings->launcher)
		launcher_run(
			&(struct launcher_hints){ .hierarchy = settings->stat.measure.hierarchy,
						  .pod_logs = settings->stat.measure.pod_logs });
	else
		result = live_run(&request, status, err);
	terminal_close();
	return result;
}

static int run_top(void *parsed, char **operands)
{
	struct top_settings *settings = parsed;
	const struct output_settings *output = &settings->stat.output;
	bool draws = !settings->batch && output->format == FORMAT_TABLE && !output->path &&
		     terminal_usable();
	char *const *command = operands[0] ? operands : NULL;
	struct cacheblame_error err;
	int status = STATUS_DONE;

	if (settings->launcher && check_launcher(settings, command, draws, &err))
		return say_error(&err);
	if (settings->stat.measure.data && (!draws || settings->launcher)) {
		with_remedy(
			&err,
			fail_usage(
				&err,
				"--data applies to the rows that Enter samples in the live view"),
			"try: cacheblame record --data");
		return say_error(&err);
	}
	if (!draws)
		return print_batches(&settings->stat, operands);
	if (measure_check(&settings->stat.measure, command, &err))
		return say_error(&err);
	/* The launcher is still of use without privileges: it writes the command line. */
	if (diagnose_session_needs(&err) && offer_sudo(&err) && !settings->launcher)
		return STATUS_FAILED;
	return show(settings, command, &status, &err) ? say_error(&err) : status;
}

static const struct option_group display_options = OPTION_GROUP("Display", displays);

static const struct command_options options[] = {
	{ &display_options, 0 },
	OPTIONS_AT(target_options, stat.measure),
	OPTIONS_AT(event_options, stat.measure),
	OPTIONS_AT(timing_options, stat.measure),
	OPTIONS_AT(sampling_options, stat.measure),
	OPTIONS_AT(budget_options, stat.measure),
	OPTIONS_AT(data_options, stat.measure),
	OPTIONS_AT(grouping_options, stat.measure),
	OPTIONS_AT(table_options, stat.output),
	OPTIONS_AT(format_options, stat.output),
	OPTIONS_AT(output_path_options, stat.output),
	OPTIONS_AT(message_options, stat.measure),
	OPTIONS_AT(launch_options, stat.measure.launch),
	{},
};

static const struct top_settings defaults = {
	.stat = { .measure.max_overhead = 1, .interval_ns = NS_PER_S },
};

static const struct example examples[] = {
	{ "sudo cacheblame", "the whole machine; Enter on a row shows its functions and lines" },
	{ "sudo cacheblame top -G web.service --by thread", "the threads of one service" },
	{ "sudo cacheblame top --launcher", "set up a recording in a form" },
	{ "sudo cacheblame top -n 60 --format json -o minute.json", "a line for each second" },
	{},
};

const struct command top_command = {
	.name = "top",
	.summary = "watch who misses, live, and find out where",
	.operands = "[-- COMMAND [ARGS]]",
	.description =
		"Shows processes, threads, command names, cgroups and CPUs as they miss the cache. "
		"Enter samples a row, l opens the launcher, and ? lists the keys. Sampling keeps "
		"within 1% of the machine, unless --max-overhead says otherwise. Off a terminal, "
		"or with --format or -o, it prints a batch for each interval.",
	.options = options,
	.examples = examples,
	.settings_size = sizeof(struct top_settings),
	.defaults = &defaults,
	.max_operands = SIZE_MAX,
	.completion = COMPLETE_COMMAND,
	.run = run_top,
};
