// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Tasks entering the target: those that were there before, those that fork, those that exec. */
#include "bpf/slice.h"
#include "bpf/track.h"

INLINE void mark_if_wanted(struct task_struct *task)
{
	if (config.by_tid && is_wanted(WANTED_TID, task_visible_id(task)))
		set_mark(WANTED_TID, peek(task, pid), true);
	if (!config.by_pid || config.from_exec || is_marked(WANTED_PID, peek(task, tgid)))
		return;
	if (is_wanted(WANTED_PID, task_visible_id(task)) ||
	    is_marked(WANTED_PID, peek(peek(task, real_parent), tgid))) {
		set_mark(WANTED_PID, peek(task, tgid), true);
		control.iter_found++;
	}
}

SEC("iter/task")
int iterate_tasks(struct bpf_iter__task *ctx)
{
	/* A trip through a map makes the typed pointer the plain number that the rest expects. */
	static volatile __u64 address;
	struct task_struct *task;

	address = (__u64)ctx->task;
	task = (struct task_struct *)address;
	if (!task)
		return 0;
	switch (control.iter_job) {
	case ITER_MARK:
		mark_if_wanted(task);
		break;
	case ITER_COUNT:
		control.iter_found += !peek(task, exit_state) && task_is_selected(task);
		break;
	case ITER_REVIEW:
		entry_review((__u64)task);
		break;
	case ITER_TRACK:
		if (!entry_find(task))
			track_task((__u64)task, 0);
		break;
	}
	return 0;
}

/* Not task_newtask: there a program can be preempted, and the kernel then skips it for others. */
SEC("raw_tp/sched_wakeup_new")
int BPF_PROG(on_new_task, struct task_struct *task)
{
	__u32 parent_tgid = bpf_get_current_pid_tgid() >> 32;

	/* Always written, since the id may have belonged to a task of the target before. */
	if (config.by_pid && peek(task, pid) == peek(task, tgid))
		set_mark(WANTED_PID, peek(task, tgid), is_marked(WANTED_PID, parent_tgid));
	if (config.by_tid)
		set_mark(WANTED_TID, peek(task, pid), false);
	if (!config.whole_machine)
		set_outsider_stamp(peek(task, pid), 0);
	if (control.phase == PHASE_MEASURING)
		track_task((__u64)task, AFTER_PREEMPTION | AFTER_NOTHING);
	return 0;
}

/*
 * A rename splits the slice only if the task enters or leaves the target by it, or is a thread that
 * has taken over its leader's tid in exec.
 */
INLINE void split_on_rename(struct cpu_state *cpu, struct task_struct *task, bool selected)
{
	struct task_entry *entry = entry_find(task);
	bool has_new_tid = entry && entry->tid != task_visible_id(task);
	__u64 switches = cpu->switches;

	if (!has_new_tid && selected == cpu->selected && cpu->task == (__u64)task)
		return;
	context_enter(cpu, CONTEXT_SCHEDULER);
	slice_split(selected);
	entry = has_new_tid ? entry_find(task) : NULL;
	if (entry && entry->tid != task_visible_id(task)) {
		entry->left_ns = 0;
		entry_retire((__u64)task);
	}
	context_leave(cpu, CONTEXT_SCHEDULER);
	if (cpu->switches != switches)
		cpu->preempted_splits++;
}

/* A thread of the target stays in it under the tid that it takes over in exec. */
INLINE void move_thread_mark(struct task_struct *task)
{
	struct task_entry *entry = entry_find(task);

	if (entry && entry->tid != task_visible_id(task))
		set_mark(WANTED_TID, peek(task, pid), is_wanted(WANTED_TID, entry->tid));
}

/* Fires in exec just where perf's enable_on_exec acts, and before the task has the new name. */
SEC("raw_tp/task_rename")
int BPF_PROG(on_rename, struct task_struct *task, const char *new_name)
{
	struct cpu_state *cpu = this_cpu();
	bool is_current = task_is_current(task);
	bool is_leader = peek(task, pid) == peek(task, tgid);
	struct task_entry *entry;
	__u64 name[2] = {};
	bool selected;

	if (!cpu)
		return 0;
	bpf_probe_read_kernel_str(name, sizeof(name), new_name);
	if (config.from_exec && is_current) {
		struct wanted launched = { .id = task_visible_id(task), .kind = WANTED_PID };

		if (bpf_map_delete_elem(&wanted, &launched) == 0)
			set_mark(WANTED_PID, peek(task, tgid), true);
	}
	if (config.by_tid && is_current && is_leader)
		move_thread_mark(task);

	selected = task_matches(task, is_leader ? name : NULL);
	/* Its process may be entering the target, or in exec it has taken over another's tid. */
	if (!config.whole_machine && (selected || config.by_tid))
		forget_outsiders();
	if (is_current && is_leader && cpu->running) {
		split_on_rename(cpu, task, selected);
		if (cpu->selected && !entry_find(task))
			entry_open((__u64)task, cpu->cgroup_id, cpu->since_ns);
	}
	if (config.by_comm && is_leader && selected != task_is_selected(task) &&
	    (!is_current || task_has_siblings(task)))
		report_moved_tasks();

	/* A process that renames itself out of the target keeps the name that put it there. */
	entry = entry_find(task);
	if (!entry || !selected)
		return 0;
	__builtin_memcpy(entry->thread_comm, name, COMM_SIZE);
	if (is_leader) {
		__builtin_memcpy(entry->comm, name, COMM_SIZE);
		entry->named_ns = bpf_ktime_get_ns();
	}
	return 0;
}
