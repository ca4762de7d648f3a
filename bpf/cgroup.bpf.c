// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Cgroups that come and go between two reports, and tasks that move between them. */
#include "bpf/slice.h"
#include "bpf/track.h"

INLINE __u32 hierarchy_of(struct cgroup *cgroup)
{
	return peek(peek(cgroup, root), hierarchy_id);
}

INLINE bool is_in_our_hierarchy(struct cgroup *cgroup)
{
	return hierarchy_of(cgroup) == config.hierarchy_id;
}

/* A service that restarts gets a new cgroup under the old name, and stays in the target. */
INLINE void follow_restart(const struct cgroup_notice *notice)
{
	struct wanted key = { .id = notice->id, .kind = WANTED_CGROUP };
	__u8 present = 1;

	if (!is_wanted(WANTED_CGROUP_NAME, hash_cgroup_name(notice)))
		return;
	if (notice->notice_kind == NOTICE_CGROUP_MADE)
		bpf_map_update_elem(&wanted, &key, &present, BPF_ANY);
	else
		bpf_map_delete_elem(&wanted, &key);
}

INLINE void send_cgroup_notice(struct cgroup *cgroup, enum notice_kind kind)
{
	struct cgroup_notice notice = { .notice_kind = kind };

	if (!is_in_our_hierarchy(cgroup))
		return;
	notice.id = cgroup_id(cgroup);
	notice.parent_id = BPF_CORE_READ(cgroup, self.parent, cgroup, kn, id);
	bpf_probe_read_kernel_str(notice.name, sizeof(notice.name),
				  BPF_CORE_READ(cgroup, kn, name));
	if (config.by_cgroup)
		follow_restart(&notice);
	if (!send_notice(&notice, sizeof(notice)))
		control.cgroup_lost = true;
}

SEC("raw_tp/cgroup_mkdir")
int BPF_PROG(on_cgroup_made, struct cgroup *cgroup)
{
	send_cgroup_notice(cgroup, NOTICE_CGROUP_MADE);
	return 0;
}

SEC("raw_tp/cgroup_rmdir")
int BPF_PROG(on_cgroup_removed, struct cgroup *cgroup)
{
	send_cgroup_notice(cgroup, NOTICE_CGROUP_REMOVED);
	return 0;
}

/* A task that moves itself, or is waiting, is split exactly. Any other is left to the loader. */
SEC("raw_tp/cgroup_attach_task")
int BPF_PROG(on_cgroup_move, struct cgroup *cgroup, const char *path, struct task_struct *task)
{
	struct cpu_state *cpu = this_cpu();
	bool is_current = task_is_current(task);

	if (cpu && cpu->running && task_is_selected(task))
		control.moved_in[hierarchy_of(cgroup) % HIERARCHY_SLOTS] = true;
	if (!cpu || !is_in_our_hierarchy(cgroup))
		return 0;
	if (config.by_cgroup && cgroup_is_selected(cgroup))
		forget_outsiders();
	if (!cpu->running)
		return 0;
	context_enter(cpu, CONTEXT_SCHEDULER);
	if (is_current)
		slice_split(task_is_selected(task));
	else
		entry_review((__u64)task);
	context_leave(cpu, CONTEXT_SCHEDULER);
	if ((!is_current && peek(task, on_cpu)) || task_has_siblings(task))
		report_moved_tasks();
	return 0;
}
