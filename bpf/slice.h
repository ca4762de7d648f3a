/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A slice is a stretch of one task on one CPU. Interrupts are off, or flushes are kept out. */
#pragma once

#include "bpf/counters.h"
#include "bpf/resume.h"
#include "bpf/target.h"

/*
 * Closes the slice of the task that is running here, and opens its next. `selected` says whether
 * it is in the target from now on.
 */
int slice_settle(int selected);
/* Makes the running task the owner of the open slice, when the kernel did not report its arrival.
 */
int slice_adopt(int selected, int just_arrived);

/* The running task's entry for the cgroup in which its slice began, with its last wait charged. */
INLINE struct task_entry *slice_entry(struct cpu_state *cpu, struct task_struct *task)
{
	struct task_entry *entry = entry_find(task);

	if (entry) {
		entry_end_wait(entry, task, cpu->since_ns);
		if (entry->party.cgroup_id == cpu->cgroup_id)
			return entry;
		entry->left_ns = 0;
		entry_retire(bpf_get_current_task());
	}
	entry_open(bpf_get_current_task(), cpu->cgroup_id, cpu->since_ns);
	return entry_find(task);
}

/*
 * Charges the running task's time up to `now`, and returns the totals that its counts belong in.
 * Its wait is charged here too, rather than when it ended, so that a switch looks up one task
 * only. `*found` becomes its entry if it has one, with a wait open from `now`.
 */
INLINE struct totals *slice_charge(struct cpu_state *cpu, __u32 cpu_id, struct task_struct *task,
				   __u64 now, bool leaving, struct task_entry **found)
{
	__u64 slice_ns = now - cpu->since_ns;
	struct totals *totals = &cpu->idle;

	if (!cpu->idling) {
		struct task_entry *entry = slice_entry(cpu, task);

		if (entry) {
			entry->left_ns = now;
			entry->left_cpu = cpu_id;
			totals = &entry->totals;
			*found = entry;
		} else {
			cpu->lost_tasks++;
			totals = &cpu->overflow;
		}
		if (config.per_cpu) {
			cpu->busy.on_cpu_ns += slice_ns;
			cpu->busy.switches += leaving;
		}
		if (config.reload_samplers)
			resume_file_slice(now);
	}
	totals->on_cpu_ns += slice_ns;
	totals->switches += leaving;
	return totals;
}
