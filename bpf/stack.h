/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Taking the running task's stack. Aggregates hold only an id. The frames behind it go to the
 * loader once per epoch, with the time, so that it reads them against the mappings of that moment.
 */
#pragma once

#include "bpf/task.h"

#define LARGEST_STACK (64 << 20)

INLINE __u32 scratch_slot(enum context context)
{
	return bpf_get_smp_processor_id() * NR_CONTEXTS + context;
}

/* The number of frames taken. None is normal: a kernel thread has no user stack, and so on. */
INLINE __u64 take_frames(void *ctx, __u64 *frames, __u32 limit, __u64 flags)
{
	__u64 count = bpf_get_stack(ctx, frames, limit * sizeof(__u64), flags) / sizeof(__u64);

	barrier_var(count);
	return count <= limit ? count : 0;
}

/* Takes the innermost user frame alone, which may come behind a marker. */
INLINE __u64 take_user_leaf(void *ctx, __u64 *frames)
{
	__u64 count = take_frames(ctx, frames, 2, BPF_F_USER_STACK);

	if (frames[0] < FIRST_CONTEXT_MARKER)
		return min(count, 1);
	frames[0] = frames[1];
	return count / 2;
}

/* The sampled user address, then the call instructions that the CPU recorded. */
INLINE __u64 take_branches(struct bpf_perf_event_data *ctx, __u64 *frames)
{
	struct perf_branch_entry *branches = (void *)&frames[MAX_BRANCHES + 1];
	__u64 count;

	if (!take_user_leaf(ctx, frames))
		return 0;
	count = bpf_read_branch_records(ctx, branches, MAX_BRANCHES * sizeof(*branches), 0) /
		sizeof(*branches);
	for (int i = 0; i < MAX_BRANCHES; i++)
		frames[i + 1] = branches[i].from;
	barrier_var(count);
	return count <= MAX_BRANCHES ? count + 1 : 1;
}

/* A thread's control block lies just above its stack, in glibc and in musl. 0 if unknown. */
INLINE __u64 stack_top(struct task_struct *task, __u64 sp)
{
	__u64 top = BPF_CORE_READ(task, mm, start_stack) + sizeof(__u64);

	if (top - sp > LARGEST_STACK)
		top = BPF_CORE_READ(task, thread.THREAD_POINTER);
	return top - sp > LARGEST_STACK ? 0 : top;
}

/* Sets the record's tops and second address. Returns whether callers may lie outside the copy. */
int stack_plan_copies(__u32 slot, __u64 sp);
/* Appends the frame records from `fp` on to the user's words. */
int stack_follow_frames(__u32 slot, __u64 fp, int is_32_bit);
/* Makes one of the record's copies. */
int stack_copy(__u32 slot, int is_second);

INLINE __u64 take_registers(struct stack_record *record, __u64 *registers, enum context context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u32 slot = scratch_slot(context);

	if (bpf_probe_read_kernel(registers, USER_REGS * sizeof(__u64),
				  (void *)bpf_task_pt_regs(task)))
		return 0;
	record->flags |= STACK_HAS_REGISTERS;
	record->nr_user = USER_REGS;
	record->stack_address = registers[REG_SP];
	if (stack_plan_copies(slot, record->stack_address))
		stack_follow_frames(slot, registers[REG_FP], REGS_ARE_32_BIT(registers));
	stack_copy(slot, false);
	if (record->second_address && !(record->flags & STACK_CUT))
		stack_copy(slot, true);
	return record->nr_user;
}

/* The workers of io_uring and vhost share a process's memory, but never run its code. */
INLINE bool has_user_side(struct task_struct *task)
{
	/* Before that field came, the bit of PF_USER_WORKER had another meaning. */
	__u32 workers = bpf_core_field_exists(task->worker_private) ? PF_USER_WORKER : 0;

	return !(peek(task, flags) & (PF_KTHREAD | PF_IO_WORKER | workers)) && peek(task, mm);
}

INLINE __u64 take_user_side(void *ctx, struct stack_record *record, __u64 *words,
			    enum context context)
{
	struct task_struct *task = current_task();

	if (!has_user_side(task)) {
		record->flags |= STACK_KERNEL_THREAD;
		return 0;
	}
	if (context == CONTEXT_SAMPLER && peek(task, flags) & PF_VCPU && !record->nr_kernel) {
		record->flags |= STACK_IN_GUEST;
		return 0;
	}
	if (config.unwinder == UNWINDER_DWARF)
		return take_registers(record, words, context);
	if (config.unwinder == UNWINDER_LEAF)
		return take_user_leaf(ctx, words);
	/* Only a sample has branch records, so a wait makes do with frame pointers. */
	if (config.unwinder == UNWINDER_LBR && context == CONTEXT_SAMPLER) {
		record->flags |= STACK_FROM_BRANCHES;
		return take_branches(ctx, words);
	}
	return take_frames(ctx, words, MAX_FRAMES, BPF_F_USER_STACK);
}

#define FULL_BACKLOG 32

/* How far the loader is behind with this CPU's stacks. At FULL_BACKLOG no more fit. */
int stack_backlog(void);
/* Gives the finished record its id and sends it if need be. Returns whether the loader has it. */
int stack_send(__u32 slot, __u64 serial, __u32 epoch);

/* A kernel address needs no time to be named, so it serves as its own id. */
INLINE __u64 send_bare_leaf(struct stack_record *record, __u32 slot, __u32 epoch)
{
	if (record->flags & STACK_IN_GUEST)
		return 0;
	if ((__s64)record->ip <= 0)
		return record->ip;
	*record = (struct stack_record){ .time_ns = record->time_ns,
					 .ip = record->ip,
					 .pid = record->pid,
					 .flags = STACK_BARE_LEAF };
	return stack_send(slot, 0, epoch) ? record->id : 0;
}

/* The stack's id. If the loader is too far behind to be told the frames, it is that of the leaf. */
INLINE __u64 take_stack(void *ctx, struct cpu_state *cpu, enum context context, __s32 pid, __u64 ip)
{
	__u32 slot = scratch_slot(context);
	struct stack_record *record = array_at(&stack_scratch, slot);
	__u64 nr_kernel;

	if (!record)
		return 0;
	*record = (struct stack_record){ .time_ns = bpf_ktime_get_ns(), .ip = ip, .pid = pid };
	nr_kernel = take_frames(ctx, record->words, MAX_FRAMES, 0);
	record->nr_kernel = nr_kernel;
	record->nr_user = take_user_side(ctx, record, &record->words[nr_kernel], context);

	if (stack_send(slot, ++cpu->stack_serial[context], cpu->epoch))
		return record->id;
	cpu->losses[context].stacks++;
	return send_bare_leaf(record, slot, cpu->epoch);
}
