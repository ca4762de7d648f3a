// SPDX-License-Identifier: BSD-2-Clause
#include "output/report/report.h"

#include "app/brief_warnings.h"
#include "app/caller.h"
#include "app/destination.h"
#include "app/messages.h"
#include "cli/commands.h"
#include "cli/report_filter.h"
#include "collect/health.h"
#include "output/advice.h"
#include "output/html/html.h"
#include "pprof/pprof.h"
#include "pprof/range.h"

struct report_settings {
	struct report_request request;
	struct filter_settings filter;
	struct output_settings output;
	struct text_list inputs;
	bool with_source;
	const char *since;
	const char *until;
};

struct inputs {
	struct profile_files files;
	ARRAY(const char *) paths; /* of those */
	bool by_time;		   /* there is a range, or a folder */
	struct time_range range;
};

#define SETTINGS struct report_settings

static const char *const groupings[] = {
	[CACHEBLAME_BY_PROCESS] = "process",
	[CACHEBLAME_BY_COMM] = "comm",
	[CACHEBLAME_BY_CGROUP] = "cgroup",
};

static const struct option_spec viewing[] = {
	{ .name = "view",
	  .argument = "VIEW",
	  .help = "what to show, the summary by default",
	  SETS_CHOICE(request.view, view_names) },
	{ .name = "verbose",
	  .letter = 'v',
	  .help = "the summary with every finding, column and detail of sampling, and warnings in full",
	  SETS_FLAG(request.verbose) },
	{ .name = "value",
	  .argument = "VALUE",
	  .help = "what weighs a stack: a sampled event, misses (the default), accesses, samples, off-cpu, waits or reload",
	  SETS_TEXT(request.value) },
	{ .name = "by",
	  .argument = "KEY",
	  .help = "the rows of a view that can group them, such as evictors",
	  SETS_CHOICE(request.by, groupings) },
	{ .name = "source-dir",
	  .argument = "DIR",
	  .help = "look for source files there first, if they have moved since the build",
	  SETS_TEXT(request.sources.directory),
	  .completion = COMPLETE_FILE },
	{ .name = "with-source",
	  .help = "put the text of source files into the HTML page",
	  SETS_FLAG(with_source) },
	{ .name = "input",
	  .letter = 'i',
	  .argument = "FILE",
	  .help = "the same as naming FILE",
	  SETS_TEXTS(inputs),
	  .completion = COMPLETE_FILE },
};

static const struct option_spec ranges[] = {
	{ .name = "since",
	  .argument = "TIME",
	  .help = "only profiles from then on: 03:00, 'yesterday 03:00', '2026-03-01 03:00', RFC 3339 or '2h ago'; local time unless it has a zone",
	  SETS_TEXT(since) },
	{ .name = "until",
	  .argument = "TIME",
	  .help = "only profiles up to then",
	  SETS_TEXT(until) },
};

static void inputs_free(struct inputs *inputs)
{
	profile_files_free(&inputs->files);
	array_free(&inputs->paths);
}

static int add_default(struct inputs *inputs, struct cacheblame_error *err)
{
	if (access(DEFAULT_PROFILE, F_OK) == 0 || errno != ENOENT)
		return profile_files_add(&inputs->files, DEFAULT_PROFILE, err);
	return with_remedy(
		err, fail(err, -ENOENT, "there is no %s in this directory", DEFAULT_PROFILE), "%s",
		inputs->by_time
			? "name the folder of profiles, such as the --profile-dir of serve"
			: "try: cacheblame report FILE, or make one with sudo cacheblame record");
}

static int collect_inputs(struct inputs *inputs, const struct report_settings *settings,
			  char **operands, struct cacheblame_error *err)
{
	int ret = time_range_parse(settings->since, settings->until, clock_ns(CLOCK_REALTIME),
				   &inputs->range, err);

	inputs->by_time = settings->since || settings->until;
	array_for_each(input, &settings->inputs.list)
		ret = ret ?: profile_files_add(&inputs->files, *input, err);
	for (; *operands; operands++)
		ret = ret ?: profile_files_add(&inputs->files, *operands, err);
	if (!ret && !inputs->files.list.len)
		ret = add_default(inputs, err);
	array_for_each(file, &inputs->files.list) {
		must_append(&inputs->paths, file->path);
		inputs->by_time |= file->in_folder;
	}
	return ret;
}

static int load(const struct inputs *inputs, const struct profile_filter *filter,
		struct profile **profile, struct cacheblame_error *err)
{
	return inputs->by_time
		       ? profiles_load_range(&inputs->files, inputs->range, filter, profile, err)
		       : profiles_load(inputs->paths.at, inputs->paths.len, filter, profile, err);
}

/* The file has no place for these two facts, so they go with it as a warning. */
static int write_pprof(struct profile *profile, FILE *file, struct cacheblame_error *err)
{
	struct warnings *warnings = &profile->snapshot->warnings;
	CLEANUP(freep) void *bytes = NULL;
	size_t size;
	int ret;

	if (profile->has_focus)
		return with_remedy(
			err,
			fail_usage(err,
				   "--function, --tid and --thread do not apply to a pprof file"),
			"try: go tool pprof -focus=REGEX, or -tagfocus=thread=NAME");
	if (profile->filtered)
		must_warn(warnings, "exported-part",
			  "this profile holds only the processes that passed a filter");
	if (profile->nr_merged)
		must_warn(
			warnings, "exported-sum",
			"this profile is the sum of %zu, so its times and rates are not those of one recording, and its disassembly may be wrong",
			profile->nr_merged);
	ret = pprof_encode_as(profile, NAMES_PORTABLE, &bytes, &size, err);
	if (!ret)
		fwrite(bytes, 1, size, file);
	return ret;
}

