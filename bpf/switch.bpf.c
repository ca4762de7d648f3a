// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The context switch: the one program whose every nanosecond the whole machine pays for. */
#define TYPED_POINTERS
#include "bpf/slice.h"

char LICENSE[] SEC("license") = "Dual BSD/GPL";

#define SHORT_RUN_NS 65536

/* The last switch is the place for this: the exit tracepoint fires while the task still runs. */
INLINE void on_task_dead(struct cpu_state *cpu, struct task_struct *task)
{
	struct task_entry *entry = entry_find(task);

	if (!entry)
		return;
	if (cpu->running || control.phase != PHASE_STOPPED)
		entry->left_ns = 0;
	entry_retire(bpf_get_current_task());
}

/* A task that waited inside the target may come back outside it, or on a CPU that -C leaves out. */
INLINE void end_wait_outside(struct task_struct *task)
{
	struct task_entry *entry;

	if (config.all_cpus && likely(!control.may_have_left_target))
		return;
	entry = entry_find(task);
	if (entry && entry->left_ns) {
		entry_end_wait(entry, task, bpf_ktime_get_ns());
		entry_suspend(entry);
	}
}

INLINE void begin_wait(struct cpu_state *cpu, struct task_entry *entry, struct task_struct *task,
		       bool runnable)
{
	entry->left_how = runnable ? AFTER_PREEMPTION : 0;
	if (config.follow_waits) {
		/* So short a run reloads little, and leaves the last wait's damage for the next. */
		bool short_run = entry->left_ns - cpu->resume.at_ns < SHORT_RUN_NS &&
				 !(cpu->resume.wait_class & AFTER_NOTHING);

		entry->exposed_ns = short_run ? cpu->resume.from_ns : 0;
		entry->left_arrivals = cpu->arrivals;
	}
	if (config.wait_stacks)
		entry->left_switches = task_switches(task);
}

/* Closes the slice of `prev`, and opens that of `next`. */
INLINE void switch_slice(struct cpu_state *cpu, __u32 cpu_id, struct task_struct *prev,
			 struct task_struct *next, bool runnable, bool selected, __u64 next_cgroup)
{
	bool idling = task_is_idle(next);
	/* Within a cgroup, the last task to run can be charged for them all. */
	bool reads = !config.cgroups_only || !cpu->selected || cpu->idling || !selected || idling ||
		     next_cgroup != cpu->cgroup_id || shares_slices();
	struct task_entry *entry = NULL;
	__u64 now;

	if (reads)
		counters_read_fast(cpu, cpu_id);
	now = reads ? cpu->read_ns : read_clock(cpu);
	/* Not every hook on the way back from a switch sees every kind of switch. */
	if (config.wait_stacks && unlikely(cpu->resume.weight_ns))
		resume_record_wait(0);
	if (cpu->selected)
		entry = slice_charge(cpu, cpu_id, prev, now, true, reads);
	slice_publish(cpu, prev, entry, now, reads);
	if (entry)
		begin_wait(cpu, entry, prev, runnable);

	cpu->selected = selected;
	cpu->idling = idling;
	cpu->since_ns = now;
	cpu->cgroup_id = next_cgroup;
	if (shares_slices())
		cpu->shared_tick = selected && !idling ? bpf_jiffies64() : 0;
	if (config.follow_waits && !idling) {
		cpu->arrivals++;
		if (selected)
			resume_begin(cpu, cpu_id, next, entry_find(next), now);
	}
}

INLINE void switch_tasks(struct cpu_state *cpu, __u32 cpu_id, struct task_struct *prev,
			 struct task_struct *next, bool runnable, bool dead)
{
	bool selected = false, outsider;
	__u64 next_cgroup;

	if (unlikely(cpu->task != (__u64)prev))
		slice_adopt(task_is_selected(prev), false);
	/* First, so that a sample that interrupts this does not take what follows for its own. */
	cpu->task = (__u64)next;
	barrier();
	if (!config.whole_machine && unlikely(cpu->has_baseline && !cpu->selected))
		note_if_outsider(prev);

	outsider = (!config.all_cpus && !cpu->watched) ||
		   (!config.whole_machine && task_is_known_outsider(next->pid));
	if (!outsider)
		selected = task_matches(next, NULL);
	if (!selected)
		end_wait_outside(next);
	cpu->has_baseline =
		!outsider || cpu->selected || (config.follow_waits && may_read_outsider(cpu));
	if (!cpu->has_baseline) {
		if (config.follow_waits) {
			cpu->arrivals += !task_is_idle(next);
			cpu->slice_is_mixed = true;
		}
		return;
	}

	next_cgroup = cgroup_id(task_cgroup(next));
	if (selected && !dead && slice_can_pass_to(cpu, next, next_cgroup))
		cpu->handovers++;
	else
		switch_slice(cpu, cpu_id, prev, next, runnable, selected, next_cgroup);
}

/* Between the task iterator and this CPU's start, a task can go from running to sleeping. */
INLINE void amend_first_wait(__u32 cpu_id, struct task_struct *task, bool runnable)
{
	struct task_entry *entry = entry_find(task);

	if (entry && entry->left_ns) {
		entry->left_cpu = cpu_id;
		entry->left_how = runnable ? AFTER_PREEMPTION : 0;
		entry->left_switches = task_switches(task);
	}
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempted, struct task_struct *prev, struct task_struct *next)
{
	__u32 cpu_id = bpf_get_smp_processor_id();
	struct cpu_state *cpu = array_at(&cpus, cpu_id);
	__u32 state = task_state(prev);
	bool runnable = preempted || state == TASK_RUNNING;
	__u64 entered_ns = 0;

	if (!cpu || cpu_is_in_gap(cpu) || (config.windows && switch_was_seen(cpu, prev)))
		return 0;
	if (unlikely(++cpu->switches >= (cpu->timed_switches + 1) * TIMED_SWITCH_GAP))
		entered_ns = bpf_ktime_get_ns();

	if (likely(cpu->running))
		switch_tasks(cpu, cpu_id, prev, next, runnable, state == TASK_DEAD);
	else if (control.phase == PHASE_MEASURING)
		amend_first_wait(cpu_id, prev, runnable);
	if (unlikely(state == TASK_DEAD))
		on_task_dead(cpu, prev);

	if (unlikely(entered_ns)) {
		__u64 spent_ns = bpf_ktime_get_ns() - entered_ns;

		cpu->timed_ns += config.windows ? weigh_timed_switch(cpu, spent_ns) : spent_ns;
		cpu->timed_switches++;
	}
	return 0;
}
