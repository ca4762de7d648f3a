// SPDX-License-Identifier: BSD-2-Clause
#include "app/destination.h"
#include "app/messages.h"
#include "bench/history/write.h"
#include "cli/bench.h"
#include "cli/commands.h"

struct history_settings {
	const char *database;
	struct history_request request;
	struct output_settings output;
};

#define SETTINGS struct history_settings

static const struct option_spec choosing[] = {
	{ .name = "db",
	  .argument = "FILE",
	  .help = "the database (" DEFAULT_DATABASE ")",
	  SETS_TEXT(database),
	  .completion = COMPLETE_FILE },
	{ .name = "name",
	  .argument = "TEXT",
	  .help = "only the benchmarks whose names contain this",
	  SETS_TEXT(request.name) },
	{ .name = "event",
	  .letter = 'e',
	  .argument = "LIST",
	  .help = "only these events",
	  SETS_JOINED(request.events),
	  .completion = COMPLETE_EVENT },
	{ .name = "across-cpus",
	  .help = "compare results from different models of CPU",
	  SETS_FLAG(request.across_cpus) },
	{ .name = "fail-over",
	  .argument = "PERCENT",
	  .help = "exit with 3 if a latest result rose by more than this, and than its noise; "
		  "time and switches count only if -e names them",
	  SETS_PERCENT(request.fail_over, 1000000) },
};

static const struct option_spec showing[] = {
	{ .name = "top",
	  .argument = "N",
	  .help = "show the last N results of each benchmark in a table (20)",
	  SETS_NUMBER(output.top, 1, UNBOUNDED) },
};

static int load(const char *path, struct benches *benches, struct cacheblame_error *err)
{
	int ret = database_load(path, benches, err);

	if (!ret && !benches->list.len)
		ret = fail(err, -ENOENT, "%s holds no results", path);
	if (ret == -ENOENT)
		error_set_remedy(err, "store one with: cacheblame bench --db %s -- CMD", path);
	return ret;
}

/* A name that is mistyped must not let a check pass. */
static int require_trends(const struct history_settings *settings,
			  const struct bench_history *history, struct cacheblame_error *err)
{
	array_for_each(track, &history->tracks) {
		if (track->trends.len)
			return 0;
	}
	return with_remedy(
		err,
		fail(err, -ENOENT, "%s has no %s '%s'", settings->database,
		     history->tracks.len ? "measured event among" : "benchmark named like",
		     (history->tracks.len ? settings->request.events : settings->request.name)
			     ?: ""),
		"try it without --name and -e");
}

static int show(const struct history_settings *settings, const struct benches *benches,
		struct bench_history *history, struct destination *destination,
		struct cacheblame_error *err)
{
	int ret;

	history_make(benches, &settings->request, history);
	ret = require_trends(settings, history, err);
	if (ret)
		return ret;
	must_succeed(history_write(history, &destination->out));
	destination_add_warnings(destination, &history->warnings);
	ret = destination_commit(destination, err);
	array_for_each(warning, &history->warnings.list)
		say("%s%s",
		    streq(warning->code, "over-limit") ? "" : "warning: ", warning->message);
	return ret;
}

static int run_history(void *parsed, char **operands UNUSED)
{
	const struct history_settings *settings = parsed;
	CLEANUP(destination_close) struct destination destination = {};
	CLEANUP(benches_free) struct benches benches = {};
	CLEANUP(history_free) struct bench_history history = {};
	struct cacheblame_error err;

	if (spare_database(settings->database, settings->output.path, &err) ||
	    destination_check(&settings->output, NULL, 0, &err) ||
	    load(settings->database, &benches, &err) ||
	    destination_open(&destination, &settings->output, &err) ||
	    show(settings, &benches, &history, &destination, &err))
		return say_error(&err);
	return history.gate.limit.over ? STATUS_OVER_LIMIT : STATUS_DONE;
}

static const struct option_group choosing_options = OPTION_GROUP("Results", choosing);
static const struct option_group showing_options = OPTION_GROUP("Output", showing);

static const struct command_options options[] = {
	{ &choosing_options, 0 },
	{ &showing_options, 0 },
	OPTIONS_AT(chart_format_options, output),
	OPTIONS_AT(output_path_options, output),
	{},
};

static const struct example examples[] = {
	{ "cacheblame history --db bench.db", "each benchmark's trend, and what changed where" },
	{ "cacheblame history --db bench.db --fail-over 2", "fail a CI job on a rise of over 2%" },
	{ "cacheblame history --db bench.db --format html -o history.html", "charts" },
	{},
};

const struct command history_command = {
	.name = "history",
	.summary = "show the trends of what bench stored, and the changes that stand out",
	.description = "Shows the results that `cacheblame bench --db` stored, oldest first. A "
		       "change is significant when it stands out from that benchmark's own past "
		       "changes. It needs no privileges.",
	.options = options,
	.examples = examples,
	.settings_size = sizeof(struct history_settings),
	.defaults = &(const struct history_settings){ .database = DEFAULT_DATABASE,
						      .request.fail_over = -1 },
	.run = run_history,
};
