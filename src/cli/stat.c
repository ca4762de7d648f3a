// SPDX-License-Identifier: BSD-2-Clause
#include "cli/stat.h"
#include "analysis/effect.h"

#include "app/messages.h"
#include "cli/commands.h"
#include "cli/foreground.h"
#include "output/counts/counts.h"

#define SETTINGS struct stat_settings

static int parse_separator(void *field, const char *text, struct cacheblame_error *err)
{
	struct output_settings *output = field;

	if (streq(text, "\\t"))
		text = "\t";
	if (text[1] || !strchr(",;:|\t ", text[0]))
		return with_remedy(err, fail_usage(err, "'%s' cannot separate fields", text),
				   "use a comma, a semicolon, a colon, a bar, a space or a tab");
	output->format = FORMAT_CSV;
	output->separator = text[0];
	return 0;
}

static const struct option_spec measuring[] = {
	{ .name = "interval",
	  .alias = "interval-print",
	  .letter = 'I',
	  .argument = "TIME",
	  .help = "report this often; a bare number is milliseconds",
	  SETS_MILLISECONDS(interval_ns, 10 * NS_PER_MS) },
	{ .name = "interval-count",
	  .argument = "N",
	  .help = "stop after this many intervals",
	  SETS_NUMBER(interval_count, 1, UNBOUNDED) },
	{ .name = "off-cpu",
	  .help = "also estimate the misses that waits cost, and name who caused them",
	  SETS_PRESET(measure.mode, CACHEBLAME_MODE_OFF_CPU) },
};

static const struct option_spec separators[] = {
	{ .name = "field-separator",
	  .letter = 'x',
	  .argument = "CHAR",
	  .help = "the same as --format csv, with this between the fields",
	  .offset = offsetof(SETTINGS, output),
	  .type = OPTION_CUSTOM,
	  .parse = parse_separator },
};

static int check_settings(const struct stat_settings *settings, struct cacheblame_error *err)
{
	const struct measure_settings *measure = &settings->measure;

	if (settings->interval_count && !settings->interval_ns)
		return fail_usage(err, "--interval-count needs -I");
	if (!measure->mode && (measure->period || measure->blame == CACHEBLAME_BLAME_ALWAYS))
		return with_remedy(err, fail_usage(err, "-c and --blame are for estimating reload"),
				   "add --off-cpu");
	return 0;
}

/* Reports what has happened since the last report. */
static int report(struct foreground *foreground, void *context, struct cacheblame_error *err)
{
	CLEANUP(cacheblame_snapshot_freep) struct cacheblame_snapshot *taken = NULL;
	struct destination *destination = context;
	const struct counts_request request = {
		.by = foreground->settings->by,
		.target = foreground->target,
		.interval = foreground->run.interval_ns,
	};
	struct output *out = &destination->out;
	const struct snapshot *snapshot;
	int result = cacheblame_session_snapshot(foreground->run.session, &taken, err);

	if (result)
		return result;
	snapshot = session_snapshot_model(taken);
	result = counts_write(out, snapshot, &request, err);
	destination_add_warnings(destination, &snapshot->warnings);
	if (!result)
		result = destination_flush(destination, err);
	if (!out->continued && request.interval &&
	    foreground->run.interval_ns < LEAST_EVIDENCE_NS && dict_len(&snapshot->contrasts))
		say("warning: an interval under 2 s gives no evidence, so every evictor is only possible; use -I 5s");
	out->continued = true;
	say_warnings(&snapshot->warnings, &foreground->said);
	return result;
}

static int run_stat(void *parsed, char **operands)
{
	struct stat_settings *settings = parsed;
	const struct output_settings *output = &settings->output;
	bool piped = output->format != FORMAT_TABLE && is_standard_output(output->path);
	CLEANUP(destination_close) struct destination destination = {};
	struct foreground foreground;
	struct cacheblame_error err;
	int result = foreground_init(&foreground, &settings->measure, operands, &err);

	if (!result)
		result = check_settings(settings, &err);
	if (!result)
		result = destination_open(&destination, output, &err);
	if (!result)
		result = foreground_open(&foreground, piped, &err);
	if (!result && output->sort)
		result = measure_check_sort(foreground.run.session, settings->measure.by,
					    output->sort, &err);
	if (result)
		return foreground_finish(&foreground, result, &err);

	if (settings->measure.mode && !grouping_has_reload(settings->measure.by))
		say("warning: reload is estimated for processes, so threads and CPUs show none");
	foreground.shows_progress = !settings->measure.quiet && !foreground.command;
	foreground.run.interval_ns = settings->interval_ns;
	foreground.run.interval_count = settings->interval_count;
	result = foreground_measure(&foreground, report, &destination, &err)
			 ?: destination_commit(&destination, &err);
	return foreground_finish(&foreground, result, &err);
}

static const struct option_group measuring_options = OPTION_GROUP("Measurement", measuring);
static const struct option_group separator_options = OPTION_GROUP("Output", separators);

static const struct command_options options[] = {
	OPTIONS_AT(target_options, measure),	    OPTIONS_AT(event_options, measure),
	OPTIONS_AT(timing_options, measure),	    { &measuring_options, 0 },
	OPTIONS_AT(sampling_options, measure),	    OPTIONS_AT(budget_options, measure),
	OPTIONS_AT(grouping_options, measure),	    OPTIONS_AT(table_options, output),
	OPTIONS_AT(format_options, output),	    { &separator_options, 0 },
	OPTIONS_AT(output_path_options, output),    OPTIONS_AT(message_options, measure),
	OPTIONS_AT(launch_options, measure.launch), {},
};

static const struct example examples[] = {
	{ "sudo cacheblame stat -d 5", "every process on the machine, for five seconds" },
	{ "sudo cacheblame stat -e l1d,tlb -- make -j8", "a command and all that it starts" },
	{ "sudo cacheblame stat --by cgroup -I 1s", "the cgroup tree, each second until Ctrl-C" },
	{ "sudo cacheblame stat --off-cpu -G web.service -d 10",
	  "who causes a service's misses, and who holds its CPU" },
	{ "sudo cacheblame stat -p 117 --by thread --format json -o counts.json",
	  "each thread of a process, for a script" },
	{},
};

const struct command stat_command = {
	.name = "stat",
	.summary = "count misses exactly, for each process, thread, cgroup or CPU",
	.operands = "[-- COMMAND [ARGS]]",
	.description =
		"Counts events exactly, and says whose they are. It measures COMMAND with its "
		"descendants, or the target that the options name, or else the whole machine. With "
		"both, COMMAND only sets how long to measure. Ctrl-C stops it, with a full report.",
	.options = options,
	.examples = examples,
	.settings_size = sizeof(struct stat_settings),
	.max_operands = SIZE_MAX,
	.completion = COMPLETE_COMMAND,
	.run = run_stat,
};
