// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Delivering overflows. One comes in a real NMI: at once, or after the thread has been stepped
 * through the instructions of its skid. A maskable one comes when interrupts are on again.
 */
#include <linux/hrtimer.h>
#include <linux/kdebug.h>
#include <linux/random.h>
#include <linux/sched/clock.h>
#include <linux/sched/task_stack.h>

#include <asm/apic.h>
#include <asm/debugreg.h>
#include <asm/irq_regs.h>
#include <asm/nmi.h>

#include "internal.h"

#define SYSCALL_BYTES 2

struct delivery {
	/* What the NMI that is on its way must deliver. */
	struct perf_event *overflowed;
	const struct injection *cause;
	u64 period;

	/* The thread that is being stepped, and what its overflows will be delivered with. */
	struct task_struct *skidding;
	unsigned int steps_left;
	struct injection skidded;
	struct testpmu_call skidded_calls[TESTPMU_MAX_CALLS];

	struct hrtimer unmasked; /* due at once, so it fires when interrupts allow */
	bool in_handler;
	unsigned int handler_reads;
	bool in_guest;
	struct pt_regs exact;
	u64 branch_stack[(sizeof(struct perf_branch_stack) +
			  TESTPMU_MAX_CALLS * sizeof(struct perf_branch_entry)) /
			 sizeof(u64)];
};

static DEFINE_PER_CPU(struct delivery, deliveries);

static __typeof__(perf_event_overflow) *overflow;
static __typeof__(perf_event_output) *output;
static __typeof__(perf_callchain) *callchain;
static __typeof__(perf_sample_event_took) *report_time;

/* As the drivers do, this makes up for an overshoot unless that is a whole period. */
void reload_period(struct hw_perf_event *hw)
{
	s64 left = local64_read(&hw->period_left) + hw->sample_period;

	local64_set(&hw->period_left, left > 0 ? left : hw->sample_period);
	hw->last_period = hw->sample_period;
}

static bool was_wiped(const struct testpmu_call *call)
{
	return settings.branches_wiped && call->switches < current->nvcsw + current->nivcsw;
}

static void add_branch_stack(struct perf_event *event, const struct injection *cause,
			     struct perf_sample_data *data)
{
	struct perf_branch_stack *stack = (void *)this_cpu_ptr(&deliveries)->branch_stack;

	stack->hw_idx = -1ULL;
	for (stack->nr = 0; stack->nr < min(cause->nr_calls, settings.branches); stack->nr++) {
		const struct testpmu_call *call = &cause->calls[stack->nr];

		if (was_wiped(call))
			break;
		stack->entries[stack->nr] = (struct perf_branch_entry){
			.from = call->from,
			.to = call->to,
			.predicted = 1,
		};
	}
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 8, 0)
	perf_sample_save_brstack(data, event, stack, NULL);
#elif LINUX_VERSION_CODE >= KERNEL_VERSION(6, 1, 0)
	data->br_stack = stack;
	data->sample_flags |= PERF_SAMPLE_BRANCH_STACK;
#else
	data->br_stack = stack;
#endif
}

/* A precise sample's chain is that of the interrupt. Only its registers have the exact address. */
static struct pt_regs *make_precise(struct perf_event *event, const struct injection *cause,
				    struct perf_sample_data *data, struct pt_regs *regs)
{
	struct pt_regs *exact = &this_cpu_ptr(&deliveries)->exact;
	unsigned long ip = cause->exact_ip ?: regs->ip;

	if (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN) {
		data->callchain = callchain(event, regs);
		mark_filled(data, PERF_SAMPLE_CALLCHAIN);
	}
	if (is_pebs(event))
		pebs_fill(event, &cause->access, data);
	if (is_ibs(event) && !ibs_fill(event, &cause->access, data) && cause->event == THE_ACCESS)
		ip -= SYSCALL_BYTES;
	if (!is_ibs(event) && !(is_pebs(event) && event->attr.precise_ip > 1))
		return regs;
	*exact = *regs;
	exact->flags |= PERF_EFLAGS_EXACT;
	if (event_set_has(&settings.retired, event_id(event)))
		exact->ip = ip;
	return exact;
}

static void count_handler_misses(void)
{
	if (settings.handler_misses)
		inject(&(struct injection){ EVERY_MISS, settings.handler_misses, MODE_KERNEL,
					    .masked = true });
}

/* They fall between the first two reads, or at the end if there are not that many. */
bool overflow_count_handler(void)
{
	struct delivery *delivery = this_cpu_ptr(&deliveries);

	if (delivery->in_handler && ++delivery->handler_reads == 2)
		count_handler_misses();
	return delivery->in_handler;
}

static void handle(struct perf_event *event, const struct injection *cause, u64 period,
		   struct pt_regs *regs)
{
	struct delivery *delivery = this_cpu_ptr(&deliveries);
	u64 began = sched_clock();
	struct perf_sample_data data;

	take_time(settings.overflow_ns);
	poison_sample(&data);
	perf_sample_data_init(&data, 0, settings.next_period ? event->hw.last_period : period);
	if (has_branch_stack(event))
		add_branch_stack(event, cause, &data);
	if (event_id(event) == IBS_OP_EVENT)
		local64_add(period, &event->count);
	if (event->attr.precise_ip || is_ibs(event))
		regs = make_precise(event, cause, &data, regs);

	delivery->in_handler = true;
	delivery->handler_reads = 0;
	if (is_pebs(event) && pebs_is_batched(event))
		output(event, &data, regs);
	else if (overflow(event, &data, regs)) /* The kernel throttles one that comes too often. */
		counter_stop(event, 0);
	if (delivery->handler_reads < 2)
		count_handler_misses();
	delivery->in_handler = false;
	if (settings.timed)
		report_time(sched_clock() - began);
}

