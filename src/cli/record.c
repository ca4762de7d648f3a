// SPDX-License-Identifier: BSD-2-Clause
#include <fcntl.h>

#include "app/destination.h"
#include "app/messages.h"
#include "app/pipe.h"
#include "base/append.h"
#include "cli/commands.h"
#include "cli/record_simulated.h"
#include "output/cell.h"
#include "output/report/report.h"
#include "pprof/load.h"
#include "session/encoded_profile.h"
#include "symbols/runtimes.h"

/* Stacks and names tell what other users' programs do. */
#define PROFILE_MODE 0600
#define PROFILE_SUFFIX ".pb.gz"

struct record_settings {
	struct measure_settings measure;
	struct output_settings summary;
	struct simulation_settings simulation;
	const char *path;
	bool runtime_flags;
};

/* Its files are closed while they are zeroed. */
struct results {
	const struct record_settings *settings;
	struct output_file profile;
	struct destination summary;
};

static const struct option_spec paths[] = {
	{ .name = "output",
	  .letter = 'o',
	  .argument = "FILE",
	  .help = "write the profile there, in place of " DEFAULT_PROFILE,
	  .offset = offsetof(struct record_settings, path),
	  .type = OPTION_TEXT,
	  .completion = COMPLETE_FILE },
};

static const struct option_spec runtime_switches[] = {
	{ .name = "runtime-flags",
	  .help = "make Java, Node.js, Python and .NET name their functions, by their variables",
	  .offset = offsetof(struct record_settings, runtime_flags),
	  .type = OPTION_FLAG },
};

/* Runs in the launched command. The user's own options come last, so that they win. */
static int set_runtime_flags(UNUSED const void *context, struct cacheblame_error *err)
{
	for (const struct runtime *runtime = runtimes; runtime < runtimes + NR_RUNTIMES;
	     runtime++) {
		const char *own = runtime->value_is_options ? getenv(runtime->variable) : NULL;
		CLEANUP(freep) char *both = NULL;

		if (own && asprintf(&both, "%s %s", runtime->value, own) < 0)
			return fail_no_memory(err);
		if (setenv(runtime->variable, both ?: runtime->value, true))
			return fail_no_memory(err);
	}
	return 0;
}

static int plan_runtime_flags(struct record_settings *settings, char *const *command,
			      struct cacheblame_error *err)
{
	if (!settings->runtime_flags)
		return 0;
	settings->measure.launch.prepare = set_runtime_flags;
	if (command)
		return 0;
	return with_remedy(
		err, fail_usage(err, "--runtime-flags needs a command"),
		"record a running process without it; a warning names the flags that it lacks");
}

static int results_open(struct results *results, struct cacheblame_error *err)
{
	const struct record_settings *settings = results->settings;
	struct output_file_opts opts = callers_file(PROFILE_MODE);
	struct output_settings summary = settings->summary;
	bool piped = is_standard_output(settings->path);
	int result;

	if (piped && isatty(STDOUT_FILENO))
		return with_remedy(err, fail_usage(err, "a profile is not text for a terminal"),
				   "redirect standard output, or name a file with -o");
	result = output_file_open(&results->profile, piped ? "/dev/stdout" : settings->path, &opts,
				  err);
	summary.path = piped ? "/dev/stderr" : NULL;
	return result ? result : destination_open(&results->summary, &summary, err);
}

static void results_close(struct results *results)
{
	output_file_close(&results->profile);
	destination_close(&results->summary);
}

static int write_bytes(struct output_file *file, const void *bytes, size_t size,
		       struct cacheblame_error *err)
{
	CLEANUP(fclosep) FILE *pipe = pipe_stream(file->stream);

	if (!pipe)
		fwrite(bytes, 1, size, file->stream);
	else if (fwrite(bytes, 1, size, pipe) != size || fflush(pipe))
		return fail_errno(err, -errno, "cannot write '%s'", file->path);
	return output_file_commit(file, err);
}

/* A recording cannot be repeated, so a disk that filled up meanwhile must not cost it. */
static void rescue(const void *bytes, size_t size, struct cacheblame_error *err)
{
	struct output_file_opts opts = callers_file(PROFILE_MODE);
	const char *directory = getenv("TMPDIR");
	CLEANUP(closep) int reserved = -1;
	struct output_file file;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/cacheblame-XXXXXX" PROFILE_SUFFIX,
		 directory && *directory ? directory : P_tmpdir);
	reserved = mkostemps(path, strlen(PROFILE_SUFFIX), O_CLOEXEC);
	if (reserved < 0)
		return;
	if (output_file_open(&file, path, &opts, NULL) || write_bytes(&file, bytes, size, NULL))
		unlink(path);
	else
		error_set_remedy(err, "the profile was saved as %s instead", path);
}

