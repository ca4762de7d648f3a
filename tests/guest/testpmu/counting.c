// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The counters of each CPU, and their overflows. */
#include <linux/hrtimer.h>
#include <linux/kprobes.h>
#include <linux/sched/clock.h>
#include <linux/sched/task_stack.h>

#include <asm/apic.h>
#include <asm/irq_regs.h>
#include <asm/nmi.h>

#include "internal.h"

#define TICK_NS NSEC_PER_MSEC

struct core {
	struct perf_event *counters[MAX_COUNTERS];
	/* Drives the samplers of cycles and instructions. */
	struct hrtimer tick;
	/* What the NMI that is on its way must deliver. */
	struct perf_event *overflowed;
	const struct injection *cause;
	struct pt_regs *regs;
	u64 branch_stack[(sizeof(struct perf_branch_stack) +
			  TESTPMU_MAX_CALLS * sizeof(struct perf_branch_entry)) /
			 sizeof(u64)];
};

static DEFINE_PER_CPU(struct core, cores);

/* Drivers are built in, so the kernel does not export these. */
static __typeof__(perf_event_overflow) *overflow;
static __typeof__(perf_callchain) *callchain;

static bool follows_clock(struct perf_event *event)
{
	return settings.clock && (event_id(event) == TESTPMU_HARDWARE(CPU_CYCLES) ||
				  event_id(event) == TESTPMU_HARDWARE(REF_CPU_CYCLES) ||
				  event_id(event) == TESTPMU_HARDWARE(INSTRUCTIONS));
}

static bool is_moving(struct perf_event *event)
{
	return !(event->hw.state & PERF_HES_STOPPED) &&
	       !event_set_has(&settings.frozen, event_id(event));
}

static void reload_period(struct hw_perf_event *hw)
{
	local64_set(&hw->period_left, hw->sample_period);
	hw->last_period = hw->sample_period;
}

void counter_read(struct perf_event *event)
{
	u64 now, then;

	if (!follows_clock(event) || is_sampling_event(event))
		return;
	now = local_clock();
	then = local64_xchg(&event->hw.prev_count, now);
	if (is_moving(event) && now > then)
		local64_add(now - then, &event->count);
}

void counter_start(struct perf_event *event, int flags)
{
	struct hrtimer *tick = this_cpu_ptr(&cores.tick);

	if (is_sampling_event(event) && local64_read(&event->hw.period_left) <= 0)
		reload_period(&event->hw);
	if (is_sampling_event(event) && follows_clock(event) && !in_nmi() &&
	    !hrtimer_is_queued(tick))
		hrtimer_start(tick, TICK_NS, HRTIMER_MODE_REL_PINNED_HARD);
	local64_set(&event->hw.prev_count, local_clock());
	event->hw.state = 0;
}

void counter_stop(struct perf_event *event, int flags)
{
	counter_read(event);
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

int counter_add(struct perf_event *event, int flags)
{
	struct core *core = this_cpu_ptr(&cores);

	if (event->attr.config == NUDGE_CONFIG)
		return 0;
	if (event_set_has(&settings.failing, event_id(event)))
		return -EAGAIN;
	for (unsigned int i = 0; i + settings.held < settings.counters; i++) {
		if (core->counters[i])
			continue;
		event->hw.idx = i;
		event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
		core->counters[i] = event;
		if (flags & PERF_EF_START)
			counter_start(event, PERF_EF_RELOAD);
		perf_event_update_userpage(event);
		return 0;
	}
	return -EAGAIN;
}

void counter_del(struct perf_event *event, int flags)
{
	if (event->attr.config == NUDGE_CONFIG)
		return;
	counter_stop(event, PERF_EF_UPDATE);
	this_cpu_ptr(&cores)->counters[event->hw.idx] = NULL;
	perf_event_update_userpage(event);
}

static void add_branch_stack(struct core *core, struct perf_sample_data *data)
{
	struct perf_branch_stack *stack = (void *)core->branch_stack;

	stack->nr = min(core->cause->nr_calls, settings.branches);
	stack->hw_idx = -1ULL;
	for (u64 i = 0; i < stack->nr; i++) {
		stack->entries[i] = (struct perf_branch_entry){
			.from = core->cause->calls[i].from,
			.to = core->cause->calls[i].to,
			.predicted = 1,
		};
	}
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 8, 0)
	perf_sample_save_brstack(data, core->overflowed, stack, NULL);
#elif LINUX_VERSION_CODE >= KERNEL_VERSION(6, 1, 0)
	data->br_stack = stack;
	data->sample_flags |= PERF_SAMPLE_BRANCH_STACK;
#else
	data->br_stack = stack;
#endif
}

