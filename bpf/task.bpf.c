// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What few switches need to know about a task, and takes a while to find. */
#include "bpf/target.h"

#define CGROUP_DEPTH_LIMIT 64

__noinline int task_nested_id(__u64 address)
{
	struct pid *pid = peek((struct task_struct *)address, thread_pid);
	__u32 level = control.pid_level;
	struct upid *number;

	if (!pid || peek(pid, level) < level)
		return -1;
	number = pid_number(pid, level);
	return (__u64)peek(number, ns) == control.pid_namespace ? peek(number, nr) : -1;
}

__noinline int cgroup_has_wanted_ancestor(__u64 address)
{
	struct cgroup *cgroup = (struct cgroup *)address;

	for (int depth = 0; config.by_cgroup && cgroup && depth < CGROUP_DEPTH_LIMIT; depth++) {
		if (is_wanted(WANTED_CGROUP, cgroup_id(cgroup)))
			return true;
		cgroup = BPF_CORE_READ(cgroup, self.parent, cgroup);
	}
	return false;
}

__noinline int judge_task_apart(__u64 address)
{
	return judge_task((struct task_struct *)address, NULL);
}
