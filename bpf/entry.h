/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The life of a task's entry: opened, charged for its waits, and retired to the loader. */
#pragma once

#include "bpf/gap.h"
#include "bpf/sharing.h"

/* Returns whether the map had room. The entry starts with no open wait. */
int entry_open(__u64 address, __u64 in_cgroup, __u64 now);
/* Hands the entry's totals to the loader, or failing that to the overflow row, and frees it. */
int entry_retire(__u64 address);

INLINE struct task_entry *entry_find(struct task_struct *task)
{
	return bpf_map_lookup_elem(&tasks, &task);
}

/* For a task that has left the target. It may come back, so its entry is kept if it can be. */
INLINE void entry_suspend(struct task_entry *entry)
{
	entry->left_ns = 0;
	if (shares_slices() || config.windows)
		entry_retire(entry->address);
}

/* The gaps between samples of short waits lie between one and two thresholds. */
INLINE __u32 mean_sample_gap_ns(void)
{
	return control.wait_threshold_ns * 3 / 2;
}

INLINE void wait_sampler_start(struct wait_sampler *sampler)
{
	sampler->weight_ns = mean_sample_gap_ns();
	sampler->until_ns = (__s32)(bpf_get_prandom_u32() % sampler->weight_ns);
}

/*
 * The time that a wait stands for, or 0 if it is not sampled. Sample points lie along a thread's
 * short waits laid end to end, at random gaps so that no rhythm can dodge them.
 */
INLINE __u64 weigh_wait(struct wait_sampler *sampler, __u64 wait_ns)
{
	__u32 threshold_ns = control.wait_threshold_ns;
	__u64 weight_ns = sampler->weight_ns;

	if (wait_ns >= threshold_ns)
		return wait_ns;
	sampler->until_ns -= (__s32)wait_ns;
	if (sampler->until_ns >= 0)
		return 0;
	sampler->until_ns += (__s32)(threshold_ns + bpf_get_prandom_u32() % threshold_ns);
	sampler->weight_ns = mean_sample_gap_ns();
	return weight_ns;
}

/* When the entry's open wait began, as far as the measurement goes. */
INLINE __u64 entry_waiting_since(const struct task_entry *entry)
{
	__u64 start_ns = control.start_ns;

	return max(entry->left_ns, start_ns);
}

/* Charges any wait that ended at `resumed_ns`. Returns its run-queue time, or 0 if it spans a gap.
 */
INLINE __u64 entry_end_wait(struct task_entry *entry, struct task_struct *task, __u64 resumed_ns)
{
	__s64 wait_ns = (__s64)(resumed_ns - entry_waiting_since(entry));
	__u64 run_delay_ns, queued_ns;

	if (!entry->left_ns || wait_ns < 0)
		wait_ns = 0;
	entry->totals.off_cpu_ns += wait_ns;
	if (shares_slices())
		return 0;

	run_delay_ns = task_run_delay_ns(task);
	queued_ns = run_delay_ns - entry->run_delay_ns;
	entry->run_delay_ns = run_delay_ns;
	if ((entry->left_how & AFTER_PREEMPTION && !wait_spans_gap(entry)) ||
	    queued_ns > (__u64)wait_ns)
		queued_ns = wait_ns;
	entry->totals.runqueue_ns += queued_ns;
	return wait_spans_gap(entry) ? 0 : queued_ns;
}
