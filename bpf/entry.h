/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The life of a task's entry: opened, charged for its waits, and retired to the loader. */
#pragma once

#include "bpf/task.h"

INLINE struct task_entry *entry_find(struct task_struct *task)
{
	return bpf_map_lookup_elem(&tasks, &task);
}

/* The gaps between samples of short waits lie between one and two thresholds. */
INLINE __u32 mean_sample_gap_ns(void)
{
	return control.wait_threshold_ns * 3 / 2;
}

/* NULL if the map is full. The entry starts with no open wait. */
SUBPROGRAM struct task_entry *entry_open(struct task_struct *task, __u64 in_cgroup, __u64 now)
{
	struct task_entry *entry = array_at(&blank_entry, 0);
	__u64 address = (__u64)task;

	if (!entry || bpf_map_update_elem(&tasks, &address, entry, BPF_ANY))
		return NULL;
	entry = bpf_map_lookup_elem(&tasks, &address);
	if (!entry)
		return NULL;

	entry->notice_kind = NOTICE_RETIRED;
	entry->address = address;
	entry->party = task_party(task, in_cgroup);
	entry->tid = task_visible_id(task);
	entry->thread_start_ns = peek(task, start_time);
	entry->run_delay_ns = task_run_delay_ns(task);
	entry->left_cpu = peek(task, wake_cpu);
	entry->named_ns = now;
	task_comm(peek(task, group_leader), entry->comm);
	task_comm(task, entry->thread_comm);
	if (config.wait_stacks) {
		entry->left_switches = task_switches(task);
		entry->sample_weight_ns = mean_sample_gap_ns();
		entry->until_sample_ns = (__s32)(bpf_get_prandom_u32() % entry->sample_weight_ns);
	}
	barrier();
	entry->opened_ns = now;
	return entry;
}

INLINE void totals_add(struct totals *into, const struct totals *from)
{
	into->on_cpu_ns += from->on_cpu_ns;
	into->off_cpu_ns += from->off_cpu_ns;
	into->runqueue_ns += from->runqueue_ns;
	into->switches += from->switches;
	for (__u32 i = 0; i < config.nr_counters && i < MAX_COUNTERS; i++) {
		into->counters[i].count += from->counters[i].count;
		into->counters[i].covered_ns += from->counters[i].covered_ns;
		into->counters[i].uncovered_ns += from->counters[i].uncovered_ns;
	}
}

/* Hands the entry's totals to the loader, or failing that to the overflow row, and frees it. */
SUBPROGRAM void entry_retire(struct cpu_state *cpu, struct task_entry *entry)
{
	__u64 size = __builtin_offsetof(struct task_entry, totals.counters) +
		     config.nr_counters * sizeof(struct counter_total);
	__u64 address = entry->address;

	if (!send_notice(entry, size)) {
		totals_add(&cpu->overflow, &entry->totals);
		cpu->lost_tasks++;
	}
	bpf_map_delete_elem(&tasks, &address);
}

/* When the entry's open wait began, as far as the measurement goes. */
INLINE __u64 entry_waiting_since(const struct task_entry *entry)
{
	__u64 start_ns = control.start_ns;

	return max(entry->left_ns, start_ns);
}

/* Charges the wait that ended at `resumed_ns`, if there was one. */
INLINE void entry_end_wait(struct task_entry *entry, struct task_struct *task, __u64 resumed_ns)
{
	__u64 run_delay_ns = task_run_delay_ns(task);
	__u64 queued_ns = run_delay_ns - entry->run_delay_ns;
	__s64 wait_ns = (__s64)(resumed_ns - entry_waiting_since(entry));

	entry->run_delay_ns = run_delay_ns;
	if (!entry->left_ns || wait_ns <= 0)
		return;
	if (entry->left_how & AFTER_PREEMPTION || queued_ns > (__u64)wait_ns)
		queued_ns = wait_ns;
	entry->totals.off_cpu_ns += wait_ns;
	entry->totals.runqueue_ns += queued_ns;
}
