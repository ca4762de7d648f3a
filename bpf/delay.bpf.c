// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "bpf/delay.h"

#include "bpf/aggregate.h"
#include "bpf/entry.h"
#include "bpf/runs.h"

/* A wait this long may have had several holders, or have been a cgroup's throttling. */
#define LONG_DELAY_NS 1000000
#define MOMENTS_OF_LONG_DELAY 4
#define THROTTLED_LEVELS 8

__noinline int task_throttles(__u64 address)
{
	struct task_struct *task = (struct task_struct *)address;
	struct task_group *group = NULL;
	__u32 throttles = 0;

	if (!config.follow_waits || !bpf_core_field_exists(group->cfs_bandwidth.nr_throttled))
		return 0;
	group = peek(task, sched_task_group);
#pragma nounroll
	for (int level = 0; level < THROTTLED_LEVELS; level++) {
		throttles += BPF_CORE_READ(group, cfs_bandwidth.nr_throttled);
		group = peek(group, parent);
	}
	return (int)throttles;
}

/* Whether a cgroup of the task that has been throttled got new quota after `from_ns`. */
__noinline int quota_refilled_since(__u64 address, __u64 from_ns)
{
	struct task_struct *task = (struct task_struct *)address;
	struct task_group *group = NULL;
	__u64 latest_ns = 0;

	if (!config.follow_waits || !bpf_core_field_exists(group->cfs_bandwidth.nr_throttled))
		return 0;
	group = peek(task, sched_task_group);
#pragma nounroll
	for (int level = 0; level < THROTTLED_LEVELS; level++) {
		__s64 refill_ns = BPF_CORE_READ(group, cfs_bandwidth.period_timer.node.expires) -
				  BPF_CORE_READ(group, cfs_bandwidth.period);

		if (BPF_CORE_READ(group, cfs_bandwidth.nr_throttled) &&
		    refill_ns > (__s64)latest_ns)
			latest_ns = refill_ns;
		group = peek(group, parent);
	}
	return latest_ns >= from_ns;
}

/* Charges whoever ran at `time_ns` on the CPU that the task was then queued on. 0 for throttling.
 */
__noinline int delay_record_moment(__u64 address, __u64 time_ns, __u64 weight_ns)
{
	struct task_entry *entry = entry_find((struct task_struct *)address);
	struct agg_value delay = { .samples = 1, .weight = weight_ns };
	struct agg_key key = { .kind = AGG_DELAY, .evictor.kind = PROCESS_THROTTLE };
	struct cpu_state *cpu = this_cpu(), *queue = cpu;

	if (!config.follow_waits || !entry || !cpu)
		return 0;
	if (time_ns < entry->pulled_ns)
		queue = array_at(&cpus, entry->pulled_from);
	if (!queue)
		return 0;
	if (time_ns && time_ns < run_at(queue, queue->nr_runs)->end_ns) {
		/* The CPU has switched too often since to remember. */
		key.evictor.kind = PROCESS_OVERFLOW;
	} else if (time_ns) {
		struct recent_run run = *runs_find(queue, time_ns);

		/* The task that this one was pulled from behind may be running still. */
		if (run.end_ns < time_ns)
			run_describe(&run, (struct task_struct *)queue->task);
		key.evictor = run.process;
		copy_comm(delay.evictor_comm, run.comm);
	}
	key.process = entry->process;
	key.epoch = cpu->epoch;
	key.shard = agg_shard();
	if (!agg_add(cpu, &wait_aggs, &key, &delay))
		cpu->losses[CONTEXT_SCHEDULER].reload_aggs++;
	return 0;
}

__noinline int delay_record(__u64 address, __u64 queued_ns, __u64 weight_ns)
{
	struct task_entry *entry = entry_find((struct task_struct *)address);
	__u64 moments = queued_ns < LONG_DELAY_NS ? 1 : MOMENTS_OF_LONG_DELAY;
	__u64 from_ns, gap_ns, time_ns;
	struct cpu_state *cpu = this_cpu();

	if (!config.follow_waits || !entry || !cpu)
		return 0;
	cpu->delays++;
	from_ns = cpu->since_ns - queued_ns;
	if (queued_ns >= LONG_DELAY_NS) {
		__u32 before = entry->throttles;

		entry->throttles = task_throttles(address);
		if (entry->throttles != before && quota_refilled_since(address, from_ns))
			return delay_record_moment(address, 0, weight_ns);
	}

	gap_ns = (cpu->since_ns - from_ns) / moments;
	time_ns = from_ns + (gap_ns * (bpf_get_prandom_u32() & 0xffff) >> 16);
#pragma unroll
	for (__u64 i = 0; i < MOMENTS_OF_LONG_DELAY; i++) {
		if (i < moments)
			delay_record_moment(address, time_ns + i * gap_ns, weight_ns / moments);
	}
	return 0;
}

/* A task that the balancer pulls from a run queue has waited for that CPU's tasks so far. */
SEC("raw_tp/sched_migrate_task")
int BPF_PROG(on_migration, struct task_struct *task)
{
	struct cpu_state *cpu = this_cpu();
	struct task_entry *entry;

	if (cpu)
		cpu->other_tracepoints++;
	entry = peek(task, on_rq) == TASK_ON_RQ_MIGRATING ? entry_find(task) : NULL;
	if (entry) {
		entry->pulled_ns = bpf_ktime_get_ns();
		entry->pulled_from = peek(task, wake_cpu);
	}
	return 0;
}