static int save(struct output_file *file, const struct encoded_profile *encoded,
		struct cacheblame_error *err)
{
	int result = write_bytes(file, encoded->bytes, encoded->size, err);

	if (result && result != -EPIPE)
		rescue(encoded->bytes, encoded->size, err);
	return result;
}

static void say_where(const char *path, size_t size)
{
	char quoted[PATH_MAX];

	if (streq(path, DEFAULT_PROFILE))
		say("wrote %s (%s bytes); read it with: cacheblame report", path, count_text(size));
	else
		say("wrote %s (%s bytes); read it with: cacheblame report %s", path,
		    count_text(size),
		    command_line_format((char *[]){ (char *)path, NULL }, quoted, sizeof(quoted)));
}

static int check_sort(const struct foreground *foreground, const struct output *out,
		      struct cacheblame_error *err)
{
	const struct measure_settings *settings = foreground->settings;
	bool reload = settings->mode & CACHEBLAME_MODE_OFF_CPU && !settings->frequency;
	size_t nr_events;
	const struct event_info *events = session_events(foreground->run.session, &nr_events);

	return out->sort ? report_check_summary_sort(events, nr_events, reload, out, err) : 0;
}

/* A column that the recording turned out not to have costs only the order. */
static int summarise(const struct profile *profile, const char *path, struct output *out,
		     struct cacheblame_error *err)
{
	struct report_request request = { .path = streq(path, DEFAULT_PROFILE) ? NULL : path };
	int result = report_write(profile, &request, out, NULL, err);

	if (!result || !err->bad_usage || !out->sort)
		return result;
	say("warning: this recording has no figures for --sort %s, so the order is the usual one",
	    take(out->sort));
	request.verbose = true;
	return report_write(profile, &request, out, NULL, err);
}

static int deliver(struct foreground *foreground, struct results *results,
		   const struct encoded_profile *file, struct cacheblame_error *err)
{
	const struct record_settings *settings = results->settings;
	bool announce = !results->profile.in_place && !settings->measure.quiet;
	int result = save(&results->profile, file, err);

	if (result)
		return result;
	result = summarise(file->profile,
			   results->profile.in_place ? DEFAULT_PROFILE : settings->path,
			   &results->summary.out, err);
	if (!result)
		result = destination_commit(&results->summary, err);
	say_warnings(&file->profile->snapshot->warnings, &foreground->said);
	if (announce)
		say_where(settings->path, file->size);
	return result;
}

static struct recording_subject subject_of(const struct foreground *foreground)
{
	return (struct recording_subject){ foreground->target, foreground->run.saw_whole_command };
}

static int report(struct foreground *foreground, void *results, struct cacheblame_error *err)
{
	const struct recording_subject subject = subject_of(foreground);
	CLEANUP(encoded_profile_free) struct encoded_profile file = {};
	int result;

	if (foreground->shows_progress)
		say_progress("naming the functions");
	result = session_encode_profile(foreground->run.session, &subject, NAMES_OWN, &file, err);
	clear_progress();
	/* The summary gets its memory. */
	cacheblame_session_close(take(foreground->run.session));
	return result ?: deliver(foreground, results, &file, err);
}

static bool is_of_whole_machine(const struct foreground *foreground)
{
	const struct measure_settings *settings = foreground->settings;

	return measure_has_target(settings) ? settings->whole_machine : !foreground->command;
}

static int measure(struct foreground *foreground, struct results *results, bool piped,
		   struct cacheblame_error *err)
{
	const struct measure_settings *settings = foreground->settings;
	int result = foreground_open(foreground, piped, err);

	if (result == -EPERM || result == -EACCES)
		append(err->remedy, sizeof(err->remedy),
		       "\nor simulate a command, which needs no privileges: cacheblame record --simulate -- CMD");
	result = result ?: check_sort(foreground, &results->summary.out, err);
	if (!result && foreground->shows_progress && !settings->unwind &&
	    is_of_whole_machine(foreground))
		say("stacks will end early in code without frame pointers; --unwind dwarf gets whole ones");
	return result ?: foreground_measure(foreground, report, results, err);
}

