// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Misses for a program that tests the PMU and knows nothing of this one.
 *
 * While a thread that has opened an event runs, a timer looks at its code. If the thread is just
 * past a load such as `mov (%rax), %rax`, the pointers are followed from where that register was
 * at the last look to where it is now. Each of those loads missed, if the ring is one of whole
 * lines that does not fit the cache.
 *
 * Any thread of such a process that is in a loop around `lock add %rcx, (%rdi)` accesses that word.
 *
 * A busy host makes the emulator's timers late, so a short chase could go unseen. A thread that
 * reads a counter of its own and finds it at 0 is therefore stepped for a while, and looked at too.
 */
#include <linux/hrtimer.h>
#include <linux/kdebug.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include <asm/irq_regs.h>

#include "internal.h"

#define LOOK_NS (500 * NSEC_PER_USEC)
#define LOOP_BYTES 96
#define LOAD_BYTES 3
#define LINE_BYTES 64
#define MOST_LOADS (1 << 18)
#define MOST_STEPS 100
#define MOST_STEPPED_READS 8
#define SYSCALL_CODE 0x050f
#define LOCKED_ADD_CODE 0x0f0148f0
#define LOCKED_LOOP_BYTES 12
#define ADDS_PER_LOOK 1000

#define stepped_reads(event) ((event)->hw.event_base_rdpmc)

struct watch {
	struct hrtimer timer;
	struct task_struct *task;
	unsigned long pointer;	 /* at the last look that found a chase */
	unsigned int steps_left; /* of the running thread */
};

static DEFINE_PER_CPU(struct watch, watches);

static bool has_event_here(struct task_struct *task)
{
	struct perf_event *event;

	for_each_counter(event) {
		struct task_struct *owner = READ_ONCE(event->owner);

		if (owner && same_thread_group(owner, task))
			return true;
	}
	return false;
}

/* The address of the nearest such load at or before the instruction pointer, or 0. */
static unsigned long find_load(const struct pt_regs *regs, unsigned long *pointer)
{
	/* In the instruction's own numbering. With 4 and 5 it would be another form of address. */
	const unsigned long registers[16] = {
		regs->ax, regs->cx, regs->dx,  regs->bx,  [6] = regs->si,   regs->di,
		regs->r8, regs->r9, regs->r10, regs->r11, [14] = regs->r14, regs->r15
	};
	u8 code[LOOP_BYTES + LOAD_BYTES];

	if (copy_from_user_nofault(code, (void __user *)regs->ip - LOOP_BYTES, sizeof(code)))
		return 0;
	for (int at = LOOP_BYTES; at >= 0; at--) {
		u8 prefix = code[at], operands = code[at + 2];

		if ((prefix == 0x48 || prefix == 0x4d) && code[at + 1] == 0x8b &&
		    operands >> 3 == (operands & 7)) {
			*pointer = registers[(prefix & 1) << 3 | (operands & 7)];
			return regs->ip - LOOP_BYTES + at;
		}
	}
	return 0;
}

/* How many loads lead from one pointer to the other; 0 if none do. */
static unsigned long count_loads(unsigned long from, unsigned long to)
{
	unsigned long at = from;

	for (unsigned long loads = 1; loads <= MOST_LOADS; loads++) {
		if (copy_from_user_nofault(&at, (void __user *)at, sizeof(at)))
			break;
		if (at == to)
			return loads;
		if (at == from)
			break;
	}
	return 0;
}

/* The tool's own lists are walked by the same instruction, and must cause no misses. */
static bool spills(unsigned long pointer)
{
	unsigned long at = pointer;

	for (unsigned int loads = 0; loads < settings.cache_lines; loads++) {
		if (at % LINE_BYTES || copy_from_user_nofault(&at, (void __user *)at, sizeof(at)) ||
		    at == pointer)
			return false;
	}
	return true;
}

