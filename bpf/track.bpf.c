// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "bpf/track.h"

#include "bpf/entry.h"
#include "bpf/target.h"

INLINE bool last_cpu_is_watched(struct task_struct *task)
{
	struct cpu_state *cpu = array_at(&cpus, peek(task, wake_cpu));

	return cpu && cpu->watched;
}

/* An entry from the start gives a task that never runs its row, and its first wait. */
__noinline int track_task(__u64 address, __u32 how)
{
	struct task_struct *task = (struct task_struct *)address;
	struct cpu_state *cpu = this_cpu();
	struct task_entry *entry;
	__u64 now;

	if (!cpu || !task_is_selected(task) || !last_cpu_is_watched(task))
		return 0;
	now = bpf_ktime_get_ns();
	if (!entry_open(address, cgroup_id(task_cgroup(task)), now) && !peek(task, exit_state))
		cpu->lost_tasks++;
	entry = entry_find(task);
	if (entry) {
		entry->left_how = how | (task_state(task) == TASK_RUNNING ? AFTER_PREEMPTION : 0);
		entry->left_ns = now;
	}
	/* Checked afterwards: a task that dies any later finds its entry and retires it. */
	if (peek(task, exit_state))
		bpf_map_delete_elem(&tasks, &task);
	return 0;
}

__noinline int entry_review(__u64 address)
{
	struct task_struct *task = (struct task_struct *)address;
	bool selected = task_is_selected(task);
	__u64 in_cgroup = cgroup_id(task_cgroup(task));
	struct task_entry *entry = entry_find(task);

	if (control.phase != PHASE_MEASURING || (peek(task, on_cpu) && !session_is_in_gap()) ||
	    peek(task, exit_state))
		return 0;
	if (entry && entry->left_ns && selected && entry->process.cgroup_id == in_cgroup)
		return 0;
	if (entry) {
		entry_end_wait(entry, task, bpf_ktime_get_ns());
		entry->left_ns = 0;
		entry_retire(address);
	}
	track_task(address, 0);
	return 0;
}
