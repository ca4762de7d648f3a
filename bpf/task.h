/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Reading a task. A file whose programs get typed pointers may define TYPED_POINTERS first, for
 * plain loads. Without it each field is a helper call, which is slower to run but faster to verify.
 */
#pragma once

#include "bpf/maps.h"

#ifdef TYPED_POINTERS
#define peek(object, field) ((object)->field)
#define peek_pointer(slot) (*(slot))

/* A global function takes no typed pointer. Read back from memory, one is a plain number. */
INLINE __u64 as_number(const void *pointer)
{
	__u64 number;

	bpf_probe_read_kernel(&number, sizeof(number), &pointer);
	return number;
}
#else
/* Kernels narrow their fields, and a read past one would take in its neighbour unnoticed. */
#define peek(object, field)                                                                   \
	({                                                                                    \
		__auto_type object_ = (object);                                               \
		__u64 value_ = 0;                                                             \
		bpf_core_read(&value_, bpf_core_field_size(object_->field), &object_->field); \
		(__typeof__(object_->field))value_;                                           \
	})
#define peek_pointer(slot)                                                \
	({                                                                \
		__typeof__(*(slot)) pointer_;                             \
		bpf_probe_read_kernel(&pointer_, sizeof(void *), (slot)); \
		pointer_;                                                 \
	})
#define as_number(pointer) ((__u64)(pointer))
#endif

/* The helper's typed twin needs 5.11. */
INLINE struct task_struct *current_task(void)
{
	return (struct task_struct *)bpf_get_current_task();
}

INLINE bool task_is_current(struct task_struct *task)
{
	return (__u64)task == bpf_get_current_task();
}

INLINE bool task_is_idle(struct task_struct *task)
{
	return peek(task, pid) == 0;
}

INLINE __u32 task_state(struct task_struct *task)
{
	if (bpf_core_field_exists(task->__state))
		return peek(task, __state);
	return peek((struct task_struct___before_5_14 *)task, state);
}

INLINE bool task_has_siblings(struct task_struct *task)
{
	return peek(peek(task, signal), nr_threads) > 1;
}

INLINE __u32 task_switches(struct task_struct *task)
{
	return peek(task, nvcsw) + peek(task, nivcsw);
}

INLINE __u64 task_run_delay_ns(struct task_struct *task)
{
	if (bpf_core_field_exists(task->sched_info.run_delay))
		return peek(task, sched_info.run_delay);
	return 0;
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

INLINE void task_comm(struct task_struct *task, void *comm)
{
	bpf_core_read(comm, COMM_SIZE, &task->comm);
}

INLINE struct cgroup *task_cgroup(struct task_struct *task)
{
	struct css_set *set = peek(task, cgroups);

	if (!config.hierarchy_id)
		return peek(set, dfl_cgrp);
	return peek(peek_pointer(&set->subsys[0] + config.v1_controller), cgroup);
}

INLINE __u64 cgroup_id(struct cgroup *cgroup)
{
	return peek(peek(cgroup, kn), id);
}

/* A task's id in the namespace that is `level` deep. */
INLINE struct upid *pid_number(struct pid *pid, __u32 level)
{
	return (void *)&pid->numbers + (__u64)level * bpf_core_type_size(struct upid);
}

int task_nested_id(__u64 address);

/* A thread's id in the loader's namespace, or -1 if it is outside or has been reaped. */
INLINE __s32 task_visible_id(struct task_struct *task)
{
	return control.pid_level ? task_nested_id(as_number(task)) : peek(task, pid);
}

/* The leader's start time survives exec by any thread, and tells reused pids apart. */
INLINE struct process_key task_process_key(struct task_struct *task, __u64 in_cgroup)
{
	struct task_struct *leader = peek(task, group_leader);

	if (task_is_idle(task))
		return (struct process_key){ .kind = PROCESS_IDLE };
	return (struct process_key){
		.start_ns = peek(leader, start_time),
		.cgroup_id = in_cgroup,
		.pid = control.pid_level ? task_visible_id(leader) : peek(task, tgid),
		.kind = PROCESS_TASK,
	};
}
