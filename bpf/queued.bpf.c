// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Never attached: before a report, the loader has this fetch the uncharged run-queue time. */
#include "bpf/entry.h"

int entry_fetch_queued(__u64 address);

__noinline int entry_fetch_queued(__u64 address)
{
	struct task_struct *task = (struct task_struct *)address;
	volatile struct task_entry *entry = entry_find(task);
	__u64 opened_ns = entry ? entry->opened_ns : 0;
	struct sched_sums sums = {};

	if (!opened_ns)
		return 0;
	if (config.windows)
		sums = task_sched_sums(task);
	else
		sums.queued_ns = task_queued_ns(task);
	/* If the task has ended meanwhile, that was read from freed memory. */
	if (peek(task, start_time) != entry->thread_start_ns || entry->opened_ns != opened_ns ||
	    entry->notice_kind == NOTICE_RETIRED)
		return 0;
	entry->queued_ns = sums.queued_ns;
	if (config.windows)
		ENTRY_TAIL(entry, config)->fetched = sums;
	return 0;
}

/* The arguments are keys of `tasks`. A task iterator would walk every task outside the target too.
 */
SEC("raw_tp")
int fetch_queued(struct bpf_raw_tracepoint_args *ctx)
{
#pragma unroll
	for (int i = 0; i < TASKS_PER_FETCH; i++)
		entry_fetch_queued(ctx->args[i]);
	return 0;
}
