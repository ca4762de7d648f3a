// SPDX-License-Identifier: BSD-2-Clause
#include "trial/trial.h"

#include "app/destination.h"
#include "app/messages.h"
#include "base/duration.h"
#include "cli/commands.h"
#include "cli/foreground.h"
#include "events/plan.h"
#include "trial/candidates.h"
#include "trial/report.h"

struct trial_settings {
	struct measure_settings measure;
	struct output_settings output;
	struct text_list suspects;
	const char *per;
	uint64_t rounds;
	uint64_t arm_ns;
	double least; /* in percent */
};

#define FIELD(name) .offset = offsetof(struct trial_settings, name)

static const struct option_spec trials[] = {
	{ .name = "pause",
	  .argument = "SUSPECT,...",
	  .help = "a pid with its descendants, or whatever -G takes",
	  FIELD(suspects),
	  .type = OPTION_LIST,
	  .completion = COMPLETE_CGROUP },
	{ .name = "per",
	  .argument = "EVENT",
	  .help = "the victim's unit of work: an event, syscalls, wakeups, uprobe:PATH:FUNCTION or usdt:PATH:PROVIDER:NAME (by default instructions, or without a PMU syscalls)",
	  FIELD(per),
	  .type = OPTION_TEXT,
	  .completion = COMPLETE_EVENT },
	{ .name = "rounds",
	  .argument = "N",
	  .help = "this many rounds, in place of as many as fit -d (15 s by default)",
	  FIELD(rounds),
	  .type = OPTION_NUMBER,
	  .min = 1 },
	{ .name = "arm",
	  .argument = "TIME",
	  .help = "the length of each arm of a round (80 ms); a bare number is milliseconds",
	  FIELD(arm_ns),
	  .type = OPTION_MILLISECONDS,
	  .min = ARM_SHORTEST_NS },
	{ .name = "least",
	  .argument = "PERCENT",
	  .help = "confirm only an effect that is surely above this (2)",
	  FIELD(least),
	  .type = OPTION_PERCENT,
	  .max = 1000 },
};

static bool counts_instructions(void)
{
	const struct plan_request request = { .root = "", .list = "instructions" };
	CLEANUP(event_plan_freep) struct event_plan *plan = NULL;

	return !event_plan_make(&request, &plan, NULL);
}

static const char *figures_of(const struct trial_settings *settings, bool has_pmu)
{
	return settings->measure.events ?: has_pmu ? "default" : "page-faults";
}

/* Sets the unit of work, and adds it to the events. */
static int choose_events(struct trial_settings *settings, struct cacheblame_error *err)
{
	bool has_pmu = counts_instructions();
	char *events;

	settings->per = settings->per ?: has_pmu ? "instructions" : "syscalls";
	if (asprintf(&events, "%s,%s", figures_of(settings, has_pmu), settings->per) < 0)
		return fail_no_memory(err);
	free(settings->measure.events);
	settings->measure.events = events;
	return 0;
}

static void announce(const struct trial *trial)
{
	size_t nr_suspects = trial->record.nr_suspects, arms = arm_count(nr_suspects);
	size_t paused_arms = nr_suspects > 1 ? 4 : 2;

	for (size_t i = 0; i < nr_suspects; i++) {
		const struct suspect *suspect = &trial->suspects[i];

		say("will pause %s, %zu process%s, with %s for %zu%% of the next %s, %s to %s at a time",
		    trial->record.labels[i], suspect->members.len,
		    suspect->members.len == 1 ? "" : "es",
		    suspect->freezes ? "the cgroup freezer" : "SIGSTOP",
		    (100 * paused_arms + arms / 2) / arms,
		    duration_text(trial->planned_rounds * arms * trial->arm_ns),
		    duration_text(trial->arm_ns), duration_text(2 * paused_arms * trial->arm_ns));
	}
}

static int step(struct foreground *foreground, void *context, struct cacheblame_error *err)
{
	struct run *run = &foreground->run;
	struct trial *trial = context;
	int result;

	if (run->phase == RUN_OVER) {
		trial_end(trial,
			  foreground->stop_signal ? "it was interrupted" : "the victim has exited");
		return 0;
	}
	result = trial_step(trial, run->session, err);
	if (result)
		return result;
	if (trial->learning) {
		say_warnings(&trial->record.warnings, &foreground->said);
		announce(trial);
	}
	if (!foreground->settings->quiet)
		say_progress("round %zu of %zu; Ctrl-C stops",
			     MIN(trial->record.nr_rounds + 1, trial->planned_rounds),
			     trial->planned_rounds);
	run->interval_began_ns = now_ns();
	run->interval_ns = trial->wait_ns;
	run->duration_ns = trial->over;
	return 0;
}

