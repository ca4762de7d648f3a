/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Taking the running task's stack. Tallies hold only an id. The frames behind an id go to the
 * loader once per epoch, with the time, so that it reads them against the mappings of that moment.
 */
#pragma once

#include "bpf/task.h"

/* In NMI the ring's lock is only tried, and another CPU holds it for a few instructions. */
#define SEND_ATTEMPTS 3
#define LARGEST_STACK (64 << 20)

/* The number of frames taken. None is normal: a kernel thread has no user stack, and so on. */
INLINE __u64 take_frames(void *ctx, __u64 *frames, __u32 limit, __u64 flags)
{
	__u64 count = bpf_get_stack(ctx, frames, limit * sizeof(__u64), flags) / sizeof(__u64);

	barrier_var(count);
	return count <= limit ? count : 0;
}

/* The sampled user address, then the call instructions that the CPU recorded. */
INLINE __u64 take_branches(struct bpf_perf_event_data *ctx, __u64 *frames)
{
	struct perf_branch_entry *branches = (void *)&frames[MAX_BRANCHES + 1];
	__u64 count;

	if (!take_frames(ctx, frames, 1, BPF_F_USER_STACK))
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

/*
 * Copies a page at a time, since one read that crosses the top of the stack fails as a whole. On
 * a fault that grows the stack, the page at `sp` is not there yet. Nor is a page that a large
 * frame never touched, which reads as zeroes.
 */
SUBPROGRAM void copy_user_stack(struct stack_record *record, __u8 *bytes, __u64 sp, __u64 top)
{
	__u64 limit = config.stack_bytes, end = sp + limit;

	record->stack_address = sp;
	if (top && top <= end)
		end = top;
	else
		record->flags |= STACK_CUT;

	for (__u64 page = 0, at = sp; page <= limit / PAGE_SIZE_MIN + 1 && at < end; page++) {
		__u64 size = min((at | (PAGE_SIZE_MIN - 1)) + 1, end) - at;
		__u64 offset = at - record->stack_address;

		barrier_var(size);
		barrier_var(offset);
		if (size > PAGE_SIZE_MIN || offset > limit)
			break;
		at += size;
		if (bpf_probe_read_user(bytes + offset, size, (void *)(at - size)) == 0) {
			record->stack_size = at - record->stack_address;
		} else if (!record->stack_size) {
			record->stack_address = at;
		} else if (!top) {
			record->flags &= ~STACK_CUT;
			break;
		}
	}
}

INLINE __u64 take_registers(struct stack_record *record, __u64 *registers)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u64 sp;

	if (bpf_probe_read_kernel(registers, USER_REGS * sizeof(__u64),
				  (void *)bpf_task_pt_regs(task)))
		return 0;
	record->flags |= STACK_HAS_REGISTERS;
	if ((__s64)record->ip > 0 && record->ip != registers[REG_IP])
		record->flags |= STACK_SKIDDED;
	sp = registers[REG_SP];
	copy_user_stack(record, (__u8 *)&registers[USER_REGS], sp, stack_top(task, sp));
	return USER_REGS;
}

INLINE __u64 take_user_side(void *ctx, struct stack_record *record, __u64 *words,
			    enum context context)
{
	struct task_struct *task = current_task();

	if (peek(task, flags) & PF_KTHREAD || !peek(task, mm)) {
		record->flags |= STACK_KERNEL_THREAD;
		return 0;
	}
	if (config.unwinder == UNWINDER_DWARF)
		return take_registers(record, words);
	if (config.unwinder == UNWINDER_LEAF)
		return take_frames(ctx, words, 1, BPF_F_USER_STACK);
	/* Only a sample has branch records, so a wait makes do with frame pointers. */
	if (config.unwinder == UNWINDER_LBR && context == CONTEXT_SAMPLER) {
		record->flags |= STACK_FROM_BRANCHES;
		return take_branches(ctx, words);
	}
	return take_frames(ctx, words, MAX_FRAMES, BPF_F_USER_STACK);
}

/* The same addresses mean other code in another process, or after exec, so those go in too. */
SUBPROGRAM __u64 hash_stack(const struct stack_record *record, __u32 epoch)
{
	struct task_struct *task = current_task();
	__u64 count = record->nr_kernel + record->nr_user;
	__u64 hash = (__u64)epoch << 32 | record->nr_kernel << 16 | record->flags;

	hash = hash_mix(hash_mix(hash, 0), peek(peek(task, group_leader), start_time));
	hash = hash_mix(hash, peek(task, self_exec_id) << 32 | (__u32)record->pid);
	for (__u64 i = 0; i < 2ULL * MAX_FRAMES && i < count; i++)
		hash = hash_mix(hash, record->words[i]);
	/* Odd, where serial numbers are even. */
	return hash | 1;
}

SUBPROGRAM bool send_stack(struct stack_record *record)
{
	__u64 size = sizeof(*record) + (record->nr_kernel + record->nr_user) * sizeof(__u64) +
		     record->stack_size;

	if (ring_is_filling(&stacks)) {
		control.stacks_backed_up = true;
		wake_loader();
	}
	barrier_var(size);
	if (size > STACK_RECORD_SIZE(config.stack_bytes))
		return false;
	for (int attempt = 0; attempt < SEND_ATTEMPTS; attempt++) {
		if (bpf_ringbuf_output(&stacks, record, size, BPF_RB_NO_WAKEUP) == 0)
			return true;
	}
	return false;
}

/* The stack's id. If the loader is too far behind to be told the frames, that is just `ip`. */
INLINE __u64 take_stack(void *ctx, struct cpu_state *cpu, enum context context, __s32 pid, __u64 ip)
{
	__u32 slot = bpf_get_smp_processor_id() * NR_CONTEXTS + context;
	struct stack_record *record = array_at(&stack_scratch, slot);
	__u64 nr_kernel, id, *sent;

	if (!record)
		return ip;
	*record = (struct stack_record){ .time_ns = bpf_ktime_get_ns(), .ip = ip, .pid = pid };
	nr_kernel = take_frames(ctx, record->words, MAX_FRAMES, 0);
	record->nr_kernel = nr_kernel;
	record->nr_user = take_user_side(ctx, record, &record->words[nr_kernel], context);

	if (record->flags & STACK_HAS_REGISTERS)
		id = ++cpu->stack_serial[context] << 16 | (__u64)slot << 1;
	else
		id = hash_stack(record, cpu->epoch);
	id = (id & ~STACK_ID_TAG_MASK) | STACK_ID_RECORD;
	record->id = id;

	sent = array_at(&sent_stacks, (id >> 32) % SENT_STACKS);
	if (sent && *sent == id)
		return id;
	if (!send_stack(record)) {
		cpu->losses[context].stacks++;
		return ip;
	}
	if (sent && id & 1)
		*sent = id;
	return id;
}