static int handle_nmi(unsigned int type, struct pt_regs *nmi_regs)
{
	struct delivery *delivery = this_cpu_ptr(&deliveries);
	struct perf_event *event = READ_ONCE(delivery->overflowed);

	if (!event)
		return NMI_DONE;
	handle(event, delivery->cause, delivery->period, delivery->cause->regs ?: nmi_regs);
	WRITE_ONCE(delivery->overflowed, NULL);
	return NMI_HANDLED;
}

/* Without registers in `cause`, the sample lands here. */
static void send_nmi(struct perf_event *event, const struct injection *cause, u64 period)
{
	struct delivery *delivery = this_cpu_ptr(&deliveries);

	delivery->cause = cause;
	delivery->period = period;
	delivery->in_guest = cause->mode == MODE_GUEST;
	if (delivery->in_guest)
		current->flags |= PF_VCPU;
	smp_store_release(&delivery->overflowed, event);
	apic->send_IPI_mask(cpumask_of(smp_processor_id()), NMI_VECTOR);
	while (READ_ONCE(delivery->overflowed))
		cpu_relax();
	if (delivery->in_guest)
		current->flags &= ~PF_VCPU;
	delivery->in_guest = false;
}

static bool is_stopped(struct perf_event *event)
{
	return event->hw.state & PERF_HES_STOPPED;
}

/* However far a counter has run on meanwhile, it gets one interrupt. */
static enum hrtimer_restart handle_unmasked(struct hrtimer *timer)
{
	struct perf_event *event;

	for_each_counter(event) {
		u64 period = event->hw.last_period;

		if (!is_sampling_event(event) || is_stopped(event) ||
		    local64_read(&event->hw.period_left) > 0)
			continue;
		reload_period(&event->hw);
		handle(event, &(struct injection){}, period, get_irq_regs());
	}
	return HRTIMER_NORESTART;
}

void overflow_end_skid(void)
{
	struct delivery *delivery = this_cpu_ptr(&deliveries);
	struct perf_event *event;

	if (delivery->skidding != current)
		return;
	delivery->skidding = NULL;
	task_pt_regs(current)->flags &= ~X86_EFLAGS_TF;
	for_each_counter(event) {
		for (; pending_overflows(event); pending_overflows(event)--) {
			if (!is_stopped(event))
				send_nmi(event, &delivery->skidded, event->hw.last_period);
		}
	}
}

static int handle_step(struct notifier_block *block, unsigned long reason, void *arguments)
{
	struct delivery *delivery = this_cpu_ptr(&deliveries);

	if (reason != DIE_DEBUG || delivery->skidding != current)
		return NOTIFY_DONE;
	if (!--delivery->steps_left)
		overflow_end_skid();
	return NOTIFY_STOP;
}

static void begin_skid(struct delivery *delivery, const struct injection *cause)
{
	delivery->skidding = current;
	delivery->steps_left = settings.skid - get_random_u32() % (settings.skid / 2 + 1);
	delivery->skidded = *cause;
	delivery->skidded.exact_ip = cause->regs->ip;
	delivery->skidded.calls = memcpy(delivery->skidded_calls, cause->calls,
					 cause->nr_calls * sizeof(*cause->calls));
	cause->regs->flags |= X86_EFLAGS_TF;
}

void overflow_raise(struct perf_event *event, const struct injection *cause)
{
	struct delivery *delivery = this_cpu_ptr(&deliveries);
	bool at_system_call = cause->mode == MODE_USER && !cause->regs;
	struct injection placed = *cause;
	u64 period = event->hw.last_period;

	if (delivery->in_handler || (cause->masked && settings.maskable)) {
		hrtimer_start(&delivery->unmasked, 0, HRTIMER_MODE_REL_PINNED_HARD);
		return;
	}
	reload_period(&event->hw);
	if (at_system_call)
		placed.regs = task_pt_regs(current);
	if (at_system_call && settings.skid) {
		pending_overflows(event)++;
		begin_skid(delivery, &placed);
	} else {
		send_nmi(event, &placed, period);
	}
}

#if LINUX_VERSION_CODE >= KERNEL_VERSION(5, 17, 0)
static unsigned int guest_state(void)
{
	return this_cpu_read(deliveries.in_guest) ? PERF_GUEST_ACTIVE : 0;
}
#else
static int is_in_guest(void)
{
	return this_cpu_read(deliveries.in_guest);
}
#endif

static unsigned long guest_ip(void)
{
	return 0;
}

/* As KVM does, so that the kernel gives a sample in a guest no frames. */
static struct perf_guest_info_callbacks guest_callbacks = {
#if LINUX_VERSION_CODE >= KERNEL_VERSION(5, 17, 0)
	.state = guest_state,
	.get_ip = guest_ip,
#else
	.is_in_guest = is_in_guest,
	.is_user_mode = is_in_guest,
	.get_guest_ip = guest_ip,
#endif
};

static struct notifier_block step_notifier = { .notifier_call = handle_step };

int overflow_init(void)
{
	int cpu;

	overflow = address_of("perf_event_overflow");
	output = address_of("perf_event_output");
	callchain = address_of("perf_callchain");
	report_time = address_of("perf_sample_event_took");
	if (!overflow || !output || !callchain || !report_time)
		return -ENOENT;
	for_each_possible_cpu(cpu)
		set_up_timer(&per_cpu(deliveries, cpu).unmasked, handle_unmasked);
	perf_register_guest_info_callbacks(&guest_callbacks);
	return register_die_notifier(&step_notifier)
		       ?: register_nmi_handler(NMI_LOCAL, handle_nmi, 0, "testpmu");
}
