// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The stack of a wait, taken when the task resumes: it has not changed since the task left, and
 * by now the wait's length has decided whether it is worth taking.
 */
#include "bpf/slice.h"
#include "bpf/stack.h"
#include "bpf/thinning.h"

/* Here and below, a hook that was preempted may find that the switch has recorded the wait. */
INLINE void record_wait(void *ctx, struct cpu_state *cpu)
{
	__u64 entered_ns = bpf_ktime_get_ns();
	__u64 stack_id = take_stack(ctx, cpu, CONTEXT_SCHEDULER, cpu->resume.process.pid, 0);

	if (cpu->resume.weight_ns)
		resume_record_wait(stack_id);
	cpu->losses[CONTEXT_SCHEDULER].busy_ns += bpf_ktime_get_ns() - entered_ns;
}

INLINE void thin_wait(struct cpu_state *cpu)
{
	__u64 weight_ns = cpu->resume.weight_ns, kept_ns = thin_weight(WAIT_STREAM, weight_ns);

	if (cpu->resume.weight_ns != weight_ns)
		return;
	cpu->resume.weight_ns = kept_ns;
	cpu->thinned_waits += !kept_ns;
}

INLINE int on_resume(void *ctx)
{
	struct task_struct *task = current_task();
	struct cpu_state *cpu = this_cpu();

	if (!cpu || !cpu->running || (!cpu->resume.weight_ns && cpu->task == (__u64)task))
		return 0;
	context_enter(cpu, CONTEXT_SCHEDULER);
	if (cpu->task != (__u64)task)
		slice_adopt(task_is_selected(task), true);
	if (cpu->resume.weight_ns)
		thin_wait(cpu);
	if (cpu->resume.weight_ns)
		record_wait(ctx, cpu);
	context_leave(cpu, CONTEXT_SCHEDULER);
	return 0;
}

/* The loader uses the first of these that the kernel has. */

SEC("tp_btf/sched_exit_tp")
int on_sched_exit(void *ctx)
{
	return on_resume(ctx);
}

SEC("kprobe")
int on_finish_switch(void *ctx)
{
	return on_resume(ctx);
}

SEC("fexit/schedule")
int on_schedule_return(void *ctx)
{
	return on_resume(ctx);
}
