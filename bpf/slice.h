/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A slice is a stretch of one task on one CPU. Interrupts are off, or flushes are kept out. */
#pragma once

#include "bpf/counters.h"
#include "bpf/resume.h"
#include "bpf/target.h"

/*
 * Charges the running task up to `now`, to the cgroup in which the slice began. Its wait is
 * charged here too, rather than when it ended, so that a switch looks up only one task. Returns
 * its entry, with a wait open from `now`, or NULL for idle and for a task without one.
 */
INLINE struct task_entry *slice_charge(struct cpu_state *cpu, __u32 cpu_id,
				       struct task_struct *task, __u64 now, bool leaving, bool read)
{
	struct totals *totals = &cpu->idle, *also = NULL;
	__u64 slice_ns = now - cpu->since_ns;
	struct task_entry *entry = NULL;

	if (!cpu->idling) {
		entry = entry_find(task);
		if (entry)
			entry_end_wait(entry, task, cpu->since_ns);
		if (entry && entry->party.cgroup_id != cpu->cgroup_id) {
			entry->left_ns = 0;
			entry_retire(cpu, entry);
			entry = NULL;
		}
		if (!entry)
			entry = entry_open(task, cpu->cgroup_id, cpu->since_ns);

		if (entry) {
			entry->left_ns = now;
			entry->left_cpu = cpu_id;
			totals = &entry->totals;
		} else {
			cpu->lost_tasks++;
			totals = &cpu->overflow;
		}
		if (config.per_cpu) {
			also = &cpu->busy;
			also->on_cpu_ns += slice_ns;
			also->switches += leaving;
		}
		if (config.reload_samplers)
			resume_file_slice(cpu, now);
	}

	totals->on_cpu_ns += slice_ns;
	totals->switches += leaving;
	if (read)
		counters_read(cpu, cpu_id, now, totals, also);
	return entry;
}

/*
 * Closes the slice of the task that is running here, and opens its next. `selected` says whether
 * it is in the target from now on.
 */
SUBPROGRAM struct task_entry *slice_settle(struct cpu_state *cpu, struct task_struct *task,
					   bool selected)
{
	__u32 cpu_id = bpf_get_smp_processor_id();
	__u64 in_cgroup = cgroup_id(task_cgroup(task));
	bool goes_on = cpu->selected && in_cgroup == cpu->cgroup_id;
	__u64 now = bpf_ktime_get_ns();
	struct task_entry *entry = NULL;

	selected = selected && cpu->watched;
	if (cpu->selected) {
		entry = slice_charge(cpu, cpu_id, task, now, false, true);
		if (entry && !selected)
			entry->left_ns = 0;
	} else if (selected) {
		counters_read(cpu, cpu_id, now, NULL, NULL);
	}

	cpu->selected = selected;
	cpu->idling = task_is_idle(task);
	cpu->since_ns = now;
	cpu->cgroup_id = in_cgroup;
	if (config.follow_waits && !goes_on)
		resume_begin(cpu, cpu_id, task, NULL, now);
	return entry;
}
