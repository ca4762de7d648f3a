// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What few switches need to know about a task, and takes a while to find. */
#include "bpf/target.h"

/* Two loops of this length, since the verifier walks each step of one. */
#define CLIMB_STEPS 64
#define CLIMB_FOUND 1

_Static_assert(CLIMB_STEPS *CLIMB_STEPS == CGROUP_DEPTH_LIMIT, "the loops make up the limit");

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

/* Returns CLIMB_FOUND, or the address of the next ancestor to look at, which is 0 past the root. */
__noinline __u64 cgroup_climb(__u64 address)
{
	struct cgroup *cgroup = (struct cgroup *)address;

	for (int step = 0; config.by_cgroup && cgroup && step < CLIMB_STEPS; step++) {
		if (is_wanted(WANTED_CGROUP, cgroup_id(cgroup)))
			return CLIMB_FOUND;
		cgroup = BPF_CORE_READ(cgroup, self.parent, cgroup);
	}
	return (__u64)cgroup;
}

__noinline int cgroup_has_wanted_ancestor(__u64 address)
{
	if (!config.by_cgroup)
		return false;
	for (int step = 0; address > CLIMB_FOUND && step < CLIMB_STEPS; step++)
		address = cgroup_climb(address);
	if (address > CLIMB_FOUND)
		control.cgroup_too_deep = true;
	return address == CLIMB_FOUND;
}

__noinline int task_matches_noinline(__u64 address)
{
	return task_matches((struct task_struct *)address, NULL);
}
