// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The counters of each CPU. */
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/sched/clock.h>

#include <asm/irq_regs.h>

#include "internal.h"

#define TICK_NS NSEC_PER_MSEC
#define LAPSE_NS BIT_ULL(26)

/* Whether the hypervisor had no real counter left when the event was placed. */
#define is_unbacked(event) ((event)->hw.event_base)

DEFINE_PER_CPU(struct perf_event *[MAX_COUNTERS], counters);
/* Drives the samplers of cycles and instructions. */
static DEFINE_PER_CPU(struct hrtimer, ticks);

static bool is_time(struct perf_event *event)
{
	return event_id(event) == TESTPMU_HARDWARE(CPU_CYCLES) ||
	       event_id(event) == TESTPMU_HARDWARE(REF_CPU_CYCLES) ||
	       event_id(event) == TESTPMU_HARDWARE(INSTRUCTIONS);
}

static bool follows_clock(struct perf_event *event)
{
	return settings.clock && is_time(event);
}

/* The time up to `now` during which the event had a real counter. */
static u64 backed_ns(struct perf_event *event, u64 now)
{
	if (!is_unbacked(event))
		return now;
	return settings.lapsing
		       ? now / (2 * LAPSE_NS) * LAPSE_NS + min(now % (2 * LAPSE_NS), LAPSE_NS)
		       : 0;
}

static bool is_started(struct perf_event *event)
{
	return !(event->hw.state & PERF_HES_STOPPED) &&
	       !event_set_has(&settings.frozen, event_id(event)) &&
	       (event->attr.precise_ip || !event_set_has(&settings.precise_only, event_id(event)));
}

static bool is_moving(struct perf_event *event)
{
	u64 now = local_clock();

	return is_started(event) && backed_ns(event, now + 1) > backed_ns(event, now);
}

static void follow_clock(struct perf_event *event)
{
	u64 now, then;

	if (!follows_clock(event) || is_sampling_event(event))
		return;
	now = local_clock();
	then = local64_xchg(&event->hw.prev_count, now);
	if (is_started(event) && now > then)
		local64_add(backed_ns(event, now) - backed_ns(event, then), &event->count);
}

void stall(u64 began, u64 ns)
{
	struct perf_event *event;

	ndelay(ns);
	for_each_counter(event) {
		if (event_id(event) == TESTPMU_HARDWARE(INSTRUCTIONS) && follows_clock(event) &&
		    !is_sampling_event(event))
			local64_add(local_clock() - began, &event->hw.prev_count);
	}
}

/* What the handler's first read returns is from before its misses, as if those came after it. */
void counter_read(struct perf_event *event)
{
	follow_clock(event);
	take_time(settings.read_ns);
	chases_read(event);
	if (!overflow_count_handler() && settings.read_misses)
		inject(&(struct injection){ EVERY_MISS, settings.read_misses, MODE_KERNEL,
					    .masked = true });
}

void counter_start(struct perf_event *event, int flags)
{
	struct hrtimer *tick = this_cpu_ptr(&ticks);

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
	follow_clock(event);
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

static unsigned int count_backed(void)
{
	struct perf_event *event;
	unsigned int count = 0;

	for_each_counter(event)
		count += !is_unbacked(event);
	return count;
}

int counter_add(struct perf_event *event, int flags)
{
	struct perf_event **placed = *this_cpu_ptr(&counters);
	unsigned int slot = 0;

	if (event->attr.config == NUDGE_CONFIG)
		return 0;
	while (slot < MAX_COUNTERS && placed[slot])
		slot++;
	if (slot == MAX_COUNTERS || event_set_has(&settings.failing, event_id(event)))
		return -EAGAIN;
	is_unbacked(event) = count_backed() >= settings.backed;
	pending_overflows(event) = 0;
	event->hw.idx = slot;
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	placed[slot] = event;
	if (!events_fit(placed, MAX_COUNTERS, smp_processor_id(), true)) {
		placed[slot] = NULL;
		return -EAGAIN;
	}
	if (flags & PERF_EF_START)
		counter_start(event, PERF_EF_RELOAD);
	perf_event_update_userpage(event);
	chases_watch(current);
	return 0;
}

void counter_del(struct perf_event *event, int flags)
{
	if (event->attr.config == NUDGE_CONFIG)
		return;
	counter_stop(event, PERF_EF_UPDATE);
	this_cpu_write(counters[event->hw.idx], NULL);
	perf_event_update_userpage(event);
}

/* Intel's driver turns precise samplers off while a guest runs. */
static bool counts_in(struct perf_event *event, enum mode mode)
{
	if (mode == MODE_GUEST)
		return !event->attr.exclude_guest && !is_pebs(event);
	return !event->attr.exclude_host &&
	       !(mode == MODE_KERNEL ? event->attr.exclude_kernel : event->attr.exclude_user);
}

static void advance(struct perf_event *event, const struct injection *cause, u64 left)
{
	bool samples =
		is_sampling_event(event) && !event_set_has(&settings.silent, event_id(event));

	while (left && counts_in(event, cause->mode) && is_moving(event)) {
		s64 until_overflow = local64_read(&event->hw.period_left);
		/* A counter whose overflow is not yet handled runs on past its period. */
		bool overflows = samples && until_overflow > 0;
		u64 step = overflows ? min_t(u64, left, until_overflow) : left;

		/* IBS cannot be read: its count rises only in its handler. */
		if (event_id(event) != IBS_OP_EVENT)
			local64_add(step, &event->count);
		left -= step;
		if (samples && local64_sub_return(step, &event->hw.period_left) <= 0 && overflows)
			overflow_raise(event, cause);
	}
}

void inject(const struct injection *injection)
{
	struct perf_event *event;

	for_each_counter(event) {
		if (injection->event == THE_ACCESS)
			advance(event, injection,
				access_count(event, &injection->access, injection->count));
		else if (injection->event == EVERY_MISS ? !is_time(event)
							: event_id(event) == injection->event)
			advance(event, injection, injection->count);
	}
}

static enum hrtimer_restart handle_tick(struct hrtimer *tick)
{
	struct pt_regs *regs = get_irq_regs();
	struct injection time = { .count = TICK_NS,
				  .mode = regs && user_mode(regs) ? MODE_USER : MODE_KERNEL,
				  .regs = regs };
	struct perf_event *event;
	bool wanted = false;

	for_each_counter(event) {
		if (is_sampling_event(event) && follows_clock(event)) {
			advance(event, &time, time.count);
			wanted = true;
		}
	}
	if (!wanted || tick != this_cpu_ptr(&ticks))
		return HRTIMER_NORESTART;
	hrtimer_forward_now(tick, TICK_NS);
	return HRTIMER_RESTART;
}

void counting_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		set_up_timer(per_cpu_ptr(&ticks, cpu), handle_tick);
}
