// SPDX-License-Identifier: BSD-2-Clause
/* Keeping every measured CPU equipped with counters and samplers, as CPUs come and go. */
#include <bpf/bpf.h>

#include "collect/live/hotplug.h"
#include "collect/live/state.h"
#include "events/diagnose.h"

/* No program runs on an offline CPU, so the flush's work can be done from here. */
static void flush_offline(struct programs *programs, int cpu, enum flush_job job)
{
	volatile struct cpu_state *state = &programs->cpus[cpu];

	state->epoch = programs->epoch;
	state->blind = true;
	/* Or the whole time offline would be charged to idle. */
	state->selected = state->based = false;
	state->task = 0;
	if (job == FLUSH_START || job == FLUSH_STOP)
		state->running = job == FLUSH_START;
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

	for (int cpu = 0; cpu < collector->bank->nr_cpus; cpu++) {
		int ret = 0;

		/* A CPU that -C leaves out only ends waits, and is spared the interrupt. */
		if (programs->cpus[cpu].watched)
			ret = flush_one(programs, cpu, job, err);
		else if (job != FLUSH_SETTLE)
			programs->cpus[cpu].running = job == FLUSH_START;
		if (ret)
			return ret;
	}
	return 0;
}

static int install_slot(const struct collector *collector, uint32_t slot)
{
	int fd = collector->bank->fds[slot];

	return fd < 0 ? 0
		      : bpf_map_update_elem(collector->programs.maps.counters, &slot, &fd, BPF_ANY);
}

static int install_counters(struct collector *collector, int cpu, struct cacheblame_error *err)
{
	const struct bank *bank = collector->bank;
	int ret = install_slot(collector, bank_witness_slot(bank, cpu));

	for (size_t counter = 0; !ret && counter < bank->nr_counters; counter++)
		ret = install_slot(collector, cpu * bank->nr_counters + counter);
	if (ret)
		return diagnose_bpf("hand a counter to the BPF programs", ret, err);
	collector->watches[cpu].generation = bank->generations[cpu];
	return 0;
}

/* Should the CPU get no new counters, the programs must not find the old ones. */
static void remove_counters(const struct collector *collector, int cpu)
{
	size_t nr_counters = collector->bank->nr_counters;

	for (uint32_t slot = cpu * nr_counters; slot < (cpu + 1) * nr_counters; slot++)
		bpf_map_delete_elem(collector->programs.maps.counters, &slot);
}

int cpus_equip(struct collector *collector, int cpu, struct cacheblame_error *err)
{
	struct programs *programs = &collector->programs;
	uint32_t installed = collector->watches[cpu].generation;
	struct bank *bank = collector->bank;
	int ret = 0;

	if (installed) {
		ret = flush_one(programs, cpu, FLUSH_BLIND, err);
		remove_counters(collector, cpu);
	}
	/* A session that shares the bank may have opened them anew already. */
	if (!ret && bank->generations[cpu] == installed)
		ret = bank_open_cpu(bank, cpu, err);
	return ret ?: install_counters(collector, cpu, err) ?: flush_one(programs, cpu, FLUSH_UNBLIND, err);
}

int cpus_open_samplers(struct collector *collector, struct cacheblame_error *err)
{
	cpu_list_for_each(cpu, &collector->bank->cpus) {
		int ret = collector->programs.cpus[cpu].blind
				  ? 0
				  : samplers_open_cpu(&collector->samplers, cpu, err);

		if (ret && ret != -ENODEV)
			return ret;
	}
	return 0;
}

static int revive(struct collector *collector, int cpu, struct cacheblame_error *err)
{
	const struct stack_sink *sink = &collector->sink;
	int ret = cpus_equip(collector, cpu, err);

	if (!ret && !collector->resting && collector->programs.control->phase == PHASE_MEASURING)
		ret = samplers_open_cpu(&collector->samplers, cpu, err);
	if (!ret && sink->cpu_returned)
		ret = sink->cpu_returned(sink->context, cpu, err);
	return ret;
}

/* The session goes on without a CPU that cannot be equipped, and tries again at each tick. */
static int tend(struct collector *collector, int cpu, bool came_or_went,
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
		ret = flush_one(&collector->programs, cpu, FLUSH_BLIND, err);
		if (ret)
			return ret;
	} else if (revive(collector, cpu, &cause)) {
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

int cpus_tend(struct collector *collector, struct cacheblame_error *err)
{
	const struct bank *bank = collector->bank;
	struct cpu_list announced = {};

	if (collector->hotplug_fd >= 0)
		hotplug_read(collector->hotplug_fd, &announced);

	cpu_list_for_each(cpu, &bank->cpus) {
		const volatile struct cpu_state *state = &collector->programs.cpus[cpu];
		struct cpu_watch *watch = &collector->watches[cpu];
		/* Suspend takes CPUs away and back without an announcement. */
		bool came_or_went = cpu_list_has(&announced, cpu) ||
				    (state->blind && state->switches != watch->switches);
		int ret = 0;

		watch->switches = state->switches;
		if (came_or_went || state->stalled || watch->generation != bank->generations[cpu])
			ret = tend(collector, cpu, came_or_went, err);
		if (ret)
			return ret;
	}
	return 0;
}
