/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Whether a task is in the target. This runs at every switch, so it walks nothing. */
#pragma once

#include "bpf/task.h"

INLINE bool is_wanted(enum wanted_kind kind, __u64 id)
{
	struct wanted key = { .id = id, .kind = kind };

	return bpf_map_lookup_elem(&wanted, &key);
}

/* Marks are by the kernel's own ids. `kind` is WANTED_PID or WANTED_TID. */
INLINE __u64 *mark_word(enum wanted_kind kind, __u32 id)
{
	return array_at(&marks, (kind * PID_LIMIT + id) / 64);
}

INLINE bool is_marked(enum wanted_kind kind, __u32 id)
{
	__u64 *word = mark_word(kind, id);

	return word && *word >> id % 64 & 1;
}

/* 5.10 has no atomic OR. Adding does as well, since one id has one writer at a time. */
INLINE void set_mark(enum wanted_kind kind, __u32 id, bool marked)
{
	__u64 *word = mark_word(kind, id), bit = 1ULL << id % 64;

	if (word && !!(*word & bit) != marked)
		__sync_fetch_and_add(word, marked ? bit : -bit);
}

int cgroup_has_wanted_ancestor(__u64 address);

INLINE bool cgroup_is_selected(struct cgroup *cgroup)
{
	__u64 id = cgroup_id(cgroup), verdict;
	__u64 *known = array_at(&cgroup_verdicts, id % CGROUP_VERDICTS);

	if (!known)
		return false;
	verdict = *(volatile __u64 *)known;
	if (verdict >> 1 != id) {
		verdict = id << 1 | (cgroup_has_wanted_ancestor(as_number(cgroup)) != 0);
		*known = verdict;
	}
	return verdict & 1;
}

/* Older kernels leave the rest of an earlier name behind the NUL, hence the mask. */
INLINE bool name_is_selected(const __u64 *comm)
{
	return (comm[0] & config.comm_mask[0]) == config.comm[0] &&
	       (comm[1] & config.comm_mask[1]) == config.comm[1];
}

/* `new_name` is the name that the process is about to get, or NULL. */
INLINE bool task_matches(struct task_struct *task, const __u64 *new_name)
{
	__u64 name[2];

	if (config.whole_machine)
		return true;
	if (task_is_idle(task))
		return false;
	if (config.by_pid && is_marked(WANTED_PID, peek(task, tgid)))
		return true;
	if (config.by_tid && is_marked(WANTED_TID, peek(task, pid)))
		return true;
	if (config.by_cgroup && cgroup_is_selected(task_cgroup(task)))
		return true;
	if (!config.by_comm)
		return false;
	if (new_name)
		return name_is_selected(new_name);
	task_comm(peek(task, group_leader), name);
	return name_is_selected(name);
}

int task_matches_noinline(__u64 address);

/* Off the common path. Each inlined task_matches() would lengthen loading. */
INLINE bool task_is_selected(struct task_struct *task)
{
	return config.whole_machine || task_matches_noinline(as_number(task));
}

INLINE __u64 outsider_stamp(__u32 tid)
{
	return (__u64)(control.target_version + 1) << 32 | tid;
}

/*
 * Whether the task was outside the target when it last left a CPU, and nothing has changed since.
 * Some kernels report no switch away from certain tasks. Those never become known here, so the
 * counters are read when they arrive, and whoever follows them unannounced has a baseline.
 */
INLINE bool task_is_known_outsider(__u32 tid)
{
	__u64 *stamp = array_at(&outsiders, tid % OUTSIDERS);

	return stamp && *stamp == outsider_stamp(tid);
}

INLINE void set_outsider_stamp(__u32 tid, __u64 value)
{
	__u64 *stamp = array_at(&outsiders, tid % OUTSIDERS);

	if (stamp)
		*stamp = value;
}

/* The stamp is made first, so that a change while the task is being matched outdates it. */
INLINE void note_if_outsider(struct task_struct *task)
{
	__u32 tid = peek(task, pid);
	__u64 stamp = outsider_stamp(tid);

	/* The tid of a task that has exited may be another's already. */
	if (!peek(task, exit_state) && !task_matches(task, NULL))
		set_outsider_stamp(tid, stamp);
}

INLINE void forget_outsiders(void)
{
	__sync_fetch_and_add(&control.target_version, 1);
}
