// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Ends a slot of activity for a task that does not switch, on a timer that was due anyway. */
#include "bpf/slice.h"

SEC("raw_tp/hrtimer_expire_exit")
int BPF_PROG(on_timer, struct hrtimer *timer)
{
	struct cpu_state *cpu = this_cpu();
	struct task_struct *task;
	__u64 now;

	if (!cpu || !cpu->running)
		return 0;
	cpu->other_tracepoints++;
	now = bpf_ktime_get_ns();
	if (likely(now < cpu->slot_end_ns))
		return 0;
	task = current_task();
	/* A soft timer runs with interrupts on, so a flush could land inside this. */
	if (task_is_idle(task) || peek(timer, is_soft) || cpu->nesting[CONTEXT_SCHEDULER] ||
	    cpu->nesting[CONTEXT_SAMPLER])
		return 0;
	slice_split(task_is_selected(task));
	cpu->ticks_ns += bpf_ktime_get_ns() - now;
	return 0;
}
