/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Counting in windows. In the gap between two, the switch program is detached, so every task of the
 * target seems to wait. The scheduler's own sums then tell the loader how long each really ran.
 */
#pragma once

#include "bpf/task.h"

/* slice_split(), in a gap: makes the running task's entry agree with where it now belongs. */
int gap_review(int selected);

INLINE bool cpu_is_in_gap(const struct cpu_state *cpu)
{
	return config.windows && cpu->in_gap;
}

INLINE bool session_is_in_gap(void)
{
	return config.windows && control.unseen_until_ns == GAP_IS_OPEN;
}

/* The task may then have run since, so neither the wait's start nor its cause is known. */
INLINE bool wait_spans_gap(const struct task_entry *entry)
{
	return config.windows && entry->left_ns < control.unseen_until_ns;
}

INLINE struct sched_sums task_sched_sums(struct task_struct *task)
{
	return (struct sched_sums){
		.runtime_ns = peek(task, se.sum_exec_runtime),
		.queued_ns = task_queued_ns(task),
		.switches = peek(task, nvcsw) + peek(task, nivcsw),
	};
}

/* A slice holds the time that interrupts and a hypervisor took, and a task's runtime may not. */
INLINE void note_hidden_time(struct cpu_state *cpu, struct task_struct *task, __u64 slice_ns)
{
	struct rq *rq;
	__u64 hidden_ns;

	if (!bpf_core_field_exists(task->se.cfs_rq))
		return;
	rq = peek(peek(task, se.cfs_rq), rq);
	hidden_ns = peek(rq, clock) - peek(rq, clock_task);
	if (cpu->selected && !cpu->idling) {
		cpu->busy_ns += slice_ns;
		cpu->hidden_ns += min(hidden_ns - cpu->rq_hidden_ns, slice_ns);
	}
	cpu->rq_hidden_ns = hidden_ns;
}

/* A child of the loader's process keeps a closed link attached, beside the next window's. */
INLINE bool switch_was_seen(struct cpu_state *cpu, struct task_struct *prev)
{
	__u64 stamp = (__u64)prev + task_switches(prev), last = cpu->switch_stamp;

	cpu->switch_stamp = stamp;
	return stamp == last;
}

/* What a cold cache may add to the cost of a switch. */
#define COLD_SWITCH_NS 8000

/*
 * One timed switch stands for hundreds, so one during which the host paused this CPU would pass for
 * a storm. A real one wakes the loader, long before its next tick.
 */
INLINE __u64 weigh_timed_switch(struct cpu_state *cpu, __u64 spent_ns)
{
	__u64 slowest_ns = cpu->slowest_switch_ns;

	spent_ns = min(spent_ns, COLD_SWITCH_NS + 4 * slowest_ns);
	cpu->slowest_switch_ns = max(spent_ns, slowest_ns - slowest_ns / 16);
	if (cpu->timed_ns + spent_ns > cpu->alarm_ns)
		wake_loader();
	return spent_ns;
}
