// SPDX-License-Identifier: BSD-2-Clause
#include "session/options.h"

#include <stdarg.h>
#include <sys/utsname.h>

#include "base/sized.h"
#include "bpf/shared.h"
#include "events/precision.h"

#define MOST_ENTRIES (4U << 20)
#define LEAST_MEMORY (32 * MIB)
#define FEWEST_STACK_BYTES 512
#define LONGEST_PERIOD (UINT64_C(1) << 40)

static int check_ranges(const struct cacheblame_session_opts *opts, struct cacheblame_error *err)
{
	if ((unsigned int)opts->by > CACHEBLAME_BY_CPU ||
	    (unsigned int)opts->mode > CACHEBLAME_MODE_BOTH ||
	    (unsigned int)opts->unwind > CACHEBLAME_UNWIND_NONE ||
	    (unsigned int)opts->blame > CACHEBLAME_BLAME_NEVER)
		return fail_usage(
			err,
			"by, mode, unwind or blame has a value that this library does not know");
	if (opts->max_tasks > MOST_ENTRIES || opts->max_stacks > MOST_ENTRIES)
		return fail_usage(err, "`max_tasks` and `max_stacks` go up to %u", MOST_ENTRIES);
	if (opts->stack_bytes &&
	    (opts->stack_bytes < FEWEST_STACK_BYTES || opts->stack_bytes > MAX_STACK_BYTES))
		return fail_usage(err, "`stack_bytes` goes from %d to %d bytes", FEWEST_STACK_BYTES,
				  MAX_STACK_BYTES);
	if (opts->max_memory && opts->max_memory < LEAST_MEMORY)
		return fail_usage(err, "`max_memory` is at least %d MiB",
				  (int)(LEAST_MEMORY / MIB));
	if (opts->period > LONGEST_PERIOD)
		return fail_usage(err, "a period goes up to 2^40");
	if (!(opts->max_overhead >= 0 && opts->max_overhead <= 100))
		return fail_usage(err, "`max_overhead` is a percentage, from 0 to 100");
	return 0;
}

static int check_strictness(const struct cacheblame_session_opts *opts,
			    struct cacheblame_error *err)
{
	if (!(opts->flags & CACHEBLAME_STRICT_OVERHEAD))
		return 0;
	if (opts->max_overhead == 0)
		return with_remedy(
			err, fail_usage(err, "`CACHEBLAME_STRICT_OVERHEAD` needs a limit to keep"),
			"try: `max_overhead` 1");
	if (opts->profile)
		return with_remedy(
			err, fail_usage(err, "a profile needs every switch, so it has no windows"),
			"leave out `CACHEBLAME_STRICT_OVERHEAD`");
	if (opts->cpus)
		return with_remedy(
			err,
			fail_usage(
				err,
				"`CACHEBLAME_STRICT_OVERHEAD` scales by each thread's time, which the kernel does not keep by CPU"),
			"leave out `cpus`");
	return 0;
}

int options_import(struct cacheblame_session_opts *ours,
		   const struct cacheblame_session_opts *theirs, struct cacheblame_error *err)
{
	int ret = sized_import(ours, sizeof(*ours), theirs, err) ?: check_ranges(ours, err) ?: check_strictness(ours, err);

	if (ret)
		return ret;
	if (ours->flags &
	    ~(uint64_t)(CACHEBLAME_BILL_PROCESS | CACHEBLAME_DATA | CACHEBLAME_STRICT_OVERHEAD))
		return fail(err, -E2BIG, "a bit of `flags` is newer than this library");
	if (ours->period && ours->frequency)
		return fail_usage(err, "a period and a frequency exclude each other");
	if ((ours->nr_pids && !ours->pids) || (ours->nr_tids && !ours->tids) ||
	    (ours->nr_cgroups && !ours->cgroups))
		return fail_usage(err, "a list of targets has a length but no elements");
	if (ours->profile && ours->mode == CACHEBLAME_MODE_COUNT)
		ours->mode = CACHEBLAME_MODE_BOTH;
	if (!(ours->flags & CACHEBLAME_DATA))
		return 0;
	if (!ours->profile || ours->share_counters_with)
		return fail_usage(err,
				  "`CACHEBLAME_DATA` needs a profile with counters of its own");
	if (ours->mode == CACHEBLAME_MODE_OFF_CPU)
		return with_remedy(err, fail_usage(err, "waits have no data addresses"),
				   "leave out `CACHEBLAME_DATA`, or use `mode` both");
	return 0;
}

PRINTF_LIKE(2) static void describe_target(struct recording *recording, const char *format, ...)
{
	char *text = recording->target;
	size_t size = sizeof(recording->target), used = strlen(text);
	va_list args;

	if (used && size - used > sizeof(", "))
		used += snprintf(text + used, size - used, ", ");
	va_start(args, format);
	vsnprintf(text + used, size - used, format, args);
	va_end(args);
}

/* Arm's /proc/cpuinfo has no model name, so there the architecture has to do. */
static void describe_cpu(struct recording *recording, const char *architecture)
{
	CLEANUP(fclosep) FILE *cpuinfo = fopen("/proc/cpuinfo", "re");
	char line[256];

	snprintf(recording->cpu_model, sizeof(recording->cpu_model), "%s", architecture);
	while (cpuinfo && fgets(line, sizeof(line), cpuinfo) && line[0] != '\n') {
		if (sscanf(line, "model name : %127[^\n]", recording->cpu_model) == 1)
			break;
	}
}

void options_describe(const struct cacheblame_session_opts *opts, struct recording *recording)
{
	struct utsname system = {};

	*recording = (struct recording){ .mode = opts->mode, .frequency = opts->frequency };
	for (size_t i = 0; i < opts->nr_pids; i++)
		describe_target(recording, "pid %d", opts->pids[i]);
	for (size_t i = 0; i < opts->nr_tids; i++)
		describe_target(recording, "thread %d", opts->tids[i]);
	for (size_t i = 0; i < opts->nr_cgroups; i++)
		describe_target(recording, "cgroup %s", opts->cgroups[i]);
	if (opts->comm)
		describe_target(recording, "processes named %s", opts->comm);
	if (!recording->target[0])
		describe_target(recording, "the whole machine");
	if (opts->cpus)
		describe_target(recording, "on CPUs %s", opts->cpus);

	uname(&system);
	snprintf(recording->host, sizeof(recording->host), "%s", system.nodename);
	snprintf(recording->kernel, sizeof(recording->kernel), "%s", system.release);
	describe_cpu(recording, system.machine);
	snprintf(recording->exact_event, sizeof(recording->exact_event), "%s",
		 precision_exact_event(""));
}
