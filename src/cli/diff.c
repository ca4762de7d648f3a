// SPDX-License-Identifier: BSD-2-Clause
#include "output/diff/diff.h"

#include "app/brief_warnings.h"
#include "app/destination.h"
#include "app/messages.h"
#include "bench/diff.h"
#include "cli/commands.h"
#include "cli/report_filter.h"
#include "pprof/load.h"
#include "profile/library_names.h"
#include "profile/namesakes.h"

struct diff_settings {
	struct diff_request request;
	char *events;
	bool verbose;
	struct filter_settings filter;
	struct output_settings output;
};

#define SETTINGS struct diff_settings

static const struct option_spec comparing[] = {
	{ .name = "by",
	  .argument = "KEY",
	  .help = "what a row is, a function by default",
	  SETS_CHOICE(request.by, diff_by_names) },
	{ .name = "value",
	  .argument = "VALUE",
	  .help = "what to compare: a sampled event, misses (the default), accesses, samples, off-cpu, waits or reload",
	  SETS_TEXT(request.value) },
	{ .name = "event",
	  .letter = 'e',
	  .argument = "LIST",
	  .help = "of bench results, compare only these events; of profiles, the same as --value",
	  SETS_JOINED(events),
	  .completion = COMPLETE_EVENT },
	{ .name = "normalise",
	  .alias = "normalize",
	  .letter = 'n',
	  .help = "compare shares of each profile, for recordings of unlike length or load",
	  SETS_FLAG(request.normalise) },
	{ .name = "fail-over",
	  .argument = "PERCENT",
	  .help = "exit with 3 if the total grew by more than this, and than noise; with --normalise, if any row's share gained more points",
	  SETS_PERCENT(request.fail_over, UNBOUNDED) },
	{ .name = "verbose",
	  .letter = 'v',
	  .help = "say the profiles' warnings in full",
	  SETS_FLAG(verbose) },
};

static void outcome_free(struct diff_outcome *outcome)
{
	warnings_free(&outcome->warnings);
}

static bool has_profile_options(const struct diff_settings *settings)
{
	const struct profile_filter filter = filter_of(&settings->filter);
	const struct diff_request *request = &settings->request;

	return filter_picks_owners(&filter) || filter_picks_sites(&filter) || filter.no_inline ||
	       request->by || request->normalise;
}

/* Returns an enum bench_diff_outcome, or -errno. */
static int compare_results(const struct diff_settings *settings, char **paths,
			   const struct output *out, struct warnings *warnings,
			   struct cacheblame_error *err)
{
	const struct bench_diff_request request = {
		.old_path = paths[OLD],
		.new_path = paths[NEW],
		.events = settings->events ?: settings->request.value,
		.fail_over = settings->request.fail_over,
	};
	int ret = bench_diff(&request, out, warnings, err);

	if (ret >= 0 && ret != BENCH_DIFF_OTHER_FILES && has_profile_options(settings))
		must_warn(warnings, "options-ignored",
			  "--by, --normalise and the filters do not apply to bench results");
	return ret;
}

static int load_side(const struct diff_settings *settings, const char *path,
		     struct profile **profile, struct cacheblame_error *err)
{
	const struct profile_filter filter = filter_of(&settings->filter);
	struct cacheblame_error why;
	int ret = profiles_load(&path, 1, &filter, profile, &why);

	if (!ret)
		return 0;
	*err = why;
	/* What a filter says does not name the file. */
	if (!strstr(why.message, path))
		snprintf(err->message, sizeof(err->message), "%.150s: %.*s", path,
			 (int)sizeof(why.message) - 160, why.message);
	return ret;
}

static int compare_profiles(const struct diff_settings *settings, char **paths,
			    const struct output *out, struct diff_outcome *outcome,
			    struct cacheblame_error *err)
{
	CLEANUP(profile_freep) struct profile *old = NULL;
	CLEANUP(profile_freep) struct profile *new = NULL;
	struct diff_request request = settings->request;
	int ret = load_side(settings, paths[OLD], &old, err)
			  ?: load_side(settings, paths[NEW], &new, err);

	if (ret)
		return ret;
	must_succeed(namesakes_separate((struct profile *[]){ old, new }, SIDES));
	must_succeed(library_names_add((struct profile *[]){ old, new }, SIDES));
	request.profiles[OLD] = old;
	request.profiles[NEW] = new;
	request.paths[OLD] = paths[OLD];
	request.paths[NEW] = paths[NEW];
	request.value = request.value ?: settings->events;
	return diff_write(&request, out, outcome, err);
}

static int run_diff(void *parsed, char **paths)
{
	const struct diff_settings *settings = parsed;
	CLEANUP(destination_close) struct destination destination = {};
	CLEANUP(outcome_free) struct diff_outcome outcome = {};
	CLEANUP(warnings_free) struct warnings brief = {};
	const struct output *out = &destination.out;
	struct cacheblame_error err;
	int ret;

	if (destination_check(&settings->output, (const char *const *)paths, SIDES, &err) ||
	    destination_open(&destination, &settings->output, &err))
		return say_error(&err);
	ret = compare_results(settings, paths, out, &outcome.warnings, &err);
	if (ret < 0 || (ret == BENCH_DIFF_OTHER_FILES &&
			compare_profiles(settings, paths, out, &outcome, &err)))
		return say_error(&err);

	destination_add_warnings(&destination, &outcome.warnings);
	if (destination_commit(&destination, &err))
		return say_error(&err);
	warnings_abridge(&brief, &outcome.warnings,
			 (const char *const[]){ BOTH_PROFILES, paths[OLD], paths[NEW], NULL });
	say_warnings(settings->verbose ? &outcome.warnings : &brief, NULL);
	if (*outcome.over_limit)
		say("%s", outcome.over_limit);
	return *outcome.over_limit || ret == BENCH_DIFF_OVER_LIMIT ? STATUS_OVER_LIMIT
								   : STATUS_DONE;
}

static const struct option_group comparing_options = OPTION_GROUP("Comparison", comparing);

static const struct command_options options[] = {
	{ &comparing_options, 0 },
	OPTIONS_AT(filter_options, filter),
	OPTIONS_AT(table_options, output),
	OPTIONS_AT(diff_format_options, output),
	OPTIONS_AT(output_path_options, output),
	{},
};

static const struct example examples[] = {
	{ "cacheblame diff old.pb.gz new.pb.gz", "which functions miss more, and which less" },
	{ "cacheblame diff --by field old.pb.gz new.pb.gz", "what a change of a layout did" },
	{ "cacheblame diff --by cgroup --normalise monday.pb.gz friday.pb.gz",
	  "whose share of the misses grew" },
	{ "cacheblame diff --format html -o diff.html old.pb.gz new.pb.gz",
	  "a differential flame graph" },
	{ "cacheblame diff --fail-over 5 main.json branch.json", "a gate on two bench results" },
	{},
};

const struct command diff_command = {
	.name = "diff",
	.summary = "compare two profiles, or two bench results",
	.operands = "OLD NEW",
	.description =
		"Compares two profiles of the same events, and marks the changes that sampling "
		"alone explains. Two results of `cacheblame bench --format json` are compared "
		"event by event.",
	.options = options,
	.examples = examples,
	.settings_size = sizeof(struct diff_settings),
	.defaults = &(const struct diff_settings){ .request.fail_over = -1 },
	.min_operands = SIDES,
	.max_operands = SIDES,
	.completion = COMPLETE_FILE,
	.run = run_diff,
};
