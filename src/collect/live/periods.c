// SPDX-License-Identifier: BSD-2-Clause
/* The periods that the samplers run at. */
#include <inttypes.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/sysfile.h"
#include "collect/budget.h"
#include "collect/live/samplers.h"

/* What taking and recording a stack usually costs. An overflow outside the target is spared that.
 */
#define STACK_NS 4000
#define USUAL_OPERATIONS_PER_S 1e9
#define LEAST_OUTSIDER_SHARE 0.2
/* With fewer samples a second, a few heavy ones would decide a profile of some seconds. */
#define USEFUL_RATE 100
/* Long enough for a throttle and its report at the longest tick, and for a command to start. */
#define SETTLING_NS (80 * NS_PER_MS)

/* How much an overflow outside the target counts against the rate, where one inside is 1. */
static double outsider_share(const struct sampler *sampler)
{
	double overflow_ns = (double)sampler->overflow_ns;

	return MAX(overflow_ns / (overflow_ns + STACK_NS), LEAST_OUTSIDER_SHARE);
}

/* The kernel lowers it by itself when handlers are slow, so it is read again and again. */
static struct sample_cap read_cap(void)
{
	struct timespec tick;
	long rate = 0;

	if (clock_getres(CLOCK_MONOTONIC_COARSE, &tick))
		return (struct sample_cap){};
	sysfile_read_long(&rate, "/proc/sys/kernel/perf_event_max_sample_rate");
	return sample_cap_of(MAX(rate, 0), tick.tv_nsec);
}

static bool is_paced(const struct samplers *samplers)
{
	return !samplers->period && !samplers->frequency;
}

static uint64_t choose_setting(const struct samplers *samplers, const struct sampler *sampler,
			       double slowdown)
{
	uint64_t period = samplers->period;

	if (samplers->frequency)
		return MAX((uint64_t)((double)samplers->frequency / slowdown), 1);
	if (!period)
		period = sampler->pace.period;
	else if (slowdown > 1)
		period = prime_at_least((uint64_t)((double)period * slowdown));
	return period_allowed(sampler->rule, period, !samplers->period);
}

int samplers_warn_of_periods(const struct samplers *samplers, struct warnings *warnings)
{
	for (size_t i = 0; samplers->period && i < samplers->len; i++) {
		const struct sampler *sampler = &samplers->at[i];
		uint64_t period = choose_setting(samplers, sampler, 1);

		if (period != samplers->period &&
		    warnings_add(warnings, "period-adjusted",
				 "this CPU cannot sample %s at a period of %" PRIu64
				 ", so it is %" PRIu64,
				 samplers->counters->plan->events[sampler->event].name,
				 samplers->period, period))
			return -ENOMEM;
	}
	return 0;
}

void samplers_fit_budget(struct samplers *samplers, double percent, long nr_cpus)
{
	double each_ns = 0, rate_on_all, rate_on_one;

	for (size_t i = 0; i < samplers->len; i++)
		each_ns += (double)samplers->at[i].overflow_ns + STACK_NS;
	if (percent <= 0 || !samplers->len)
		return;
	rate_on_all = percent / 100 * NS_PER_S / each_ns;
	rate_on_one = rate_on_all * (double)nr_cpus / TOLERATED_EXCESS;
	samplers->least_rate = samplers->rate / GREATEST_SLOWDOWN;
	if (samplers->programs->config.stack_samplers)
		samplers->least_rate = MAX(samplers->least_rate, MIN(USEFUL_RATE, rate_on_all / 2));
	samplers->budget_rate = MAX(MIN(samplers->rate, rate_on_one), samplers->least_rate);
}

static bool takes_stores_too(const struct samplers *samplers, size_t index)
{
	const struct config *config = &samplers->programs->config;

	return config->samples_operations && config->subset_samplers >> index & 1 &&
	       index != config->store_sampler;
}

void samplers_calibrate(struct samplers *samplers)
{
	const struct counter_fds *counters = samplers->counters;
	double rate = samplers->keeps_detail ? samplers->rate : samplers->budget_rate;
	struct sample_cap cap = read_cap();

	samplers->began_ns = samplers->paced_ns = now_ns();
	for (size_t i = 0; i < samplers->len; i++) {
		struct sampler *sampler = &samplers->at[i];
		double events_per_s = counter_fds_peak_rate(counters, sampler->event);

		if (takes_stores_too(samplers, i))
			events_per_s = USUAL_OPERATIONS_PER_S;
		if (!samplers->programs->config.whole_machine)
			events_per_s *= outsider_share(sampler);
		sampler->pace = pace_begin(&counters->plan->events[sampler->event], rate,
					   sampler->interrupts ? cap : NO_CAP, events_per_s);
		sampler->setting = choose_setting(samplers, sampler, 1);
		if (sampler->interrupts && is_paced(samplers))
			samplers->settled_ns = samplers->began_ns + SETTLING_NS;
	}
}

uint64_t samplers_setting(const struct samplers *samplers, size_t index)
{
	for (size_t i = 0; index == samplers->programs->config.store_sampler && i < samplers->len;
	     i++) {
		if (takes_stores_too(samplers, i))
			return samplers->at[i].setting;
	}
	return samplers->at[index].setting;
}

