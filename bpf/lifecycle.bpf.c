// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Tasks entering the target: those that were there before, those that fork, those that exec. */
#define TYPED_POINTERS
#include "bpf/slice.h"

INLINE bool last_cpu_is_watched(struct task_struct *task)
{
	struct cpu_state *cpu = array_at(&cpus, task->wake_cpu);

	return cpu && cpu->watched;
}

/* An entry from the start gives a task that never runs its row, and its first wait. */
INLINE void enrol(struct task_struct *task, __u32 how)
{
	struct task_entry *entry;
	__u64 now;

	if (!task_is_selected(task, NULL) || !last_cpu_is_watched(task))
		return;
	now = bpf_ktime_get_ns();
	entry = entry_open(task, cgroup_id(task_cgroup(task)), now);
	if (entry) {
		entry->left_how = how;
		entry->left_ns = now;
	}
}

INLINE void mark_if_wanted(struct task_struct *task)
{
	if (config.by_tid && is_wanted(WANTED_TID, task_visible_id(task)))
		set_mark(WANTED_TID, task->pid, true);
	if (!config.by_pid || config.from_exec || is_marked(WANTED_PID, task->tgid))
		return;
	if (is_wanted(WANTED_PID, task_visible_id(task)) ||
	    is_marked(WANTED_PID, task->real_parent->tgid)) {
		set_mark(WANTED_PID, task->tgid, true);
		control.census_found++;
	}
}

SEC("iter/task")
int census(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;
	__u64 address = (__u64)task;

	if (!task)
		return 0;
	if (control.census_job == CENSUS_MARK) {
		mark_if_wanted(task);
		return 0;
	}
	if (control.census_job == CENSUS_COUNT) {
		control.census_found += !task->exit_state && task_is_selected(task, NULL);
		return 0;
	}
	if (entry_find(task))
		return 0;
	enrol(task, task_state(task) == TASK_RUNNING ? AFTER_PREEMPTION : 0);
	/* Checked afterwards: a task that dies any later finds its entry and retires it. */
	if (task->exit_state)
		bpf_map_delete_elem(&tasks, &address);
	return 0;
}

SEC("tp_btf/task_newtask")
int BPF_PROG(on_new_task, struct task_struct *task)
{
	__u32 parent_tgid = bpf_get_current_pid_tgid() >> 32;

	/* Always written, since the id may have belonged to a task of the target before. */
	if (config.by_pid && task->pid == task->tgid)
		set_mark(WANTED_PID, task->tgid, is_marked(WANTED_PID, parent_tgid));
	if (config.by_tid)
		set_mark(WANTED_TID, task->pid, false);
	if (control.phase == PHASE_MEASURING)
		enrol(task, AFTER_PREEMPTION | AFTER_NOTHING);
	return 0;
}

/* A thread that calls exec takes over its leader's tid, so what it does next is another row. */
INLINE void follow_tid_change(struct cpu_state *cpu, struct task_struct *task)
{
	struct task_entry *entry = entry_find(task);

	if (!entry || entry->tid == task_visible_id(task))
		return;
	if (config.by_tid)
		set_mark(WANTED_TID, task->pid, is_wanted(WANTED_TID, entry->tid));
	entry->left_ns = 0;
	entry_retire(cpu, entry);
}

/* Fires in exec just where perf's enable_on_exec acts, and before the task has the new name. */
SEC("tp_btf/task_rename")
int BPF_PROG(on_rename, struct task_struct *task, const char *new_name)
{
	struct cpu_state *cpu = array_at(&cpus, bpf_get_smp_processor_id());
	bool is_current = task->pid == (__s32)bpf_get_current_pid_tgid();
	bool is_leader = task->pid == task->tgid;
	struct task_entry *entry;
	__u64 name[2] = {};

	if (!cpu)
		return 0;
	bpf_probe_read_kernel_str(name, sizeof(name), new_name);
	if (config.from_exec && is_current) {
		struct wanted launched = { .id = task_visible_id(task), .kind = WANTED_PID };

		if (bpf_map_delete_elem(&wanted, &launched) == 0)
			set_mark(WANTED_PID, task->tgid, true);
	}

	context_enter(cpu, CONTEXT_SCHEDULER);
	if (is_current && is_leader && cpu->running) {
		slice_settle(cpu, task, task_is_selected(task, name));
		follow_tid_change(cpu, task);
		if (cpu->selected && !entry_find(task))
			entry_open(task, cpu->cgroup_id, cpu->since_ns);
	}
	context_leave(cpu, CONTEXT_SCHEDULER);

	/* A process that renames itself out of the target keeps the name that put it there. */
	entry = entry_find(task);
	if (!entry || (is_leader && !task_is_selected(task, name)))
		return 0;
	__builtin_memcpy(entry->thread_comm, name, COMM_SIZE);
	if (is_leader) {
		__builtin_memcpy(entry->comm, name, COMM_SIZE);
		entry->named_ns = bpf_ktime_get_ns();
	}
	return 0;
}
