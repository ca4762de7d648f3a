// SPDX-License-Identifier: BSD-2-Clause
#include "output/report/report.h"

#include "app/caller.h"
#include "app/destination.h"
#include "app/messages.h"
#include "cli/commands.h"
#include "cli/report_filter.h"
#include "output/html/html.h"
#include "pprof/load.h"
#include "pprof/pprof.h"

struct report_settings {
	struct report_request request;
	struct filter_settings filter;
	struct output_settings output;
	struct text_list inputs;
	bool with_source;
};

struct inputs {
	ARRAY(const char *) list;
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

static int collect_paths(struct inputs *files, const struct text_list *inputs, char **operands,
			 struct cacheblame_error *err)
{
	array_for_each(input, &inputs->list)
		must_append(&files->list, *input);
	for (; *operands; operands++)
		must_append(&files->list, *operands);
	if (files->list.len)
		return 0;
	if (access(DEFAULT_PROFILE, F_OK) && errno == ENOENT)
		return with_remedy(
			err,
			fail(err, -ENOENT, "there is no %s in this directory", DEFAULT_PROFILE),
			"try: cacheblame report FILE, or make one with sudo cacheblame record");
	must_append(&files->list, DEFAULT_PROFILE);
	return 0;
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

static int write_report(const struct report_settings *settings, struct profile *profile,
			struct destination *destination, struct cacheblame_error *err)
{
	CLEANUP(warnings_free) struct warnings notes = {};
	const struct output *out = &destination->out;
	struct report_request request = settings->request;
	int ret;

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
	say_warnings(&profile->snapshot->warnings, NULL);
	say_warnings(&notes, NULL);
	return ret;
}

static int run_report(void *parsed, char **operands)
{
	const struct report_settings *settings = parsed;
	const struct profile_filter filter = filter_of(&settings->filter);
	CLEANUP(destination_close) struct destination destination = {};
	CLEANUP(profile_freep) struct profile *profile = NULL;
	CLEANUP(array_free) struct inputs files = {};
	struct cacheblame_error err;

	if (report_check(&settings->request, settings->output.format, &err) ||
	    collect_paths(&files, &settings->inputs, operands, &err) ||
	    destination_check(&settings->output, files.list.at, files.list.len, &err) ||
	    destination_open(&destination, &settings->output, &err) ||
	    profiles_load(files.list.at, files.list.len, &filter, &profile, &err) ||
	    write_report(settings, profile, &destination, &err))
		return say_error(&err);
	return STATUS_DONE;
}

static const struct option_group viewing_options = OPTION_GROUP("View", viewing);

static const struct command_options options[] = {
	{ &viewing_options, 0 },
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
	{},
};

const struct command report_command = {
	.name = "report",
	.summary = "show a profile: functions, lines, stacks, waits and who evicted whom",
	.operands = "[FILE...]",
	.description = "Shows a profile that `cacheblame record` wrote, " DEFAULT_PROFILE
		       " by default. It needs no privileges, and nothing from the machine that was "
		       "recorded. Several profiles of the same events are added up.",
	.options = options,
	.examples = examples,
	.settings_size = sizeof(struct report_settings),
	.max_operands = SIZE_MAX,
	.completion = COMPLETE_FILE,
	.run = run_report,
};