static int handle_nmi(unsigned int type, struct pt_regs *nmi_regs)
{
	struct core *core = this_cpu_ptr(&cores);
	struct perf_event *event = READ_ONCE(core->overflowed);
	struct pt_regs *regs = core->regs ?: nmi_regs;
	struct perf_sample_data data;

	if (!event)
		return NMI_DONE;
	perf_sample_data_init(&data, 0, event->hw.last_period);
	reload_period(&event->hw);
	if (has_branch_stack(event))
		add_branch_stack(core, &data);
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 0)
	data.callchain = NULL;
	if (event->attr.sample_type & __PERF_SAMPLE_CALLCHAIN_EARLY)
		data.callchain = callchain(event, regs);
#endif
	/* The kernel throttles an event that overflows too often. */
	if (overflow(event, &data, regs))
		counter_stop(event, 0);
	WRITE_ONCE(core->overflowed, NULL);
	return NMI_HANDLED;
}

static void raise_overflow(struct perf_event *event, const struct injection *cause,
			   struct pt_regs *regs)
{
	struct core *core = this_cpu_ptr(&cores);

	core->cause = cause;
	core->regs = regs;
	smp_store_release(&core->overflowed, event);
	apic->send_IPI_mask(cpumask_of(smp_processor_id()), NMI_VECTOR);
	while (READ_ONCE(core->overflowed))
		cpu_relax();
}

/* Without `regs`, samples land in this module. */
static void advance(struct perf_event *event, const struct injection *cause, struct pt_regs *regs)
{
	bool samples =
		is_sampling_event(event) && !event_set_has(&settings.silent, event_id(event));
	u64 left = cause->count;

	if (cause->in_kernel ? event->attr.exclude_kernel : event->attr.exclude_user)
		return;
	while (left && is_moving(event)) {
		u64 step = samples ? min_t(u64, left, local64_read(&event->hw.period_left)) : left;

		local64_add(step, &event->count);
		left -= step;
		if (samples && local64_sub_return(step, &event->hw.period_left) <= 0)
			raise_overflow(event, cause, regs);
	}
}

void inject(const struct injection *injection)
{
	struct pt_regs *regs = injection->in_kernel ? NULL : task_pt_regs(current);

	for (unsigned int i = 0; i < settings.counters; i++) {
		struct perf_event *event = this_cpu_ptr(&cores)->counters[i];

		if (event && event_id(event) == injection->event)
			advance(event, injection, regs);
	}
}

static enum hrtimer_restart handle_tick(struct hrtimer *tick)
{
	struct pt_regs *regs = get_irq_regs();
	struct injection time = { .count = TICK_NS, .in_kernel = !regs || !user_mode(regs) };
	bool wanted = false;

	for (unsigned int i = 0; i < settings.counters; i++) {
		struct perf_event *event = this_cpu_ptr(&cores)->counters[i];

		if (event && is_sampling_event(event) && follows_clock(event)) {
			advance(event, &time, regs);
			wanted = true;
		}
	}
	if (!wanted || tick != this_cpu_ptr(&cores.tick))
		return HRTIMER_NORESTART;
	hrtimer_forward_now(tick, TICK_NS);
	return HRTIMER_RESTART;
}

static void *address_of(const char *function)
{
	struct kprobe probe = { .symbol_name = function, .flags = KPROBE_FLAG_DISABLED };
	unsigned long offset;
	char text[KSYM_SYMBOL_LEN];

	if (register_kprobe(&probe))
		return NULL;
	unregister_kprobe(&probe);
	/* A probe may sit a little past the entry. The text is "name+offset/size". */
	sprint_symbol(text, (unsigned long)probe.addr);
	if (sscanf(text + strlen(function), "+%lx", &offset) != 1)
		return NULL;
	return (char *)probe.addr - offset;
}

int counting_init(void)
{
	int cpu;

	overflow = address_of("perf_event_overflow");
	callchain = address_of("perf_callchain");
	if (!overflow || !callchain)
		return -ENOENT;
	for_each_possible_cpu(cpu)
	{
		struct hrtimer *tick = per_cpu_ptr(&cores.tick, cpu);

		hrtimer_init(tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
		tick->function = handle_tick;
	}
	return register_nmi_handler(NMI_LOCAL, handle_nmi, 0, "testpmu");
}
