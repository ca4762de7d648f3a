/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Where only cgroups are asked for, a switch within one hands the open slice on and charges
 * nothing. Whoever holds the slice when it closes is charged for them all, so an entry's figures
 * mean something only in its cgroup's sum. That sum is still exact:
 *
 * - `off_cpu_ns` holds a task's whole presence, and the loader takes the on-CPU time off it.
 * - `runqueue_ns` is the kernel's own sum, which is fetched for each report.
 */
#pragma once

#include "bpf/task.h"

INLINE bool shares_slices(void)
{
	return config.may_share_slices && likely(control.shares_slices);
}

/* Within one tick only, so that a failed counter or a moved task is soon noticed. */
INLINE bool slice_can_pass_to(const struct cpu_state *cpu, struct task_struct *next,
			      __u64 next_cgroup)
{
	return config.may_share_slices && next_cgroup == cpu->cgroup_id && !task_is_idle(next) &&
	       cpu->shared_tick == bpf_jiffies64();
}

INLINE __u64 take_handovers(struct cpu_state *cpu)
{
	__u64 handovers;

	if (!config.may_share_slices)
		return 0;
	handovers = cpu->handovers;
	cpu->handovers = 0;
	return handovers;
}

/* The task may have been charged on another CPU since this slice began. */
INLINE void charge_presence(struct task_entry *entry, __u64 since_ns, __u64 now)
{
	__u64 from_ns = max(since_ns, entry->left_ns);

	if (now > from_ns)
		entry->totals.off_cpu_ns += now - from_ns;
}

/* A kernel that keeps no run-queue time leaves none to tell. */
INLINE bool can_tell_queued_time(struct task_struct *task)
{
	return !bpf_core_field_exists(task->sched_info.run_delay) ||
	       bpf_core_field_exists(task->se.cfs_rq);
}

/* How long the task has ever waited for a CPU. The kernel's sum lacks a wait that is still open. */
INLINE __u64 task_queued_ns(struct task_struct *task)
{
	__u64 closed_ns = task_run_delay_ns(task), since_ns, now;

	if (!bpf_core_field_exists(task->sched_info.last_queued) ||
	    !bpf_core_field_exists(task->se.cfs_rq))
		return closed_ns;
	since_ns = peek(task, sched_info.last_queued);
	if (!since_ns)
		return closed_ns;
	/* This CPU is busy, so its copy of the scheduler's clock is fresh. */
	now = BPF_CORE_READ(current_task(), se.cfs_rq, rq, clock);
	return closed_ns + (now > since_ns ? now - since_ns : 0);
}

/* Sets rather than adds, so that it does no harm for two CPUs to do it at once. */
INLINE void set_queued(struct task_entry *entry, __u64 queued_ns)
{
	if (queued_ns > entry->run_delay_ns)
		entry->totals.runqueue_ns = queued_ns - entry->run_delay_ns;
}