static int simulate(struct foreground *foreground, struct results *results, bool piped,
		    struct cacheblame_error *err)
{
	CLEANUP(simulation_close) struct simulation simulation = {};
	CLEANUP(encoded_profile_free) struct encoded_profile file = {};
	const struct simulated_events *events = &simulation.events;
	struct recording_subject subject;
	const struct output *out = &results->summary.out;
	int result = simulated_run_open(foreground, &simulation, &results->settings->simulation,
					piped, err);

	if (!result && out->sort)
		result = report_check_summary_sort(events->at, events->len, false, out, err);
	result = result ?: simulated_run(foreground, &simulation, &file.profile, err);
	if (result)
		return result;
	subject = subject_of(foreground);
	recording_set_subject(&file.profile->recording, &subject);
	return pprof_encode(file.profile, &file.bytes, &file.size, err)
		       ?: deliver(foreground, results, &file, err);
}

static int run_record(void *parsed, char **operands)
{
	struct record_settings *settings = parsed;
	bool piped = settings->summary.format != FORMAT_TABLE || is_standard_output(settings->path);
	CLEANUP(results_close) struct results results = { .settings = settings };
	struct foreground foreground;
	struct cacheblame_error err;
	int result = foreground_init(&foreground, &settings->measure, operands, &err);

	foreground.shows_progress = !settings->measure.quiet;
	if (!result)
		result = plan_runtime_flags(settings, foreground.command, &err);
	if (!result)
		result = simulation_check(&settings->simulation, &err);
	if (!result)
		result = results_open(&results, &err);
	if (!result && settings->simulation.enabled)
		result = simulate(&foreground, &results, piped, &err);
	else if (!result)
		result = measure(&foreground, &results, piped, &err);
	return foreground_finish(&foreground, result, &err);
}

static const struct option_group path_options = OPTION_GROUP("Output", paths);
static const struct option_group runtime_options =
	OPTION_GROUP("Launched command", runtime_switches);

#define USE(group, field)                                         \
	{                                                         \
		&(group), offsetof(struct record_settings, field) \
	}

static const struct command_options options[] = {
	USE(target_options, measure),
	USE(event_options, measure),
	USE(timing_options, measure),
	USE(sampling_options, measure),
	USE(stack_options, measure),
	USE(data_options, measure),
	{ &path_options, 0 },
	USE(format_options, summary),
	USE(table_options, summary),
	USE(message_options, measure),
	USE(launch_options, measure.launch),
	{ &runtime_options, 0 },
	USE(simulation_options, simulation),
	{},
};

static const struct record_settings defaults = {
	.measure = { .profile = true, .mode = CACHEBLAME_MODE_BOTH },
	.path = DEFAULT_PROFILE,
};

static const struct example examples[] = {
	{ "sudo cacheblame record -- ./server --port 8080",
	  "a command, from its start to its end" },
	{ "cacheblame record --simulate -- ./parse big.json",
	  "the same on a model of a cache, where there is no PMU" },
	{ "sudo cacheblame record --data -- ./server",
	  "also which memory misses, and which threads fight over a line" },
	{ "sudo cacheblame record -p 117 -d 10", "a running process, for ten seconds" },
	{ "sudo cacheblame record -G web.service -d 30 -o web.pb.gz",
	  "a service, and the neighbours that evict it" },
	{ "sudo cacheblame record -e tlb --mode on-cpu -d 5",
	  "where the whole machine misses the TLB, at the least cost" },
	{},
};

const struct command record_command = {
	.name = "record",
	.summary = "sample where misses and waits happen, into a profile",
	.operands = "[-- COMMAND [ARGS]]",
	.description =
		"Samples the stacks that miss the cache and those that wait, writes them as a "
		"profile for `cacheblame report`, and prints a summary. It measures COMMAND with "
		"its descendants, or the target that the options name, or else the whole machine. "
		"With both, COMMAND only sets how long to measure. Ctrl-C stops it, with a full "
		"profile.",
	.options = options,
	.examples = examples,
	.settings_size = sizeof(struct record_settings),
	.defaults = &defaults,
	.max_operands = SIZE_MAX,
	.completion = COMPLETE_COMMAND,
	.run = run_record,
};
