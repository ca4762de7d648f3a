/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What reload and off-CPU stacks need from the scheduler: each wait, and the slice after it. */
#pragma once

#include "bpf/entry.h"

/* Records the sampled wait under its stack, which then keys the slice that follows too. */
int resume_record_wait(__u64 stack_id);
/* Records the running task's time from cpu->since_ns to `now`. */
int resume_record_slice(__u64 now);

/* Notes that `task` runs from `now` on. `entry` is NULL if its wait is not known. */
INLINE void resume_begin(struct cpu_state *cpu, __u32 cpu_id, struct task_struct *task,
			 struct task_entry *entry, __u64 now)
{
	struct resume *resume = &cpu->resume;

	resume->at_ns = now;
	resume->scale = 0;
	if (!entry || !entry->left_ns || entry_waiting_since(entry) >= now ||
	    wait_spans_gap(entry)) {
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
		resume->weight_ns = weigh_wait(&entry->waits, now - resume->from_ns);
}
