// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Never attached: the loader test-runs this on each CPU, to reach tasks that do not switch. */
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
		cpu->based = true;
	} else if (cpu->task && (selected || cpu->selected)) {
		cpu->unreported_switches++;
	}
	cpu->task = (__u64)task;
	cpu->shared_tick = 0;
	cpu->selected = selected && cpu->based;
	cpu->idling = task_is_idle(task);
	cpu->cgroup_id = cgroup_id(task_cgroup(task));
	if (config.follow_waits && cpu->selected)
		resume_begin(cpu, cpu_id, task, entry_find(task), cpu->since_ns);
	return 0;
}

__noinline int slice_settle(int selected)
{
	__u32 cpu_id = bpf_get_smp_processor_id();
	struct cpu_state *cpu = array_at(&cpus, cpu_id);
	struct task_struct *task = current_task();
	__u64 in_cgroup = cgroup_id(task_cgroup(task)), now;
	struct task_entry *entry = NULL;
	bool goes_on;

	if (!cpu || !cpu->running || !cpu->watched)
		return 0;
	if (cpu->task != (__u64)task)
		slice_adopt(task_is_selected(task, NULL), false);
	goes_on = cpu->selected && in_cgroup == cpu->cgroup_id;
	counters_read();
	now = cpu->read_ns;
	if (cpu->selected)
		entry = slice_charge(cpu, cpu_id, task, now, false, true);
	if (entry && !selected)
		entry->left_ns = 0;

	cpu->selected = selected != 0;
	cpu->based = true;
	cpu->shared_tick = 0;
	cpu->idling = task_is_idle(task);
	cpu->since_ns = now;
	cpu->cgroup_id = in_cgroup;
	if (config.follow_waits && !goes_on)
		resume_begin(cpu, cpu_id, task, NULL, now);
	return 0;
}

INLINE void introduce_loader(struct task_struct *loader)
{
	struct pid *pid = peek(loader, thread_pid);
	__u32 level = peek(pid, level);

	control.introduced_ns = bpf_ktime_get_ns();
	control.pid_level = level;
	control.pid_namespace = (__u64)peek(pid_number(pid, level), ns);
	control.has_runqueue = bpf_core_field_exists(loader->sched_info.run_delay);
	/* The census does not reach the tasks outside the loader's PID namespace. */
	control.shares_slices = config.may_share_slices && !level && can_tell_queued_time(loader);
}

/* The census took every task to be waiting, which the one that runs here is not. */
INLINE void cancel_wait(struct task_struct *task)
{
	struct task_entry *entry = entry_find(task);

	if (entry)
		entry->left_ns = 0;
}

INLINE void take_new_baselines(struct cpu_state *cpu, bool selected)
{
	for (__u32 i = 0; i < config.nr_counters && i < MAX_COUNTERS; i++)
		cpu->counters[i].last = (struct counter_total){};
	cpu->blind = false;
	cpu->selected = false;
	slice_settle(selected);
}

SEC("raw_tp")
int flush(struct bpf_raw_tracepoint_args *ctx)
{
	struct cpu_state *cpu = this_cpu();
	struct task_struct *task = current_task();
	__u64 job = ctx->args[0], epoch = ctx->args[1];
	bool selected;

	if (job == FLUSH_INTRODUCE) {
		introduce_loader(task);
		return FLUSH_DONE;
	}
	if (!cpu || cpu->nesting[CONTEXT_SCHEDULER] || cpu->nesting[CONTEXT_SAMPLER])
		return FLUSH_AGAIN;

	if (job == FLUSH_START) {
		cancel_wait(task);
		cpu->running = true;
	}
	if (config.wait_stacks && cpu->resume.weight_ns && job == FLUSH_STOP)
		resume_file_wait(0);
	selected = task_is_selected(task, NULL);
	slice_settle(selected);

	if (job == FLUSH_BLIND)
		cpu->blind = true;
	if (job == FLUSH_UNBLIND)
		take_new_baselines(cpu, selected);
	if (job == FLUSH_STOP)
		cpu->running = false;
	cpu->epoch = epoch;
	return FLUSH_DONE;
}
