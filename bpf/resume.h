/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What reload and off-CPU stacks need from the scheduler: each wait, and the slice after it. */
#pragma once

#include "bpf/entry.h"

/* Records the sampled wait under its stack, which then keys the slice that follows too. */
int resume_record_wait(__u64 stack_id);
/* Records the running task's time from cpu->since_ns to `now`. */
int resume_record_slice(__u64 now);

/*
 * The off-CPU time that a wait's stack will stand for, or 0 to take none. Sample points lie along
 * a thread's short waits laid end to end, at random gaps so that no rhythm can dodge them.
 */
INLINE __u64 weigh_wait(struct task_entry *entry, __u64 wait_ns)
{
	__u32 threshold_ns = control.wait_threshold_ns;
	__u64 weight_ns = entry->sample_weight_ns;

	if (wait_ns >= threshold_ns)
		return wait_ns;
	entry->until_sample_ns -= (__s32)wait_ns;
	if (entry->until_sample_ns >= 0)
		return 0;
	entry->until_sample_ns += (__s32)(threshold_ns + bpf_get_prandom_u32() % threshold_ns);
	entry->sample_weight_ns = mean_sample_gap_ns();
	return weight_ns;
}

/* Notes that `task` runs from `now` on. `entry` is NULL if its wait is not known. */
INLINE void resume_begin(struct cpu_state *cpu, __u32 cpu_id, struct task_struct *task,
			 struct task_entry *entry, __u64 now)
{
	struct resume *resume = &cpu->resume;

	resume->at_ns = now;
	resume->scale = 0;
	if (!entry || !entry->left_ns || entry_waiting_since(entry) >= now) {
		resume->process = task_process_key(task, cpu->cgroup_id);
		resume->wait_class = AFTER_NOTHING;
		return;
	}

	resume->process = entry->process;
	resume->process.cgroup_id = cpu->cgroup_id;
	resume->from_ns = entry_waiting_since(entry);
	resume->exposed_ns = entry->exposed_ns ?: resume->from_ns;
	resume->from_cpu = entry->left_cpu;
	resume->wait_class = entry->left_how | (entry->left_cpu != cpu_id ? AFTER_MIGRATION : 0);
	resume->others_ran = entry->left_cpu != cpu_id || cpu->arrivals - entry->left_arrivals > 1;
	if (config.wait_stacks)
		resume->weight_ns = weigh_wait(entry, now - resume->from_ns);
}
