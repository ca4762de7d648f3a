// SPDX-License-Identifier: BSD-2-Clause
/* Adds up the dumps of all processes, and says what is missing from them. */
#include "simulate/simulation.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "analysis/field_sums.h"
#include "profile/fields.h"
#include "profile/namesakes.h"
#include "simulate/stacks.h"

/* Above this share of the first event, a flaw gets a warning. */
#define NOTABLE_SHARE 0.05
/* Dumps larger than this in all are thinned, to about so many pools of each event. */
#define UNTHINNED_BYTES (MIB / 2)
#define FIRST_EVENT_POOLS 10000
#define OTHER_EVENT_POOLS 2000

struct dump_sum {
	struct simulation *simulation;
	struct warnings *warnings;
	uint64_t bytes;
	struct thinning thinning;
	struct string_set paths;
	SET(uint64_t) fork_times;
	bool has_repeats;
	struct stack_builder builder;
};

static void dump_sum_free(struct dump_sum *sum)
{
	dict_free(&sum->paths);
	dict_free(&sum->fork_times);
	stack_builder_free(&sum->builder);
	symbolizer_free(sum->builder.symbolizer);
	profile_free(sum->builder.profile);
}

/* The first pass finds the totals, and each process's last name. */
static int survey_dump(struct dump_sum *sum, const struct taken_dump *taken)
{
	CLEANUP(fclosep) FILE *file = dump_watch_file(&sum->simulation->watch, taken);
	struct simulated_process *process = taken->process;
	struct dump_head head;
	struct stat status;

	if (!file || fstat(fileno(file), &status) ||
	    dump_read_head(&head, file, &sum->simulation->events))
		return 0;
	sum->bytes += status.st_size;
	snprintf(process->comm, sizeof(process->comm), "%.15s", head.program);
	dump_counts_add(&sum->builder.total, &head.summary);
	sum->has_repeats |= taken->follows_fork && !dict_find(&sum->fork_times, &head.began);
	return head.before_fork && !dict_get(&sum->fork_times, &head.ended) ? -ENOMEM : 0;
}

static int read_dump(struct dump_sum *sum, const struct taken_dump *taken, struct dump *dump)
{
	CLEANUP(fclosep) FILE *file = dump_watch_file(&sum->simulation->watch, taken);
	struct dump_head head;

	if (!file)
		return -EBADMSG;
	return dump_read_head(&head, file, &sum->simulation->events)
		       ?: dump_read(dump, file, &head, &sum->thinning, &sum->paths);
}

static int add_dump(struct dump_sum *sum, const struct taken_dump *taken)
{
	struct snapshot *snapshot = sum->builder.profile->snapshot;
	struct owner owner = owner_of_kind(CACHEBLAME_KIND_TASK);
	CLEANUP(dump_free) struct dump dump = {};
	int ret = read_dump(sum, taken, &dump);
	struct usage *usage;

	sum->simulation->watch.lost_some |= ret == -EBADMSG;
	if (ret)
		return ret == -EBADMSG ? 0 : ret;
	owner.pid = taken->process->pid;
	owner.start_ns = taken->process->start_ns;
	owner.comm = taken->process->comm;
	usage = snapshot_task(snapshot, owner);
	if (!usage)
		return -ENOMEM;
	for (size_t i = 0; i < snapshot->nr_events; i++) {
		usage->counts[i].raw += dump.total.of[i];
		snapshot->sampling[i].period = MAX(sum->thinning.quantum.of[i], 1);
	}
	return stack_builder_add(&sum->builder, &dump, owner, taken->program_ns);
}

static int warn_of_processes(const struct dump_sum *sum)
{
	const struct dump_watch *watch = &sum->simulation->watch;
	size_t unfinished = 0;

	dict_for_each(process, &watch->processes) {
		CLEANUP(fclosep) FILE *log = dump_watch_log(watch, process->pid);
		struct cacheblame_error trouble;

		unfinished += !process->exited;
		if (valgrind_check_log(log, "one of the processes", &trouble) &&
		    warnings_add(sum->warnings, "simulation-failed", "%s (%s)", trouble.message,
				 trouble.remedy))
			return -ENOMEM;
	}
	if (unfinished &&
	    warnings_add(
		    sum->warnings, "simulation-incomplete",
		    "%zu of the %zu processes were killed or outlived the command, and lack all counts since their last fork or exec",
		    unfinished, dict_len(&watch->processes)))
		return -ENOMEM;
	if (watch->lost_some &&
	    warnings_add(
		    sum->warnings, "simulation-incomplete",
		    "some of callgrind's files were cut short or lost, so the counts are too low; is TMPDIR full?"))
		return -ENOMEM;
	if (!sum->has_repeats)
		return 0;
	return warnings_add(
		sum->warnings, "simulation-forked",
		"a process forked without a function that Valgrind knows by name, so its child repeats its counts and the sums are too high");
}

