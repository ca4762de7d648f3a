// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Closing and opening a slice anywhere but at a switch. */
#include "bpf/slice.h"

/*
 * The slice then holds the end of another task's run too, which the loader warns about. But where
 * that task is of no interest and has only just left, the slice can simply begin now.
 */
__noinline int slice_adopt(int selected, int just_arrived)
{
	__u32 cpu_id = bpf_get_smp_processor_id();
	struct cpu_state *cpu = array_at(&cpus, cpu_id);
	struct task_struct *task = current_task();

	if (!cpu || !cpu->watched)
		return 0;
	if (config.wait_stacks && just_arrived && !cpu->selected) {
		counters_read();
		cpu->since_ns = cpu->read_ns;
		cpu->has_baseline = true;
	} else if (cpu->task && (selected || cpu->selected)) {
		cpu->unreported_switches++;
	}
	cpu->task = (__u64)task;
	cpu->shared_tick = 0;
	cpu->selected = selected && cpu->has_baseline;
	cpu->idling = task_is_idle(task);
	cpu->cgroup_id = cgroup_id(task_cgroup(task));
	if (config.follow_waits && cpu->selected)
		resume_begin(cpu, cpu_id, task, entry_find(task), cpu->since_ns);
	return 0;
}

__noinline int slice_split(int selected)
{
	__u32 cpu_id = bpf_get_smp_processor_id();
	struct cpu_state *cpu = array_at(&cpus, cpu_id);
	struct task_struct *task = current_task();
	__u64 in_cgroup = cgroup_id(task_cgroup(task)), now;
	struct task_entry *entry = NULL;
	bool goes_on;

	if (!cpu || !cpu->running || !cpu->watched)
		return 0;
	if (cpu_is_in_gap(cpu))
		return gap_review(selected);
	if (cpu->task != (__u64)task)
		slice_adopt(task_is_selected(task), false);
	goes_on = cpu->selected && in_cgroup == cpu->cgroup_id;
	counters_read();
	now = cpu->read_ns;
	if (cpu->selected)
		entry = slice_charge(cpu, cpu_id, task, now, false, true);
	slice_publish(cpu, task, entry, now, true);
	if (entry && !selected)
		entry_suspend(entry);

	cpu->selected = selected != 0;
	cpu->has_baseline = true;
	cpu->shared_tick = 0;
	cpu->idling = task_is_idle(task);
	cpu->since_ns = now;
	cpu->cgroup_id = in_cgroup;
	if (config.follow_waits && !goes_on)
		resume_begin(cpu, cpu_id, task, NULL, now);
	return 0;
}
