// SPDX-License-Identifier: BSD-2-Clause
#include "collect/pace.h"

#include <math.h>

#include "base/clock.h"

/* A short run takes its first second's samples as fast as they come. */
#define BURST_SECONDS 1.0
/*
 * The period rises in steps, each with a burst of its own. After one leap, a run that ended soon
 * would rest mostly on a few heavy samples.
 */
#define RISING_STEP 3
#define BEARABLE_EXCESS 8
/* One sample just after a review would pass for an enormous rate. */
#define TELLING_SAMPLES 8
/* A period is shortened only after a long lull, or bursts would meet a tiny one. */
#define LULL_NS NS_PER_S
#define FIRST_LULL_NS (200 * NS_PER_MS)
#define LULL_FACTOR 4
#define LONGEST_PERIOD 1e11
/* Ticks differ, and the period changes only in steps. */
#define CAP_HEADROOM 1.5
/* Where every sample is throttled, each loses up to a tick, so they come this many ticks apart. */
#define TICKS_PER_THROTTLED_SAMPLE 64
/* A load that comes in rare bursts must not meet the cap anew with each. */
#define THROTTLE_MEMORY_NS (30 * NS_PER_S)
#define TOLERABLE_LOSS 0.01
#define PERIOD_PER_HANDLER_EVENT 100
#define DETAIL_SAMPLES 2500

uint64_t prime_at_least(uint64_t number)
{
	if (number <= 2)
		return 2;
	for (number |= 1;; number += 2) {
		uint64_t divisor = 3;

		while (divisor * divisor <= number && number % divisor)
			divisor += 2;
		if (divisor * divisor > number)
			return number;
	}
}

bool period_is_round(uint64_t period)
{
	return period % 2 == 0 || period % 5 == 0;
}

uint64_t period_allowed(struct period_rule rule, uint64_t period, bool uneven)
{
	uint64_t step = MAX(rule.step, 1), steps = howmany(MAX(period, rule.least), step);

	return step * (uneven ? prime_at_least(steps) : steps);
}

struct sample_cap sample_cap_of(uint64_t max_sample_rate, uint64_t tick_ns)
{
	uint64_t ticks_per_s = (NS_PER_S + tick_ns / 2) / tick_ns;

	return (struct sample_cap){ howmany(max_sample_rate, ticks_per_s), (double)ticks_per_s };
}

static double safe_per_tick(struct sample_cap cap)
{
	if (cap.per_tick == 1)
		return 1.0 / TICKS_PER_THROTTLED_SAMPLE;
	return (double)(cap.per_tick - 1) / CAP_HEADROOM;
}

double rate_under(struct sample_cap cap, double rate)
{
	return cap.per_tick ? fmin(rate, safe_per_tick(cap) * cap.ticks_per_s) : rate;
}

double rate_for_detail(const struct pace_report *report, uint64_t age_ns)
{
	double share = report->samples ? report->samples / report->all_samples : 1;

	return DETAIL_SAMPLES * share * NS_PER_S / (double)age_ns;
}

static void set_period(struct pace *pace, double period)
{
	uint64_t least =
		MAX((uint64_t)MIN(period, LONGEST_PERIOD), MAX(pace->shortest, pace->unthrottled));

	if (least != pace->period)
		pace->period = prime_at_least(least);
}

/* A launched command has no past to calibrate from, so each kind of event has a first guess. */
struct pace pace_begin(const struct event_info *event, double rate, struct sample_cap cap,
		       double events_per_s)
{
	struct pace pace = { .rate = rate, .allowance = rate * BURST_SECONDS };
	double guess;

	if (event->nanoseconds) {
		pace.shortest = (uint64_t)(NS_PER_S / rate);
		guess = NS_PER_S / rate_under(cap, rate);
	} else if (event->source == SOURCE_SOFTWARE) {
		pace.shortest = 7;
		guess = 17;
	} else if (event_gives_shares(event)) {
		/* Slow loads may be rare, and stores never are. */
		pace.shortest = 7;
		guess = event->addresses == ADDRESSES_OF_LOADS ? 5e2 : 2e4;
	} else if (event->role == ROLE_CYCLES || event->role == ROLE_INSTRUCTIONS) {
		pace.shortest = 10000;
		guess = 5e5;
	} else {
		pace.shortest = 100;
		guess = event->role == ROLE_MISS ? 2e3 : 2e4;
	}
	set_period(&pace, MAX(guess, events_per_s / rate_under(cap, rate)));
	return pace;
}

/* A throttled sampler never exceeds the cap, so only the exact counter shows how busy a tick was.
 */
static void heed_throttling(struct pace *pace, const struct pace_report *report)
{
	double in_tick = (double)report->gap_events;

	pace->unthrottled_ns = sub_or_zero(pace->unthrottled_ns, report->elapsed_ns);
	if (!pace->unthrottled_ns)
		pace->unthrottled = 0;
	if (!report->gap_period || !report->cap.per_tick)
		return;
	if (report->cap.per_tick > 1)
		in_tick += (double)report->cap.per_tick * (double)report->gap_period;
	/* A CPU without ticks is throttled however slowly its samples come, but loses little by it.
	 */
	if ((double)report->gap_events < in_tick * TOLERABLE_LOSS)
		return;
	pace->unthrottled =
		MAX(pace->unthrottled,
		    (uint64_t)fmin(in_tick / safe_per_tick(report->cap), LONGEST_PERIOD));
	pace->unthrottled_ns = THROTTLE_MEMORY_NS;
}

/* The busiest CPU's samples, or more if the whole machine is further above its own rate. */
static double pacing_samples(const struct pace_report *report, double rate)
{
	if (report->stack_rate <= 0)
		return report->samples;
	return fmax(report->samples, report->stacks * rate / report->stack_rate);
}

static void follow_rate(struct pace *pace, const struct pace_report *report, double rate)
{
	double samples = pace->new_samples += pacing_samples(report, rate);
	uint64_t elapsed_ns = pace->new_ns += report->elapsed_ns;
	double due = rate * (double)elapsed_ns / NS_PER_S;

	/* A change drops what the period has counted, which is least just after a sample. */
	if (fmax(samples, due) < TELLING_SAMPLES || (samples > due && !report->samples))
		return;
	pace->new_samples = 0;
	pace->new_ns = 0;
	pace->allowance = MIN(pace->allowance + due - samples, rate * BURST_SECONDS);
	if ((pace->allowance < 0 || report->no_bursts) && samples > TOLERATED_EXCESS * due) {
		double excess = samples / due;
		double step = report->no_bursts
				      ? excess
				      : MAX(MIN(excess, RISING_STEP), excess / BEARABLE_EXCESS);

		set_period(pace, (double)pace->period * step);
		pace->allowance = step < excess ? rate * BURST_SECONDS : 0;
		pace->raised = true;
	}
	pace->allowance = MAX(pace->allowance, 0);

	if (samples * LULL_FACTOR > due) {
		pace->slow_ns = 0;
		return;
	}
	pace->slow_ns += elapsed_ns;
	if (pace->slow_ns >= (pace->raised ? LULL_NS : FIRST_LULL_NS)) {
		set_period(pace, (double)pace->period / (pace->raised ? 2 : LULL_FACTOR));
		pace->slow_ns = 0;
	}
}

void pace_update(struct pace *pace, const struct pace_report *report, double slowdown)
{
	if (!report->elapsed_ns)
		return;
	follow_rate(pace, report, rate_under(report->cap, pace->rate / slowdown));
	heed_throttling(pace, report);
	set_period(pace,
		   (double)MAX(pace->period, report->handler_events * PERIOD_PER_HANDLER_EVENT));
}
