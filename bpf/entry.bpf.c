// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Opening and retiring entries. */
#include "bpf/entry.h"

#include "bpf/counters.h"
#include "bpf/delay.h"

__noinline int entry_open(__u64 address, __u64 in_cgroup, __u64 now)
{
	struct task_struct *task = (struct task_struct *)address;
	struct task_entry *entry = array_at(&blank_entry, 0);

	if (!entry || bpf_map_update_elem(&tasks, &task, entry, BPF_ANY))
		return false;
	entry = entry_find(task);
	if (!entry)
		return false;

	entry->address = address;
	entry->process = task_process_key(task, in_cgroup);
	entry->tid = task_visible_id(task);
	entry->thread_start_ns = peek(task, start_time);
	entry->run_delay_ns = shares_slices() ? task_queued_ns(task) : task_run_delay_ns(task);
	entry->left_cpu = peek(task, wake_cpu);
	entry->named_ns = now;
	task_comm(peek(task, group_leader), entry->comm);
	task_comm(task, entry->thread_comm);
	if (config.wait_stacks) {
		entry->left_switches = task_switches(task);
		wait_sampler_start(&entry->waits);
	}
	if (config.follow_waits) {
		entry->throttles = task_throttles(address);
		wait_sampler_start(&entry->delays);
	}
	if (config.windows) {
		struct entry_tail *tail = ENTRY_TAIL(entry, config);

		tail->fetched = tail->at_open = task_sched_sums(task);
	}
	barrier();
	entry->opened_ns = now;
	return true;
}

INLINE void totals_add(struct totals *into, const struct totals *from)
{
#pragma unroll
	for (int i = 0; i < NR_QUANTITIES; i++)
		into->quantities[i] += from->quantities[i];
	for (__u32 i = 0; i < config.nr_counters && i < MAX_COUNTERS; i++)
		counter_add(&into->counters[i], &from->counters[i]);
}

__noinline int entry_retire(__u64 address)
{
	struct task_entry *entry = entry_find((struct task_struct *)address);
	struct cpu_state *cpu = this_cpu();

	/* A review from another CPU may have got here first. */
	if (!entry || !cpu || entry->notice_kind == NOTICE_RETIRED)
		return 0;
	if (shares_slices())
		entry->queued_ns = task_queued_ns((struct task_struct *)address);
	if (config.windows)
		ENTRY_TAIL(entry, config)->fetched = task_sched_sums((struct task_struct *)address);
	entry->notice_kind = NOTICE_RETIRED;
	if (!send_notice(entry, TASK_ENTRY_SIZE(config))) {
		totals_add(&cpu->overflow, &entry->totals);
		cpu->lost_tasks++;
	}
	bpf_map_delete_elem(&tasks, &address);
	return 0;
}
