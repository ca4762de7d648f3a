/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A slice is a stretch of one task on one CPU. Interrupts are off, or flushes are kept out. */
#pragma once

#include "bpf/activity.h"
#include "bpf/counters.h"
#include "bpf/delay.h"
#include "bpf/resume.h"
#include "bpf/runs.h"
#include "bpf/target.h"

/*
 * Closes the slice of the task that is running here, and opens its next. `selected` says whether
 * it is in the target from now on.
 */
int slice_split(int selected);
/* Makes the running task the owner of the open slice, when the kernel did not report its arrival.
 */
int slice_adopt(int selected, int just_arrived);

/* The running task's entry for the cgroup in which its slice began, with its last wait charged. */
INLINE struct task_entry *slice_entry(struct cpu_state *cpu, struct task_struct *task)
{
	struct task_entry *entry = entry_find(task);

	if (likely(entry)) {
		__u64 queued_ns = entry_end_wait(entry, task, cpu->since_ns);
		__u64 weight_ns = config.follow_waits ? weigh_wait(&entry->delays, queued_ns) : 0;

		if (unlikely(weight_ns))
			delay_record(bpf_get_current_task(), queued_ns, weight_ns);
		if (likely(entry->process.cgroup_id == cpu->cgroup_id))
			return entry;
		entry->left_ns = 0;
		entry_retire(bpf_get_current_task());
	}
	entry_open(bpf_get_current_task(), cpu->cgroup_id, cpu->since_ns);
	return entry_find(task);
}

INLINE void totals_charge(struct totals *totals, const struct cpu_state *cpu, __u64 slice_ns,
			  __u64 switches, bool was_read)
{
	totals->on_cpu_ns += slice_ns;
	totals->switches += switches;
	if (was_read)
		counters_charge(cpu, totals);
}

/*
 * Charges the running task's time up to `now`, and its counts if they have just been read. Its wait
 * is charged here too, rather than when it ended, so that a switch looks up one task only. Returns
 * its entry if it has one, with a wait open from `now`.
 */
INLINE struct task_entry *slice_charge(struct cpu_state *cpu, __u32 cpu_id,
				       struct task_struct *task, __u64 now, bool leaving,
				       bool was_read)
{
	__u64 slice_ns = now - cpu->since_ns, switches = leaving + take_handovers(cpu);
	struct totals *totals = &cpu->idle;
	struct task_entry *entry = NULL;

	if (!cpu->idling) {
		entry = slice_entry(cpu, task);
		if (likely(entry)) {
			if (shares_slices())
				charge_presence(entry, cpu->since_ns, now);
			entry->left_ns = now;
			entry->left_cpu = cpu_id;
			totals = &entry->totals;
		} else {
			cpu->lost_tasks++;
			totals = &cpu->overflow;
		}
		if (config.per_cpu)
			totals_charge(&cpu->busy, cpu, slice_ns, switches, was_read);
		if (config.reload_samplers)
			resume_record_slice(now);
	}
	totals_charge(totals, cpu, slice_ns, switches, was_read);
	return entry;
}

/* Notes the slice that ends at `now` for the sake of its neighbours, whoever's it was. */
INLINE void slice_publish(struct cpu_state *cpu, struct task_struct *task,
			  const struct task_entry *entry, __u64 now, bool was_read)
{
	if (config.windows)
		note_hidden_time(cpu, task, now - cpu->since_ns);
	if (config.follow_waits)
		runs_append(cpu, task, entry, now);
	if (config.blame_samplers)
		activity_charge(now - cpu->since_ns, was_read);
}
