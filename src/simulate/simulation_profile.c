// SPDX-License-Identifier: BSD-2-Clause
/* Adds up the dumps of all processes, and says what is missing from them. */
#include "simulate/simulation.h"

#include "profile/namesakes.h"
#include "simulate/stacks.h"

/* Above this share of the first event, a flaw gets a warning. */
#define NOTABLE_SHARE 0.05

struct dump_sum {
	struct simulation *simulation;
	struct warnings *warnings;
	struct dump *dumps; /* one for each that was taken; empty if it could not be read */
	struct string_set paths;
	SET(uint64_t) fork_times;
	bool has_repeats;
	struct stack_builder builder;
};

static void dump_sum_free(struct dump_sum *sum)
{
	for (size_t i = 0; sum->dumps && i < sum->simulation->watch.dumps.len; i++)
		dump_free(&sum->dumps[i]);
	free(sum->dumps);
	dict_free(&sum->paths);
	dict_free(&sum->fork_times);
	stack_builder_free(&sum->builder);
	symbolizer_free(sum->builder.symbolizer);
	profile_free(sum->builder.profile);
}

static int read_dump(struct dump_sum *sum, const struct taken_dump *taken, struct dump *dump)
{
	struct simulation *simulation = sum->simulation;
	CLEANUP(fclosep) FILE *file = dump_watch_file(&simulation->watch, taken);
	int ret = file ? dump_read(dump, file, &simulation->events, &sum->paths) : -EBADMSG;
	struct simulated_process *process = taken->process;

	if (ret == -EBADMSG) {
		simulation->watch.lost_some = true;
		dump_free(dump);
		return 0;
	}
	snprintf(process->comm, sizeof(process->comm), "%.15s", dump->head.program);
	dump_counts_add(&sum->builder.total, &dump->total);
	sum->has_repeats |= taken->follows_fork && !dict_find(&sum->fork_times, &dump->head.began);
	if (dump->head.trigger == DUMP_BEFORE_FORK &&
	    !dict_get(&sum->fork_times, &dump->head.ended))
		return -ENOMEM;
	return ret;
}

static int add_dump(struct dump_sum *sum, const struct taken_dump *taken, struct dump *dump)
{
	struct snapshot *snapshot = sum->builder.profile->snapshot;
	struct owner owner = owner_of_kind(CACHEBLAME_KIND_TASK);
	struct usage *usage;
	int ret;

	if (!dump->costs.len)
		return 0;
	owner.pid = taken->process->pid;
	owner.start_ns = taken->process->start_ns;
	owner.comm = taken->process->comm;
	usage = snapshot_task(snapshot, owner);
	if (!usage)
		return -ENOMEM;
	for (size_t i = 0; i < snapshot->nr_events; i++) {
		usage->counts[i].raw += dump->total.of[i];
		snapshot->sampling[i].samples += dump->total.of[i];
		snapshot->sampling[i].weight += dump->total.of[i];
		snapshot->sampling[i].period = 1;
	}
	ret = stack_builder_add(&sum->builder, dump, owner, taken->program_ns);
	dump_free(dump);
	return ret;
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

static int warn_of_model(struct warnings *warnings)
{
	return warnings_add(
		warnings, "simulated",
		"these counts are simulated, not measured: the model has no kernel, neighbours or TLB, runs threads in turn on one cache, and cannot see which misses a CPU would overlap");
}

static int add_dumps(struct dump_sum *sum)
{
	const struct dump_watch *watch = &sum->simulation->watch;
	int ret = 0;

	sum->dumps = calloc(watch->dumps.len + 1, sizeof(*sum->dumps));
	if (!sum->dumps)
		return -ENOMEM;
	for (size_t i = 0; !ret && i < watch->dumps.len; i++)
		ret = read_dump(sum, &watch->dumps.at[i], &sum->dumps[i]);
	for (size_t i = 0; !ret && i < watch->dumps.len; i++)
		ret = add_dump(sum, &watch->dumps.at[i], &sum->dumps[i]);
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
	if (warn_of_model(sum.warnings) || add_dumps(&sum) ||
	    namesakes_separate(&builder->profile, 1) || warn_of_processes(&sum) ||
	    warn_of_stacks(&sum) || symbolizer_warnings(builder->symbolizer, sum.warnings))
		return fail_no_memory(err);
	*built = take(builder->profile);
	return 0;
}
