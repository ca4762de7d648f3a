// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Tasks that change or end between two windows, where no switch sees to them. */
#include "bpf/entry.h"

__noinline int gap_review(int selected)
{
	struct task_struct *task = current_task();
	struct cpu_state *cpu = this_cpu();
	struct task_entry *entry;
	__u64 in_cgroup, now;

	if (!config.windows || !cpu || task_is_idle(task))
		return 0;
	in_cgroup = cgroup_id(task_cgroup(task));
	now = bpf_ktime_get_ns();
	entry = entry_find(task);
	if (entry) {
		if (selected && entry->process.cgroup_id == in_cgroup &&
		    entry->tid == task_visible_id(task))
			return 0;
		entry_end_wait(entry, task, now);
		entry->left_ns = 0;
		entry_retire((__u64)task);
	}
	if (!selected)
		return 0;
	if (!entry_open((__u64)task, in_cgroup, now))
		cpu->lost_tasks++;
	entry = entry_find(task);
	if (entry)
		entry->left_ns = now;
	return 0;
}

/* The task still runs after this, for a time that its sums are yet to show. */
SEC("raw_tp/sched_process_exit")
int BPF_PROG(on_task_exit, struct task_struct *task)
{
	struct task_entry *entry = entry_find(task);

	if (entry)
		ENTRY_TAIL(entry, config)->exited_ns = bpf_ktime_get_ns();
	return 0;
}

/* An entry is still there only if the task's last switch fell in a gap. */
SEC("raw_tp/sched_process_free")
int BPF_PROG(on_task_freed, struct task_struct *task)
{
	struct task_entry *entry = entry_find(task);
	struct cpu_state *cpu = this_cpu();

	if (cpu)
		cpu->other_tracepoints += 2;
	if (!entry)
		return 0;
	if (control.phase != PHASE_STOPPED) {
		entry_end_wait(entry, task, ENTRY_TAIL(entry, config)->exited_ns ?: entry->left_ns);
		entry->left_ns = 0;
	}
	entry_retire((__u64)task);
	return 0;
}
