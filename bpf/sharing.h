/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Where only cgroups are asked for, a switch within one hands the open slice on and charges
 * nothing. Whoever holds the slice when it closes is charged for them all, so an entry's figures
 * mean something only in its cgroup's sum. That sum is still exact:
 *
 * - `off_cpu_ns` holds a task's whole presence, and the loader takes the on-CPU time off it.
 * - The run-queue time is how far `queued_ns` has risen, so an entry must not outlive its task's
 *   stay in the target.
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