/* What the busiest CPU did since the last review, and the worst that befell any. */
static struct pace_report gather(const struct samplers *samplers, size_t index)
{
	const struct sampler *sampler = &samplers->at[index];
	const struct config *config = &samplers->programs->config;
	struct pace_report report = {};
	uint64_t probed_events = 0, probed_overflows = 0;

	cpu_list_for_each(cpu, &samplers->counters->cpus) {
		volatile struct sampler_state *state =
			&samplers->programs->cpus[cpu].samplers[index];
		struct sampler_state now = *state, *before = &sampler->paced[cpu];
		uint64_t inside, outside;
		double samples;

		if (takes_stores_too(samplers, index))
			now.target_samples += samplers->programs->cpus[cpu]
						      .samplers[config->store_sampler]
						      .target_samples;
		inside = now.target_samples - before->target_samples;
		outside = sub_or_zero(now.overflows - before->overflows, inside);
		samples = (double)inside + (double)outside * outsider_share(sampler);
		report.samples = MAX(report.samples, samples);
		report.all_samples += samples;
		report.stacks += (double)inside;
		report.gap_events = MAX(report.gap_events, now.gap_events);
		report.gap_period = MAX(report.gap_period, now.gap_period);
		if (now.gap_period)
			state->gap_events = state->gap_period = 0;
		probed_events += now.probed_events;
		probed_overflows += now.probed_overflows;
		*before = now;
	}
	if (config->stack_samplers)
		report.stack_rate = samplers->rate * CPUS_AT_FULL_RATE;
	report.handler_events = probed_events / MAX(probed_overflows, 1);
	return report;
}

/* Each sample carries its own period, so a CPU that refuses is no less right. */
static void apply_setting(const struct samplers *samplers, struct sampler *sampler,
			  uint64_t setting)
{
	bool taken = false;

	cpu_list_for_each(cpu, &samplers->counters->cpus) {
		if (sampler->fds[cpu] < 0 ||
		    ioctl(sampler->fds[cpu], PERF_EVENT_IOC_PERIOD, &setting))
			continue;
		sampler->slack += samplers->frequency ? 0 : sampler->setting;
		/* What the old period had counted so far is dropped, and is no throttle's doing. */
		samplers->programs->cpus[cpu].samplers[sampler - samplers->at].throttled_period = 0;
		taken = true;
	}
	if (taken)
		sampler->setting = setting;
}

bool samplers_were_throttled(struct samplers *samplers)
{
	uint64_t now = now_ns();

	if (!is_paced(samplers) || now - samplers->looked_ns < NS_PER_MS)
		return false;
	samplers->looked_ns = now;
	cpu_list_for_each(cpu, &samplers->counters->cpus) {
		for (size_t i = 0; i < samplers->len; i++) {
			if (samplers->programs->cpus[cpu].samplers[i].gap_period)
				return true;
		}
	}
	return false;
}

static double choose_rate(struct samplers *samplers, const struct pace_report *report,
			  double slowdown)
{
	double paid = MAX(samplers->budget_rate / slowdown, samplers->least_rate), needed;

	if (!samplers->keeps_detail || !is_paced(samplers))
		return paid;
	needed = MIN(rate_for_detail(report, samplers->paced_ns - samplers->began_ns),
		     samplers->rate);
	samplers->overspends |= needed > paid;
	return MAX(needed, paid);
}

void samplers_review(struct samplers *samplers, bool behind, double slowdown)
{
	uint64_t now = now_ns(), elapsed_ns = now - samplers->paced_ns;
	struct sample_cap cap;

	/* A handful of samples in a moment would pass for an enormous rate. */
	if (elapsed_ns < NS_PER_MS || !samplers->len)
		return;
	cap = samplers->programs->config.capped_samplers ? read_cap() : NO_CAP;
	samplers->paced_ns = now;
	for (size_t i = 0; i < samplers->len; i++) {
		struct sampler *sampler = &samplers->at[i];
		struct pace_report report = gather(samplers, i);
		uint64_t setting;

		report.cap = sampler->interrupts ? cap : NO_CAP;
		sampler->cap_is_too_low =
			is_paced(samplers) && rate_under(report.cap, USEFUL_RATE) < USEFUL_RATE;
		/* With no counter to tell how many passed, take it to be as many as were sampled.
		 */
		if (samplers->programs->config.sampled_counters[i] == NO_COUNTER)
			report.gap_events = report.gap_period * report.cap.per_tick;
		report.elapsed_ns = elapsed_ns;
		report.no_bursts = behind || samplers->budget_rate < samplers->rate;
		/* A pace that is never applied would rise without end, and large primes cost time.
		 */
		if (is_paced(samplers))
			pace_update(&sampler->pace, &report,
				    sampler->pace.rate / choose_rate(samplers, &report, slowdown));
		setting = choose_setting(samplers, sampler, slowdown);
		if (report.gap_period && setting > sampler->setting && is_paced(samplers))
			samplers->settled_ns = now + SETTLING_NS;
		if (setting != sampler->setting)
			apply_setting(samplers, sampler, setting);
	}
}
