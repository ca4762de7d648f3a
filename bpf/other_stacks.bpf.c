// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What the unwinder needs when a thread's callers are not all in one copy of its stack. */
#include "bpf/stack.h"

/* The kernel aligns a signal's ucontext to this, below up to 16 KiB of vector registers. */
#define UCONTEXT_ALIGNMENT 16
#define UCONTEXT_STACK_AT 16
#define PLACES_PER_SEARCH 32
#define SEARCHES 32

/* Go gives each thread a signal stack of this size, which spares other programs the search. */
#define GO_SIGNAL_STACK_SIZE (32 << 10)
/* Go's thread-local variable is last unless the program's C code has some too. */
#define GO_TLS_WORDS 32
/* On arm64, C code keeps the frame pointers, and those lead to the goroutine. */
#ifdef __TARGET_ARCH_x86
#define COPIES_BOTH_GO_STACKS true
#else
#define COPIES_BOTH_GO_STACKS false
#endif

/* The starts of the Go runtime's types g and m, which are the same in Go 1.19 and 1.26. */
struct go_g {
	__u64 stack_low;
	__u64 stack_high;
	__u64 unused[4];
	__u64 m;
	__u64 saved_sp;
};

/* m.curg does move, and follows m.gsignal and the thread-local storage. */
#define GO_M_CURG_FROM 160
#define GO_M_CURG_UNTIL 224

INLINE __u64 user_word(__u64 address)
{
	__u64 word;

	bpf_probe_read_user(&word, sizeof(word), (void *)address);
	return word;
}

/* Appends the frame record at `fp`. Returns the next one's address, or 0. */
__noinline __u64 stack_follow_frame(__u32 slot, __u64 fp, int is_32_bit)
{
	struct stack_record *record = array_at(&stack_scratch, slot);
	__u64 index, *pair;

	if (config.unwinder != UNWINDER_DWARF || !record || fp < PAGE_SIZE_MIN || fp % 4)
		return 0;
	index = record->nr_kernel + record->nr_user;
	barrier_var(index);
	if (index > STACK_RECORD_WORDS - 2)
		return 0;
	pair = &record->words[index];
	if (is_32_bit ? bpf_probe_read_user(pair, 8, (void *)fp)
		      : bpf_probe_read_user(pair, 16, (void *)fp))
		return 0;
	if (is_32_bit) {
		pair[1] = pair[0] >> 32;
		pair[0] = (__u32)pair[0];
	}
	record->nr_user += 2;
	return pair[0];
}

/* These reach whatever --unwind fp would, on any stack and at any distance. */
__noinline int stack_follow_frames(__u32 slot, __u64 fp, int is_32_bit)
{
	for (int i = 0; config.unwinder == UNWINDER_DWARF && fp && i < MAX_FRAMES; i++)
		fp = stack_follow_frame(slot, fp, is_32_bit);
	return 0;
}

/* How many places below `place` the ucontext is that describes this signal stack, or -1. */
__noinline int find_ucontext(__u64 place, __u64 base, __u64 size)
{
	for (int i = 0; config.unwinder == UNWINDER_DWARF && i < PLACES_PER_SEARCH; i++) {
		__u64 stack[3]; /* a stack_t */

		bpf_probe_read_user(stack, sizeof(stack), (void *)place + UCONTEXT_STACK_AT);
		if (stack[0] == base && stack[2] == size)
			return i;
		place -= UCONTEXT_ALIGNMENT;
	}
	return -1;
}

/* The first signal's frame is the highest, and only that one leads off the signal stack. */
INLINE __u64 interrupted_sp(__u64 base, __u64 size)
{
	__u64 place = (base + size) & -UCONTEXT_ALIGNMENT;

	for (int i = 0; i < SEARCHES; i++) {
		__s64 below = find_ucontext(place, base, size);

		if (below >= 0)
			return user_word(place - below * UCONTEXT_ALIGNMENT + UCONTEXT_SP_AT);
		place -= (__u64)PLACES_PER_SEARCH * UCONTEXT_ALIGNMENT;
	}
	return 0;
}

