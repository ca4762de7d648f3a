/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Who ran on each CPU lately, in or outside the target. Delays and activity both start from it. */
#pragma once

#include "bpf/task.h"

INLINE struct recent_run *run_at(struct cpu_state *cpu, __u64 position)
{
	__u64 index = position & (RECENT_RUNS - 1);

	return &cpu->runs[index];
}

INLINE void copy_comm(char *to, const char *from)
{
	__builtin_memcpy(__builtin_assume_aligned(to, 8), __builtin_assume_aligned(from, 8),
			 COMM_SIZE);
}

INLINE void run_describe(struct recent_run *run, struct task_struct *task)
{
	run->process = task_process_key(task, cgroup_id(task_cgroup(task)));
	if (run->process.kind == PROCESS_TASK)
		task_comm(peek(task, group_leader), run->comm);
}

/* Call this before the CPU's state moves on to the next slice. `entry` may be NULL. */
INLINE void runs_append(struct cpu_state *cpu, struct task_struct *task,
			const struct task_entry *entry, __u64 now)
{
	struct recent_run *run = run_at(cpu, cpu->nr_runs);

	if (entry) {
		run->process = entry->process;
		copy_comm(run->comm, entry->comm);
	} else if (cpu->slice_is_mixed) {
		run->process = (struct process_key){ .kind = PROCESS_OVERFLOW };
	} else {
		run_describe(run, task);
	}
	run->end_ns = now;
	cpu->nr_runs++;
	cpu->slice_is_mixed = false;
}

/* The first run that ended at `time_ns` or later, or else the latest. */
INLINE struct recent_run *runs_find(struct cpu_state *cpu, __u64 time_ns)
{
	__u64 position = cpu->nr_runs - 1;

	/* Steps back by halves, without branches. Runs never written end at 0, and so stop it. */
#pragma unroll
	for (__u64 step = RECENT_RUNS / 2; step; step /= 2) {
		__u64 earlier = run_at(cpu, position - step)->end_ns - time_ns;

		barrier_var(earlier);
		position -= (~earlier >> 63) * step;
	}
	return run_at(cpu, position);
}

/* Switches between outsiders are read too, but only so many in a tick: a storm must stay cheap. */
INLINE bool may_read_outsider(struct cpu_state *cpu)
{
	__u64 tick = bpf_jiffies64();

	if (tick != cpu->outsider_tick) {
		cpu->outsider_tick = tick;
		cpu->outsider_reads = 0;
	}
	return cpu->watched && cpu->outsider_reads++ < config.outsider_reads_per_tick;
}
