// SPDX-License-Identifier: BSD-2-Clause
#include "simulate/simulation.h"

#include <inttypes.h>

#include "simulate/stacks.h"

#define USUAL_DEPTH 32
#define MAIN_EVENT "cache-misses"

#define SETTINGS struct simulation_settings
#define SETS_SIZE(member) \
	FIELD_OF(OPTION_CUSTOM, uint64_t *, member), .argument = "SIZE", .parse = cache_size_parse

static const struct option_spec options[] = {
	{ .name = "simulate",
	  .help = "run the command on Valgrind's model of a cache; needs no PMU and no root",
	  SETS_FLAG(enabled) },
	{ .name = "l1-size",
	  .help = "the size of each simulated first level (32K)",
	  SETS_SIZE(model.first_level) },
	{ .name = "llc-size",
	  .help = "the size of the simulated last level (8M)",
	  SETS_SIZE(model.last_level) },
	{ .name = "line-size", .help = "the size of a simulated line (64)", SETS_SIZE(model.line) },
	{ .name = "no-prefetch",
	  .help = "simulate no prefetcher, so that a scan misses on every line",
	  SETS_FLAG(model.no_prefetch) },
	{ .name = "max-depth",
	  .argument = "N",
	  .help = "keep this many frames of a simulated stack (32)",
	  SETS_NUMBER(max_depth, 1, SIMULATED_DEPTH_LIMIT) },
};

const struct option_group simulation_options = OPTION_GROUP("Simulation", options);

int simulation_check(const struct simulation_settings *settings, struct cacheblame_error *err)
{
	const struct cache_model *model = &settings->model;

	if (settings->enabled || !(model->first_level || model->last_level || model->line ||
				   model->no_prefetch || settings->max_depth))
		return 0;
	return fail_usage(
		err,
		"--l1-size, --llc-size, --line-size, --no-prefetch and --max-depth need --simulate");
}

static void fill_defaults(struct simulation_settings *settings)
{
	static const struct cache_model usual = { USUAL_CACHES };
	struct cache_model *model = &settings->model;

	model->first_level = model->first_level ?: usual.first_level;
	model->last_level = model->last_level ?: usual.last_level;
	model->line = model->line ?: usual.line;
	settings->max_depth = settings->max_depth ?: USUAL_DEPTH;
}

/* Reports weigh and sort by the first event. */
static void put_main_event_first(struct simulated_events *events)
{
	for (size_t i = 0; i < events->len; i++) {
		struct event_info event = events->at[i];

		if (streq(event.name, MAIN_EVENT)) {
			memmove(events->at + 1, events->at, i * sizeof(event));
			events->at[0] = event;
		}
	}
}

static int choose_events(struct simulation *simulation, const char *names,
			 struct cacheblame_error *err)
{
	struct simulated_events *events = &simulation->events;
	int ret = simulated_events_choose(events, names, "callgrind", &simulation->settings.model,
					  err);

	if (!names)
		put_main_event_first(events);
	for (size_t i = 0; i < events->len; i++) {
		events->at[i].sampled = true;
		events->at[i].precision = PRECISION_EXACT;
		events->at[i].subset_of = -1;
	}
	return ret;
}

int simulation_open(struct simulation *simulation, const struct simulation_settings *settings,
		    const char *events, char *const *command, const char *user,
		    struct cacheblame_error *err)
{
	const char *const words[] = {
		DUMP_FORMAT_OPTIONS,
		settings->model.no_prefetch ? "--simulate-hwpref=no" : "--simulate-hwpref=yes",
		simulation->depth_option,
		"--separate-recs=1",
		"--fair-sched=try",
		/* A child would get a copy of the counts so far, and an exec would lose them. */
		"--dump-before=fork",
		"--dump-before=vfork",
		"--dump-before=_Fork",
		"--dump-before=posix_spawn",
		"--dump-before=posix_spawn@*",
		"--dump-before=posix_spawnp",
		"--dump-before=posix_spawnp@*",
		"--dump-before=execve",
		"--dump-before=execveat",
		"--dump-before=fexecve",
		NULL,
	};
	const struct valgrind_request request = { "callgrind", &simulation->settings.model, words,
						  command, user };

	simulation->settings = *settings;
	fill_defaults(&simulation->settings);
	snprintf(simulation->depth_option, sizeof(simulation->depth_option),
		 "--separate-callers=%" PRIu64, simulation->settings.max_depth - 1);
	return choose_events(simulation, events, err)
		       ?: valgrind_open(&simulation->valgrind, &request, err)
		       ?: dump_watch_open(&simulation->watch, &simulation->valgrind, err);
}

void simulation_close(struct simulation *simulation)
{
	dump_watch_close(&simulation->watch);
	valgrind_close(&simulation->valgrind);
}