static void look(struct watch *watch, const struct pt_regs *regs)
{
	unsigned long pointer = 0, load = find_load(regs, &pointer), from = watch->pointer;
	struct pt_regs interrupted = *regs;

	if (!load || !spills(pointer))
		return;
	watch->pointer = pointer;
	if (watch->task != current) {
		watch->task = current;
		return;
	}
	interrupted.ip = load + (settings.skid ? LOAD_BYTES + settings.skid - 1 : 0);
	inject(&(struct injection){
		EVERY_MISS, count_loads(from, pointer), MODE_USER, &interrupted, load,
		.access = { TESTPMU_LOAD, SOURCE_RAM, latency_of(SOURCE_RAM, 0), pointer } });
}

static void look_for_locked_add(const struct pt_regs *regs)
{
	struct access access = { TESTPMU_LOAD | TESTPMU_STORE | TESTPMU_LOCKED,
				 .address = regs->di };
	struct pt_regs interrupted = *regs;
	unsigned long add = regs->ip;
	struct page *page;
	u32 code;

	while (copy_from_user_nofault(&code, (void __user *)add, sizeof(code)) ||
	       code != LOCKED_ADD_CODE) {
		if (--add == regs->ip - LOCKED_LOOP_BYTES)
			return;
	}
	if (get_user_pages_fast_only(access.address & PAGE_MASK, 1, 0, &page) != 1)
		return;
	access.physical = PFN_PHYS(page_to_pfn(page)) + offset_in_page(access.address);
	put_page(page);
	access.source = coherence_access(access.physical, access.flags);
	access.latency = latency_of(access.source, access.flags);
	inject(&(struct injection){ THE_ACCESS, ADDS_PER_LOOK, MODE_USER, &interrupted, add,
				    .access = access });
}

static enum hrtimer_restart handle_timer(struct hrtimer *timer)
{
	struct pt_regs *regs = get_irq_regs();

	if (timer != this_cpu_ptr(&watches.timer) || !has_event_here(current))
		return HRTIMER_NORESTART;
	if (regs && user_mode(regs)) {
		look(this_cpu_ptr(&watches), regs);
		look_for_locked_add(regs);
	}
	hrtimer_set_expires(timer, ktime_add_ns(ktime_get(), LOOK_NS));
	return HRTIMER_RESTART;
}

void chases_watch(struct task_struct *task)
{
	struct hrtimer *timer = this_cpu_ptr(&watches.timer);

	if (settings.chases && !hrtimer_active(timer) && has_event_here(task))
		hrtimer_start(timer, LOOK_NS, HRTIMER_MODE_REL_PINNED_HARD);
}

void chases_forget(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		cmpxchg(&per_cpu(watches, cpu).task, current, NULL);
}

void chases_read(struct perf_event *event)
{
	if (!settings.chases || event->cpu >= 0 || READ_ONCE(event->owner) != current ||
	    !in_task() || local64_read(&event->count) || stepped_reads(event) == MOST_STEPPED_READS)
		return;
	stepped_reads(event)++;
	this_cpu_write(watches.steps_left, MOST_STEPS);
	task_pt_regs(current)->flags |= X86_EFLAGS_TF;
}

void chases_end_steps(void)
{
	if (this_cpu_xchg(watches.steps_left, 0))
		task_pt_regs(current)->flags &= ~X86_EFLAGS_TF;
}

/* It stops before a system call, since a child or a new program must not inherit the stepping. */
static int handle_step(struct notifier_block *block, unsigned long reason, void *arguments)
{
	const struct pt_regs *regs = ((struct die_args *)arguments)->regs;
	struct watch *watch = this_cpu_ptr(&watches);
	unsigned long pointer;
	u16 code = SYSCALL_CODE;
	bool at_load;

	if (reason != DIE_DEBUG || !watch->steps_left)
		return NOTIFY_DONE;
	at_load = find_load(regs, &pointer) == regs->ip;
	copy_from_user_nofault(&code, (void __user *)regs->ip, sizeof(code));
	if (at_load || code == SYSCALL_CODE || watch->steps_left == 1)
		chases_end_steps();
	else
		watch->steps_left--;
	if (at_load)
		look(watch, regs);
	return NOTIFY_STOP;
}

static struct notifier_block step_notifier = { .notifier_call = handle_step };

int chases_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		set_up_timer(per_cpu_ptr(&watches.timer, cpu), handle_timer);
	return register_die_notifier(&step_notifier);
}