INLINE bool read_g(struct go_g *g, __u64 address)
{
	return address >= PAGE_SIZE_MIN && !(address % 8) &&
	       !bpf_probe_read_user(g, sizeof(*g), (void *)address);
}

INLINE bool g_holds(const struct go_g *g, __u64 sp)
{
	return sp >= g->stack_low && sp < g->stack_high;
}

/* How many words below the thread pointer the g is whose stack holds `sp`, or 0. */
__noinline int find_running_g(__u64 thread_pointer, __u64 sp)
{
	for (int i = 1; config.unwinder == UNWINDER_DWARF && i <= GO_TLS_WORDS; i++) {
		struct go_g g; /* one for both, since a sampler's calls share 512 bytes of stack */
		__u64 m;

		if (!read_g(&g, user_word(thread_pointer - i * sizeof(__u64))) || !g_holds(&g, sp))
			continue;
		m = g.m;
		if (read_g(&g, user_word(m)) && g.m == m)
			return i;
	}
	return 0;
}

/* The offset of curg within `m`, or 0 if that thread runs no goroutine. */
__noinline int find_goroutine(__u64 m)
{
	for (int at = GO_M_CURG_FROM; config.unwinder == UNWINDER_DWARF && at < GO_M_CURG_UNTIL;
	     at += sizeof(__u64)) {
		struct go_g g;

		if (read_g(&g, user_word(m + at)) && g.m == m && g_holds(&g, g.saved_sp))
			return at;
	}
	return 0;
}

/* Where C made the thread, Go knows only roughly where its stack ends. */
INLINE __u64 system_stack_top(struct task_struct *task, __u64 high)
{
	__u64 top = stack_top(task, high);

	return top && top - high < config.stack_bytes / 2 ? top : high;
}

/* A Go thread goes back and forth between its system stack, g0, and that of a goroutine. */
INLINE void plan_for_go(struct stack_record *record, struct task_struct *task, __u64 sp)
{
	__u64 tls = BPF_CORE_READ(task, thread.THREAD_POINTER);
	__u64 below = find_running_g(tls, sp);
	__u64 running = user_word(tls - below * sizeof(__u64)), g0, curg_at;
	struct go_g g;

	if (!below || !read_g(&g, running))
		return;
	g0 = user_word(g.m);
	if (running != g0) {
		record->stack_top = g.stack_high;
		if (read_g(&g, g0) && g_holds(&g, g.saved_sp)) {
			record->second_address = g.saved_sp;
			record->second_top = system_stack_top(task, g.stack_high);
		}
		return;
	}
	record->stack_top = system_stack_top(task, g.stack_high);
	curg_at = find_goroutine(g.m);
	if (curg_at && read_g(&g, user_word(g.m + curg_at))) {
		record->flags |= STACK_LEFT_GOROUTINE;
		record->second_address = g.saved_sp - sizeof(__u64);
		record->second_top = g.stack_high;
	}
}

__noinline int stack_plan_copies(__u32 slot, __u64 sp)
{
	struct stack_record *record = array_at(&stack_scratch, slot);
	struct task_struct *task = (void *)bpf_get_current_task();
	__u64 base, size;

	if (config.unwinder != UNWINDER_DWARF || !record)
		return false;
	base = BPF_CORE_READ(task, sas_ss_sp);
	size = BPF_CORE_READ(task, sas_ss_size);
	record->stack_top = stack_top(task, sp);
	if (sp - base < size) {
		record->stack_top = base + size;
		record->second_address = interrupted_sp(base, size);
		record->second_top = stack_top(task, record->second_address);
		return true;
	}
	if (size == GO_SIGNAL_STACK_SIZE) {
		if (COPIES_BOTH_GO_STACKS)
			plan_for_go(record, task, sp);
		return true;
	}
	return record->stack_top - sp > config.stack_bytes;
}