static int warn_of_stacks(const struct dump_sum *sum)
{
	const struct stack_builder *builder = &sum->builder;
	const char *event = sum->simulation->events.at[0].name;
	double total = (double)MAX(builder->total.of[0], 1);
	double unknown = (double)builder->unknown.of[0] / total;

	if (unknown > NOTABLE_SHARE &&
	    warnings_add(
		    sum->warnings, "simulation-unnamed",
		    "%.0f%% of %s has no name: it is in JIT code, or in files that Valgrind could not read",
		    100 * unknown, event))
		return -ENOMEM;
	if ((double)builder->guessed.of[0] / total <= NOTABLE_SHARE)
		return 0;
	return warnings_add(
		sum->warnings, "simulation-inlined-callers",
		"callgrind does not tell apart calls from functions that were inlined into the same one: their totals of %s are right, but they share what lies below them in proportion",
		event);
}

static int warn_of_thinning(const struct dump_sum *sum)
{
	if (!sum->thinning.was_used)
		return 0;
	return warnings_add(
		sum->warnings, "simulation-thinned",
		"to keep the profile small, stacks with under %g%% of %s, or %g%% of another event, were sampled; totals are exact, and rows near that size are rough",
		100.0 / FIRST_EVENT_POOLS, sum->simulation->events.at[0].name,
		100.0 / OTHER_EVENT_POOLS);
}

static int warn_of_model(struct warnings *warnings, uint64_t line)
{
	if (line != CACHE_LINE_BYTES &&
	    warnings_add(warnings, "simulation-line-size",
			 "the model's lines have %" PRIu64
			 " bytes, but layouts and their findings take lines of %d",
			 line, CACHE_LINE_BYTES))
		return -ENOMEM;
	return warnings_add(
		warnings, "simulated",
		"these counts are simulated, not measured: the model has no kernel, neighbours, TLB or prefetch instructions, runs threads in turn on one cache, and cannot see which misses a CPU would overlap");
}

static int add_dumps(struct dump_sum *sum)
{
	const struct dump_watch *watch = &sum->simulation->watch;
	int ret = 0;

	array_for_each(taken, &watch->dumps)
		ret = ret ?: survey_dump(sum, taken);
	for (size_t i = 0; sum->bytes > UNTHINNED_BYTES && i < NR_SIMULATED_EVENTS; i++)
		sum->thinning.quantum.of[i] =
			sum->builder.total.of[i] / (i ? OTHER_EVENT_POOLS : FIRST_EVENT_POOLS);
	array_for_each(taken, &watch->dumps)
		ret = ret ?: add_dump(sum, taken);
	return ret;
}

int simulation_profile(struct simulation *simulation, bool debuginfod, struct profile **built,
		       struct cacheblame_error *err)
{
	const struct symbolizer_opts opts = { .files_only = true, .debuginfod = debuginfod };
	CLEANUP(dump_sum_free) struct dump_sum sum = { .simulation = simulation };
	struct stack_builder *builder = &sum.builder;
	struct snapshot *snapshot;
	int ret = symbolizer_open(&opts, &builder->symbolizer, err);

	if (ret)
		return ret;
	builder->max_depth = simulation->settings.max_depth;
	builder->profile = profile_new(snapshot_new(simulation->events.at, simulation->events.len));
	if (!builder->profile)
		return fail_no_memory(err);
	snapshot = builder->profile->snapshot;
	snapshot->nr_cpus = 1;
	sum.warnings = &snapshot->warnings;
	if (warn_of_model(sum.warnings, simulation->settings.model.line) || add_dumps(&sum) ||
	    profile_resolve_fields(builder->profile, builder->symbolizer, &builder->locations) ||
	    namesakes_separate(&builder->profile, 1) || warn_of_processes(&sum) ||
	    warn_of_stacks(&sum) || warn_of_thinning(&sum) ||
	    symbolizer_warnings(builder->symbolizer, sum.warnings))
		return fail_no_memory(err);
	*built = take(builder->profile);
	return 0;
}
