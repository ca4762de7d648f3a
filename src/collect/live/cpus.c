// SPDX-License-Identifier: BSD-2-Clause
/* Keeping counters and samplers open on every measured CPU, through hotplug. */
#include <bpf/bpf.h>

#include "collect/live/hotplug.h"
#include "collect/live/state.h"
#include "events/diagnose.h"

/* No program runs on an offline CPU, so the flush's work can be done from here. */
static void flush_offline(struct programs *programs, int cpu, enum flush_job job)
{
	volatile struct cpu_state *state = &programs->cpus[cpu];

	state->epoch = programs->epoch;
	state->counters_detached = true;
	/* Or the whole time offline would be charged to idle. */
	state->selected = state->has_baseline = false;
	state->task = 0;
	if (job == FLUSH_START || job == FLUSH_STOP)
		state->running = job == FLUSH_START;
	if (job == FLUSH_CLOSE_WINDOW || job == FLUSH_OPEN_WINDOW)
		state->in_gap = job == FLUSH_CLOSE_WINDOW;
}

static int flush_one(struct programs *programs, int cpu, enum flush_job job,
		     struct cacheblame_error *err)
{
	int ret = programs_flush(programs, cpu, job);

	if (ret == -ENXIO)
		flush_offline(programs, cpu, job);
	else if (ret)
		return diagnose_bpf("close the running slices", ret, err);
	return 0;
}

int cpus_flush(struct collector *collector, enum flush_job job, struct cacheblame_error *err)
{
	struct programs *programs = &collector->programs;

	for (int cpu = 0; cpu < collector->counters->nr_cpus; cpu++) {
		int ret = 0;

		/* A CPU that -C leaves out only ends waits, and is spared the interrupt. */
		if (programs->cpus[cpu].watched)
			ret = flush_one(programs, cpu, job, err);
		else if (job != FLUSH_SPLIT)
			programs->cpus[cpu].running = job == FLUSH_START;
		if (ret)
			return ret;
	}
	return 0;
}

static int install_slot(const struct collector *collector, uint32_t slot)
{
	int fd = collector->counters->fds[slot];

	return fd < 0 ? 0
		      : bpf_map_update_elem(collector->programs.maps.counters, &slot, &fd, BPF_ANY);
}

static int install_counters(struct collector *collector, int cpu, struct cacheblame_error *err)
{
	const struct counter_fds *counters = collector->counters;
	int ret = install_slot(collector, counter_fds_clock_slot(counters, cpu));

	for (size_t counter = 0; !ret && counter < counters->nr_counters; counter++)
		ret = install_slot(collector, cpu * counters->nr_counters + counter);
	if (ret)
		return diagnose_bpf("hand a counter to the BPF programs", ret, err);
	collector->watches[cpu].generation = counters->generations[cpu];
	return 0;
}

/* Should the CPU get no new counters, the programs must not find the old ones. */
static void remove_counters(const struct collector *collector, int cpu)
{
	size_t nr_counters = collector->counters->nr_counters;

	for (uint32_t slot = cpu * nr_counters; slot < (cpu + 1) * nr_counters; slot++)
		bpf_map_delete_elem(collector->programs.maps.counters, &slot);
}

int cpus_open_counters(struct collector *collector, int cpu, struct cacheblame_error *err)
{
	struct programs *programs = &collector->programs;
	uint32_t installed = collector->watches[cpu].generation;
	struct counter_fds *counters = collector->counters;
	int ret = 0;

	if (installed) {
		ret = flush_one(programs, cpu, FLUSH_DETACH, err);
		remove_counters(collector, cpu);
	}
	/* A session that shares the counters may have opened them anew already. */
	if (!ret && counters->generations[cpu] == installed)
		ret = counter_fds_open_cpu(counters, cpu, err);
	return ret ?: install_counters(collector, cpu, err) ?: flush_one(programs, cpu, FLUSH_ATTACH, err);
}

int cpus_open_samplers(struct collector *collector, struct cacheblame_error *err)
{
	cpu_list_for_each(cpu, &collector->counters->cpus) {
		int ret = collector->programs.cpus[cpu].counters_detached
				  ? 0
				  : samplers_open_cpu(&collector->samplers, cpu, err);

		if (ret && ret != -ENODEV)
			return ret;
	}
	return 0;
}

static int reopen_cpu(struct collector *collector, int cpu, struct cacheblame_error *err)
{
	const struct stack_sink *sink = &collector->sink;
	int ret = cpus_open_counters(collector, cpu, err);

	if (!ret && !collector->sampling_paused &&
	    collector->programs.control->phase == PHASE_MEASURING)
		ret = samplers_open_cpu(&collector->samplers, cpu, err);
	if (!ret && sink->cpu_returned)
		ret = sink->cpu_returned(sink->context, cpu, err);
	return ret;
}

/* The session goes on without a CPU whose events do not open, and tries again at each tick. */
static int recover_cpu(struct collector *collector, int cpu, bool came_or_went,
		       struct cacheblame_error *err)
{
	struct warnings *warnings = &collector->pending->warnings;
	struct cacheblame_error cause;
	struct cpu_list online;
	int ret = cpu_list_of_system("", "online", &online, err);

	if (ret)
		return ret;
	if (!cpu_list_has(&online, cpu)) {
		came_or_went = true;
		ret = flush_one(&collector->programs, cpu, FLUSH_DETACH, err);
		if (ret)
			return ret;
	} else if (reopen_cpu(collector, cpu, &cause)) {
		came_or_went |= cause.code == -ENODEV;
		if (cause.code != -ENODEV)
			ret = warnings_add(warnings, "cpu-not-counted",
					   "CPU %d is not fully measured: %s", cpu, cause.message);
	}
	collector->programs.cpus[cpu].stalled = false;

	if (!ret && came_or_went)
		ret = warnings_add(
			warnings, "cpu-hotplug",
			"CPU %d went offline or came online; what ran there while it had no counters is a gap in the coverage",
			cpu);
	else if (!ret)
		ret = warnings_add(
			warnings, "counter-failed",
			"a counter on CPU %d stopped in mid-run and was opened again; what ran there meanwhile is a gap in the coverage",
			cpu);
	return ret ? fail_no_memory(err) : 0;
}

int cpus_check_hotplug(struct collector *collector, struct cacheblame_error *err)
{
	const struct counter_fds *counters = collector->counters;
	struct cpu_list announced = {};

	if (collector->hotplug_fd >= 0)
		hotplug_read(collector->hotplug_fd, &announced);

	cpu_list_for_each(cpu, &counters->cpus) {
		const volatile struct cpu_state *state = &collector->programs.cpus[cpu];
		struct cpu_watch *watch = &collector->watches[cpu];
		/* Suspend takes CPUs away and back without an announcement. */
		bool came_or_went =
			cpu_list_has(&announced, cpu) ||
			(state->counters_detached && state->switches != watch->switches);
		int ret = 0;

		watch->switches = state->switches;
		if (came_or_went || state->stalled ||
		    watch->generation != counters->generations[cpu])
			ret = recover_cpu(collector, cpu, came_or_went, err);
		if (ret)
			return ret;
	}
	return 0;
}
