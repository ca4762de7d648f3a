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
#define LEAST_OUTSIDER_SHARE 0.2
/* With fewer samples a second, a few heavy ones would decide a profile of some seconds. */
#define USEFUL_RATE 100

/* How much an overflow outside the target counts against the rate, where one inside is 1. */
static double outsider_share(const struct sampler *sampler)
{
	double overflow_ns = (double)sampler->overflow_ns;

	return MAX(overflow_ns / (overflow_ns + STACK_NS), LEAST_OUTSIDER_SHARE);
}

/* The kernel lowers it by itself when handlers are slow, so it is read again and again. */
static struct sample_cap read_cap(const struct sampler *sampler)
{
	struct timespec tick;
	long rate = 0;

	if (!sampler->interrupts || clock_getres(CLOCK_MONOTONIC_COARSE, &tick))
		return (struct sample_cap){};
	sysfile_read_long(&rate, "/proc/sys/kernel/perf_event_max_sample_rate");
	return sample_cap_of(MAX(rate, 0), tick.tv_nsec);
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
	rate_on_one = rate_on_all * (double)nr_cpus;
	samplers->least_rate = samplers->rate / GREATEST_SLOWDOWN;
	if (samplers->programs->config.stack_samplers)
		samplers->least_rate = MAX(samplers->least_rate, MIN(USEFUL_RATE, rate_on_all / 2));
	samplers->rate_is_bounded = rate_on_one < samplers->rate;
	samplers->rate = MAX(MIN(samplers->rate, rate_on_one), samplers->least_rate);
}

void samplers_calibrate(struct samplers *samplers)
{
	const struct counter_fds *counters = samplers->counters;

	for (size_t i = 0; i < samplers->len; i++) {
		struct sampler *sampler = &samplers->at[i];
		double events_per_s = counter_fds_peak_rate(counters, sampler->event);

		if (!samplers->programs->config.whole_machine)
			events_per_s *= outsider_share(sampler);
		sampler->pace = pace_begin(&counters->plan->events[sampler->event], samplers->rate,
					   read_cap(sampler), events_per_s);
		sampler->setting = choose_setting(samplers, sampler, 1);
	}
	samplers->paced_ns = now_ns();
}

/* What the busiest CPU did since the last review, and the worst that befell any. */
static struct pace_report gather(const struct samplers *samplers, size_t index)
{
	const struct sampler *sampler = &samplers->at[index];
	struct pace_report report = { .cap = read_cap(sampler) };
	uint64_t probed_events = 0, probed_overflows = 0;

	cpu_list_for_each(cpu, &samplers->counters->cpus) {
		volatile struct sampler_state *state =
			&samplers->programs->cpus[cpu].samplers[index];
		struct sampler_state now = *state, *before = &sampler->paced[cpu];
		uint64_t inside = now.target_samples - before->target_samples;
		uint64_t outside = sub_or_zero(now.overflows - before->overflows, inside);

		report.samples = MAX(report.samples,
				     (double)inside + (double)outside * outsider_share(sampler));
		report.gap_events = MAX(report.gap_events, now.gap_events);
		report.gap_period = MAX(report.gap_period, now.gap_period);
		if (now.gap_period)
			state->gap_events = state->gap_period = 0;
		probed_events += now.probed_events;
		probed_overflows += now.probed_overflows;
		*before = now;
	}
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

void samplers_review(struct samplers *samplers, bool behind, double slowdown)
{
	uint64_t now = now_ns(), elapsed_ns = now - samplers->paced_ns;

	/* A handful of samples in a moment would pass for an enormous rate. */
	if (elapsed_ns < NS_PER_MS)
		return;
	samplers->paced_ns = now;
	for (size_t i = 0; i < samplers->len; i++) {
		struct sampler *sampler = &samplers->at[i];
		struct pace_report report = gather(samplers, i);
		uint64_t setting;

		sampler->cap_is_too_low = !samplers->period && !samplers->frequency &&
					  rate_under(report.cap, USEFUL_RATE) < USEFUL_RATE;
		report.elapsed_ns = elapsed_ns;
		report.no_bursts = behind || samplers->rate_is_bounded;
		pace_update(&sampler->pace, &report,
			    samplers->least_rate
				    ? MIN(slowdown, samplers->rate / samplers->least_rate)
				    : slowdown);
		setting = choose_setting(samplers, sampler, slowdown);
		if (setting != sampler->setting)
			apply_setting(samplers, sampler, setting);
	}
}
