// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Never attached: BPF_PROG_TEST_RUN runs this on each CPU, for tasks that do not switch. */
#include "bpf/slice.h"

INLINE void probe_kernel(struct task_struct *loader)
{
	struct pid *pid = peek(loader, thread_pid);
	__u32 level = peek(pid, level);

	control.probed_ns = bpf_ktime_get_ns();
	control.pid_level = level;
	control.pid_namespace = (__u64)peek(pid_number(pid, level), ns);
	control.has_runqueue = bpf_core_field_exists(loader->sched_info.run_delay);
	/* The task iterator does not reach the tasks outside the loader's PID namespace. */
	control.shares_slices = config.may_share_slices && !level && can_tell_queued_time(loader);
}

/* The task iterator took every task to be waiting, which the one that runs here is not. */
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
	cpu->counters_detached = false;
	cpu->selected = false;
	cpu->slot_end_ns = 0;
	slice_split(selected);
}

/* Until a window opens, the CPU is as if it ran an unknown task outside the target. */
INLINE void close_window(struct cpu_state *cpu)
{
	cpu->in_gap = true;
	cpu->selected = false;
	cpu->task = 0;
	cpu->slot_end_ns = 0;
	cpu->slice_is_mixed = true;
}

INLINE void pass_through_gap(struct cpu_state *cpu, __u64 job)
{
	counters_read();
	counters_charge(cpu, &cpu->gaps);
	cpu->since_ns = cpu->read_ns;
	cpu->in_gap = job != FLUSH_OPEN_WINDOW;
}

SEC("raw_tp")
int flush(struct bpf_raw_tracepoint_args *ctx)
{
	struct cpu_state *cpu = this_cpu();
	struct task_struct *task = current_task();
	__u64 job = ctx->args[0], epoch = ctx->args[1];
	bool selected;

	if (job == FLUSH_PROBE) {
		probe_kernel(task);
		return FLUSH_DONE;
	}
	if (!cpu || cpu->nesting[CONTEXT_SCHEDULER] || cpu->nesting[CONTEXT_SAMPLER])
		return FLUSH_AGAIN;

	if (job == FLUSH_START) {
		cancel_wait(task);
		cpu->running = true;
	}
	if (config.wait_stacks && cpu->resume.weight_ns && job == FLUSH_STOP)
		resume_record_wait(0);
	if (cpu_is_in_gap(cpu))
		pass_through_gap(cpu, job);
	selected = task_is_selected(task);
	slice_split(selected);
	if (config.blame_samplers)
		activity_spill_all();

	if (job == FLUSH_DETACH)
		cpu->counters_detached = true;
	if (job == FLUSH_ATTACH)
		take_new_baselines(cpu, selected);
	if (config.windows && job == FLUSH_CLOSE_WINDOW)
		close_window(cpu);
	if (job == FLUSH_STOP)
		cpu->running = false;
	cpu->epoch = epoch;
	return FLUSH_DONE;
}
