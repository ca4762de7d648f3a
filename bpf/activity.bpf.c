// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Each CPU sums a slot in a small table of its own, so that a switch updates no hash map. */
#include "bpf/activity.h"

#include "bpf/aggregate.h"
#include "bpf/runs.h"

#define for_each_blame_sampler(i)                   \
	for (int(i) = 0; (i) < MAX_SAMPLERS; (i)++) \
		if (config.blame_samplers >> (i)&1)

INLINE struct agg_key slot_key(const struct cpu_state *cpu, enum agg_kind kind, int sampler)
{
	return (struct agg_key){
		.cache = cpu->samplers[sampler].cache,
		.slot = cpu->slot_end_ns / ACTIVITY_SLOT_NS - 1,
		.kind = kind,
		.epoch = cpu->epoch,
		.sampler = sampler,
	};
}

/* Tells the loader that the sums of `slots` slots from this one on are no fit comparison. */
__noinline int activity_spoil(__u64 slots)
{
	struct cpu_state *cpu = this_cpu();
	struct agg_value nothing = {};

	if (!config.blame_samplers || !cpu)
		return 0;
#pragma nounroll
	for_each_blame_sampler(i) {
		struct agg_key key = slot_key(cpu, AGG_SPOILT_SLOTS, i);

		key.process.kind = PROCESS_IDLE;
		key.age = min(slots, 255);
		if (!agg_add(cpu, &wait_aggs, &key, &nothing))
			cpu->unplaced_activity++;
	}
	return 0;
}

__noinline int activity_spill(__u64 index)
{
	struct cpu_state *cpu = this_cpu();
	struct slot_sums *sums;

	if (!config.blame_samplers || !cpu || index >= SLOT_SUMS)
		return 0;
	sums = &cpu->slot_sums[index];
	if (!sums->on_cpu_ns)
		return 0;
#pragma nounroll
	for_each_blame_sampler(i) {
		struct agg_key key = slot_key(cpu, AGG_ACTIVITY, i);
		struct agg_value value = { .samples = sums->on_cpu_ns,
					   .count = sums->counts[i].work,
					   .weight = sums->counts[i].misses };

		key.process = sums->process;
		key.in_target = sums->in_target;
		copy_comm(value.comm, sums->comm);
		if (!agg_add(cpu, &wait_aggs, &key, &value))
			cpu->unplaced_activity++;
		sums->counts[i].work = sums->counts[i].misses = 0;
	}
	sums->on_cpu_ns = 0;
	return 0;
}

__noinline int activity_spill_all(void)
{
	struct cpu_state *cpu = this_cpu();

	if (!config.blame_samplers || !cpu)
		return 0;
#pragma unroll
	for (int index = 0; index < SLOT_SUMS; index++)
		activity_spill(index);
	if (cpu->slot_was_multiplexed)
		activity_spoil(1);
	cpu->slot_was_multiplexed = false;
	return 0;
}

INLINE __u64 counted(struct cpu_state *cpu, __u64 counter)
{
	const struct counter_total *moved = &cpu->counters[counter % MAX_COUNTERS].moved;

	cpu->slot_was_multiplexed |= moved->uncovered_ns != 0;
	return moved->count;
}

INLINE void add_run(struct cpu_state *cpu, const struct recent_run *run, __u64 run_ns,
		    bool was_read)
{
	struct process_key process = run->process;
	struct slot_sums *sums;
	__u64 index;

	/* Counters go unread within a cgroup, so nothing finer is known. */
	if (config.cgroups_only) {
		process.pid = -1;
		process.start_ns = 0;
	}
	index = (config.cgroups_only ? process.cgroup_id : (__u64)process.pid) & (SLOT_SUMS - 1);
	sums = &cpu->slot_sums[index];
	if (unlikely(!sums->on_cpu_ns || sums->process.start_ns != process.start_ns ||
		     sums->process.cgroup_id != process.cgroup_id ||
		     sums->process.pid != process.pid || sums->in_target != cpu->selected)) {
		activity_spill(index);
		sums->process = process;
		sums->in_target = cpu->selected;
		copy_comm(sums->comm, run->comm);
	}

	sums->on_cpu_ns += run_ns ?: 1;
	if (!was_read)
		return;
#pragma unroll
	for_each_blame_sampler(i) {
		sums->counts[i].misses += counted(cpu, config.sampled_counters[i]);
		if (config.work_counters[i] != NO_COUNTER)
			sums->counts[i].work += counted(cpu, config.work_counters[i]);
	}
}

__noinline int activity_charge(__u64 run_ns, int was_read)
{
	struct cpu_state *cpu = this_cpu();
	const struct recent_run *run;
	bool counts;

	if (!config.blame_samplers || !cpu)
		return 0;
	run = run_at(cpu, cpu->nr_runs - 1);
	counts = cpu->slot_end_ns && run->process.kind != PROCESS_IDLE;
	if (counts)
		add_run(cpu, run, run_ns, was_read);
	if (likely(run->end_ns < cpu->slot_end_ns))
		return 0;

	/* No tick split this run, as on a nohz_full CPU or one that a hypervisor held. */
	if (counts && run->end_ns >= cpu->slot_end_ns + ACTIVITY_SLOT_NS)
		activity_spoil((run->end_ns - cpu->slot_end_ns) / ACTIVITY_SLOT_NS + 2);
	activity_spill_all();
	cpu->slot_end_ns = (run->end_ns / ACTIVITY_SLOT_NS + 1) * ACTIVITY_SLOT_NS;
	return 0;
}
