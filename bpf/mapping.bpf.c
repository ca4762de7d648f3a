// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Each mmap(), mremap() and brk() of the target. perf's own records will not do: they give the
 * whole area that the kernel merged a mapping into, and nothing for mremap().
 */
#include "bpf/stack.h"
#include "bpf/target.h"

/* Nothing is mapped lower, which rules out most calls by their result alone. */
#define LOWEST_MAPPING 0x10000
/* Each CPU takes this many stacks in 2^27 ns, an eighth of a second, and more for large mappings.
 */
#define STACK_WINDOW_SHIFT 27
#define STACKS_PER_WINDOW 256
#define LARGE_MAPPING (16 << 20)

INLINE __u64 saved_register(__u64 *regs, __u32 index)
{
	return peek_pointer(&regs[index]);
}

INLINE bool wants_stack(struct cpu_state *cpu, const struct mapping_notice *notice)
{
	__u64 window = notice->time_ns >> STACK_WINDOW_SHIFT;

	if (notice->call == CALL_BRK ||
	    (notice->call == CALL_MMAP && !(notice->flags & MAP_ANONYMOUS)))
		return false;
	if (cpu->mapping_window != window)
		cpu->mapping_stacks = 0;
	cpu->mapping_window = window;
	return stack_backlog() < FULL_BACKLOG / 3 &&
	       (cpu->mapping_stacks++ < STACKS_PER_WINDOW || notice->size >= LARGE_MAPPING);
}

INLINE void describe_call(struct mapping_notice *notice, __u64 *regs, __u32 number)
{
	if (number == NR_BRK) {
		__u64 end = notice->start;

		notice->call = CALL_BRK;
		notice->start = BPF_CORE_READ(current_task(), mm, start_brk);
		notice->size = end - notice->start;
	} else if (number == NR_MREMAP) {
		notice->call = CALL_MREMAP;
		notice->old_start = saved_register(regs, REG_ARG0);
		notice->size = saved_register(regs, REG_ARG2);
	} else {
		notice->call = CALL_MMAP;
		notice->size = saved_register(regs, REG_ARG1);
		notice->protection = saved_register(regs, REG_ARG2);
		notice->flags = saved_register(regs, REG_ARG3);
	}
}

INLINE void report_mapping(void *ctx, struct cpu_state *cpu, __u64 *regs, __u32 number,
			   __u64 result)
{
	struct mapping_notice notice = {
		.notice_kind = NOTICE_MAPPING,
		.pid = task_visible_id(peek(current_task(), group_leader)),
		.time_ns = bpf_ktime_get_ns(),
		.start = result,
	};

	describe_call(&notice, regs, number);
	if (wants_stack(cpu, &notice))
		notice.stack_id = take_stack(ctx, cpu, CONTEXT_SYSCALL, notice.pid, 0);
	/* The other half of the ring is kept for the counts of tasks that exit. */
	if (bpf_ringbuf_query(&notices, BPF_RB_AVAIL_DATA) >
		    bpf_ringbuf_query(&notices, BPF_RB_RING_SIZE) / 2 ||
	    !send_notice(&notice, sizeof(notice)))
		cpu->unreported_mappings++;
	cpu->losses[CONTEXT_SYSCALL].busy_ns += bpf_ktime_get_ns() - notice.time_ns;
}

SEC("raw_tp/sys_exit")
int BPF_PROG(on_syscall_exit, __u64 *regs, __s64 result)
{
	struct cpu_state *cpu = this_cpu();
	__u32 number;

	if (!cpu || control.phase != PHASE_MEASURING)
		return 0;
	cpu->syscalls++;
	if (result < LOWEST_MAPPING)
		return 0;
	number = saved_register(regs, REG_SYSCALL);
	if ((number == NR_MMAP || number == NR_MREMAP || number == NR_BRK) &&
	    !STATE_IS_32_BIT(saved_register(regs, REG_STATE)) && task_is_selected(current_task()))
		report_mapping(ctx, cpu, regs, number, result);
	return 0;
}