/* Leaves out those that the report itself has just put on the same screen. */
static void say_briefly(const struct snapshot *snapshot, enum view view, const struct output *out)
{
	CLEANUP(warnings_free) struct warnings shown = {}, rest = {}, brief = {};

	if (out->format == FORMAT_TABLE && out->width) {
		for (enum loss loss = 0; loss < LOSS_KINDS; loss++)
			must_succeed(snapshot->lost[loss] ? health_warn_of_loss(&shown, loss) : 0);
		if (view == VIEW_SUMMARY)
			must_warn(&shown, "no-pmu", "%s", stand_in_notice(snapshot) ?: "");
	}
	array_for_each(warning, &snapshot->warnings.list) {
		if (!warnings_have(&shown, warning->code))
			must_warn(&rest, warning->code, "%s", warning->message);
	}
	warnings_abridge(&brief, &rest, (const char *const[]){ NULL });
	say_warnings(&brief, NULL);
}

/* For next steps to name, unless they would read it anyway, or could not. */
static const char *only_path(const struct inputs *inputs)
{
	const char *path = inputs->paths.len == 1 && !inputs->by_time ? inputs->paths.at[0] : "-";

	return streq(path, "-") || streq(path, DEFAULT_PROFILE) ? NULL : path;
}

static int write_report(const struct report_settings *settings, const struct inputs *inputs,
			struct profile *profile, struct destination *destination,
			struct cacheblame_error *err)
{
	CLEANUP(warnings_free) struct warnings notes = {};
	const struct output *out = &destination->out;
	struct report_request request = settings->request;
	int ret;

	request.path = only_path(inputs);
	/* A page is made to be passed on. */
	if (out->format != FORMAT_HTML || settings->with_source)
		request.sources.open = caller_open;
	if (out->format == FORMAT_HTML)
		ret = html_report(profile, &request, out->file, err);
	else if (out->format == FORMAT_PPROF)
		ret = write_pprof(profile, out->file, err);
	else
		ret = report_write(profile, &request, out, &notes, err);
	if (ret)
		return ret;
	destination_add_warnings(destination, &profile->snapshot->warnings);
	ret = destination_commit(destination, err);
	if (profile->range.until_ns && out->format != FORMAT_TABLE && out->format != FORMAT_JSON)
		say("%s", report_range(profile, (char[RANGE_TEXT_SIZE]){ 0 }));
	if (request.verbose)
		say_warnings(&profile->snapshot->warnings, NULL);
	else
		say_briefly(profile->snapshot, request.view, out);
	say_warnings(&notes, NULL);
	return ret;
}

static int run_report(void *parsed, char **operands)
{
	const struct report_settings *settings = parsed;
	const struct profile_filter filter = filter_of(&settings->filter);
	CLEANUP(destination_close) struct destination destination = {};
	CLEANUP(profile_freep) struct profile *profile = NULL;
	CLEANUP(inputs_free) struct inputs inputs = {};
	struct cacheblame_error err;

	if (report_check(&settings->request, settings->output.format, &err) ||
	    collect_inputs(&inputs, settings, operands, &err) ||
	    destination_check(&settings->output, inputs.paths.at, inputs.paths.len, &err) ||
	    destination_open(&destination, &settings->output, &err) ||
	    load(&inputs, &filter, &profile, &err) ||
	    write_report(settings, &inputs, profile, &destination, &err))
		return say_error(&err);
	return STATUS_DONE;
}

static const struct option_group viewing_options = OPTION_GROUP("View", viewing);
static const struct option_group range_options = OPTION_GROUP("Filters", ranges);

static const struct command_options options[] = {
	{ &viewing_options, 0 },
	{ &range_options, 0 },
	OPTIONS_AT(filter_options, filter),
	OPTIONS_AT(table_options, output),
	OPTIONS_AT(report_format_options, output),
	OPTIONS_AT(output_path_options, output),
	{},
};

static const struct example examples[] = {
	{ "cacheblame report", "the summary of the last recording" },
	{ "cacheblame report --format html -o report.html",
	  "one page with flame graphs and every view" },
	{ "cacheblame report --view functions --sort total", "functions, with all that they call" },
	{ "cacheblame report --view calls --function lookup",
	  "who calls a function, and whom it calls" },
	{ "cacheblame report --view fields", "which members of which types miss" },
	{ "cacheblame report --view off-cpu --sort reload", "the waits that cost the most misses" },
	{ "cacheblame report --view evictors --by cgroup", "which neighbour is to blame" },
	{ "cacheblame report --format folded --value reload -o reload.folded",
	  "stacks for a flame graph" },
	{ "cacheblame report --format pprof -o portable.pb.gz",
	  "a copy whose sample types suit Parca and Pyroscope" },
	{ "cacheblame report --view lines -G web.service fleet/*.pb.gz",
	  "one service's lines, over many machines" },
	{ "cacheblame report --since 03:00 --until 03:15 -G shop/web-0 --format html -o web.html /var/lib/cacheblame",
	  "that pod's flame graph of last night, from the profiles that serve kept" },
	{},
};

const struct command report_command = {
	.name = "report",
	.summary = "show a profile: functions, lines, stacks, waits and who evicted whom",
	.operands = "[FILE|DIR...]",
	.description =
		"Shows a profile that `cacheblame record` wrote, " DEFAULT_PROFILE
		" by default. It needs no privileges, and nothing from the machine that was "
		"recorded. Several profiles of the same events are added up, and a folder stands for those in it.",
	.options = options,
	.examples = examples,
	.settings_size = sizeof(struct report_settings),
	.max_operands = SIZE_MAX,
	.completion = COMPLETE_FILE,
	.run = run_report,
};