static int report(struct trial *trial, double least, struct foreground *foreground,
		  struct destination *destination, struct cacheblame_error *err)
{
	CLEANUP(freep) struct trial_result *result = malloc(sizeof(*result));
	struct trial_record *record = &trial->record;

	if (!result || result_judge(result, record, least / 100) ||
	    trial_write(&destination->out, result))
		return fail_no_memory(err);
	destination_add_warnings(destination, &record->warnings);
	fflush(destination->out.file);
	say_warnings(&record->warnings, &foreground->said);
	return 0;
}

static int try(struct trial *trial, struct trial_settings *settings, struct foreground *foreground,
	       struct destination *destination, struct cacheblame_error *err)
{
	struct trial_request request = {
		.suspects = &settings->suspects,
		.victim = foreground->target,
		.hierarchy = measure_hierarchy(&settings->measure),
		.pod_logs = settings->measure.pod_logs,
		.duration_ns = settings->measure.duration_ns,
		.rounds = settings->rounds,
		.arm_ns = settings->arm_ns,
	};
	const struct event_info *events;
	size_t nr_events;
	int result = choose_events(settings, err);

	request.per = settings->per;
	result = result ?: trial_open(trial, &request, err) ?: foreground_open(foreground, false, err);
	if (result)
		return result;
	events = session_events(foreground->run.session, &nr_events);
	if (warnings_merge(&trial->record.warnings, session_warnings(foreground->run.session)))
		return fail_no_memory(err);
	foreground->run.duration_ns = 0;
	foreground->run.interval_ns = NS_PER_MS;
	return trial_take_events(trial, events, nr_events, err) ?: foreground_measure(foreground, step, trial, err)
		?: report(trial, settings->least, foreground, destination, err);
}

static int check_settings(const struct trial_settings *settings, struct cacheblame_error *err)
{
	if (settings->measure.whole_machine || !measure_has_target(&settings->measure))
		return with_remedy(
			err,
			fail_usage(err,
				   "a trial needs a victim, which cannot be the whole machine"),
			"name it with -p, -t, -G or --comm");
	return destination_check(&settings->output, NULL, 0, err);
}

static int run_trial(void *parsed, char **operands)
{
	struct trial_settings *settings = parsed;
	CLEANUP(freep) struct trial *trial = calloc(1, sizeof(*trial));
	CLEANUP(destination_close) struct destination destination = {};
	struct foreground foreground;
	struct cacheblame_error err;
	int result = foreground_init(&foreground, &settings->measure, operands, &err)
		?: check_settings(settings, &err) ?: destination_open(&destination, &settings->output, &err);

	/* Where the victim is one pid and no more, its name goes with that. */
	if (settings->measure.pids.list.len && !strpbrk(foreground.target + strlen("pid "), ", "))
		process_label(settings->measure.pids.list.at[0], foreground.target,
			      sizeof(foreground.target));
	if (!result && !trial)
		result = fail_no_memory(&err);
	if (!result && !settings->suspects.list.len) {
		result = candidates_write(&destination.out, &settings->measure, foreground.target,
					  figures_of(settings, counts_instructions()),
					  settings->per, &err);
	} else if (!result) {
		result = try(trial, settings, &foreground, &destination, &err);
		trial_close(trial);
	}
	return foreground_finish(&foreground, result ?: destination_commit(&destination, &err),
				 &err);
}

static const struct option_group trial_options = OPTION_GROUP("Trial", trials);

#define USE(group, field)                                        \
	{                                                        \
		&(group), offsetof(struct trial_settings, field) \
	}

static const struct command_options options[] = {
	USE(target_options, measure),	   { &trial_options, 0 },
	USE(event_options, measure),	   USE(timing_options, measure),
	USE(chart_format_options, output), USE(output_path_options, output),
	USE(message_options, measure),	   {},
};

static const struct example examples[] = {
	{ "sudo cacheblame trial -G web.service", "list its likely suspects, and pause nothing" },
	{ "sudo cacheblame trial -G web.service --pause batch.slice",
	  "what the batch jobs cost it" },
	{ "sudo cacheblame trial -p 117 --pause 230,231 --per uprobe:/proc/117/exe:handle_request",
	  "two suspects, alone and together, for each request" },
	{},
};

const struct command trial_command = {
	.name = "trial",
	.summary = "prove who slows a service, by pausing suspects; needs no PMU",
	.description =
		"Pauses each suspect for short random moments, and measures what the victim's work "
		"costs with and without it. A stand-in that only uses the CPU tells harm through "
		"caches and memory from that of sharing a CPU. The target options name the victim. "
		"A suspect is paused for up to two thirds of the time, and a guard process resumes "
		"it whatever happens to cacheblame. Without --pause, it only lists likely suspects.",
	.options = options,
	.examples = examples,
	.settings_size = sizeof(struct trial_settings),
	.defaults = &(const struct trial_settings){ .least = 2 },
	.run = run_trial,
};
