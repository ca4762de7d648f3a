// SPDX-License-Identifier: BSD-2-Clause
/* Slowing sampling down when it costs too much, and speeding it up again. Weights stay true. */
#include "collect/live/state.h"

/* Sampled waits per second on the busiest CPU. Without stacks, only delays are sampled. */
#define WAIT_FRAMES_PER_S 8000
#define WAIT_COPIES_PER_S 4000
#define LONGEST_WAIT_THRESHOLD_NS (100 * NS_PER_MS)

static void review_wait_threshold(struct collector *collector, uint64_t now, bool behind)
{
	struct programs *programs = &collector->programs;
	double seconds = (double)(now - collector->threshold_reviewed_ns) / NS_PER_S;
	double due = seconds / collector->slowdown *
		     (programs->config.unwinder == UNWINDER_DWARF ? WAIT_COPIES_PER_S
								  : WAIT_FRAMES_PER_S);
	uint64_t threshold_ns = programs->control->wait_threshold_ns, busiest = 0, all = 0;

	if (programs->config.wait_stacks)
		due *= collector->budget_share;
	if (now - collector->threshold_reviewed_ns < (behind ? TICK_NS / 10 : TICK_NS / 2))
		return;
	collector->threshold_reviewed_ns = now;
	cpu_list_for_each(cpu, &collector->counters->cpus) {
		const volatile struct cpu_state *state = &programs->cpus[cpu];
		uint64_t waits = programs->config.wait_stacks ? state->waits + state->thinned_waits
							      : state->delays;

		busiest = MAX(busiest, waits - collector->watches[cpu].waits);
		all += waits - collector->watches[cpu].waits;
		collector->watches[cpu].waits = waits;
	}
	if (programs->config.wait_stacks)
		busiest = MAX(busiest, all / CPUS_AT_FULL_RATE);

	if ((double)busiest > (behind ? due / 4 : due))
		threshold_ns = MIN(threshold_ns * 2, LONGEST_WAIT_THRESHOLD_NS);
	else if ((double)busiest < due / 4)
		threshold_ns = MAX(threshold_ns / 2, SHORTEST_WAIT_THRESHOLD_NS);
	programs->control->wait_threshold_ns = threshold_ns;
}

static const char *cheaper_mode(const struct config *config)
{
	if (config->follow_waits)
		return "leave off-CPU analysis off";
	if (!config->cgroups_only)
		return "count by cgroup alone, which skips the switches within one";
	return "count fewer events (`events`), or narrow the target (`cgroups`, `cpus`)";
}

static struct cost cost_since(const struct cost *before, const struct cost *now)
{
	return (struct cost){
		.counting_ns = now->counting_ns - before->counting_ns,
		.sampling_ns = now->sampling_ns - before->sampling_ns,
		.loader_ns = now->loader_ns - before->loader_ns,
	};
}

void collector_set_budget_share(struct collector *collector, double share)
{
	struct self_stats stats;

	if (share == collector->budget_share)
		return;
	collector_read_stats(collector, &stats);
	if (collector->budget_share == 0) {
		struct cost unreviewed =
			cost_since(&collector->cost_reviewed, &collector->unbudgeted_since);

		collector->cost_reviewed = cost_since(&unreviewed, &stats.cost);
		collector->windows.reviewed.loader_ns = stats.cost.loader_ns;
		collector->cost_reviewed_ns += now_ns() - collector->unbudgeted_since_ns;
	}
	collector->budget_share = share;
	collector->unbudgeted_since = stats.cost;
	collector->unbudgeted_since_ns = now_ns();
	collector->samplers.keeps_detail = false;
	/* A short profile would be over before the reviews had raised it. */
	if (collector->programs.config.wait_stacks && share > 0)
		collector->programs.control->wait_threshold_ns =
			(uint32_t)MIN((double)SHORTEST_WAIT_THRESHOLD_NS / share,
				      (double)LONGEST_WAIT_THRESHOLD_NS);
	samplers_fit_budget(&collector->samplers, collector->max_overhead * share,
			    sysconf(_SC_NPROCESSORS_ONLN));
}

static int review_cost(struct collector *collector, uint64_t now)
{
	struct warnings *warnings = &collector->pending->warnings;
	double limit = collector->max_overhead;
	double allowed_ns = (double)(now - collector->cost_reviewed_ns) *
			    (double)sysconf(_SC_NPROCESSORS_ONLN) * limit / 100;
	struct self_stats stats;
	bool for_detail = collector->samplers.overspends;
	enum budget_verdict verdict;
	struct cost spent;

	collector_read_stats(collector, &stats);
	spent = cost_since(&collector->cost_reviewed, &stats.cost);
	collector->cost_reviewed = stats.cost;
	collector->cost_reviewed_ns = now;
	collector->samplers.overspends = false;

	verdict = budget_review(&spent, allowed_ns, collector->budget_share, &collector->slowdown);
	if (for_detail && verdict != BUDGET_PASSED_BY_COUNTING &&
	    (double)(spent.counting_ns + spent.sampling_ns + spent.loader_ns) > allowed_ns)
		return warnings_add(
			warnings, "over-budget",
			"this profile cost more than %g%% of the machine (`max_overhead`), since a short one needs its samples; a longer one is sampled ever more slowly",
			limit);
	if (collector->programs.config.windows && windows_fall_short(collector))
		return warnings_add(
			warnings, "over-budget",
			"reporting and the rarest windows cost more than %g%% of the machine (`max_overhead`); report less often, or raise the limit",
			limit);
	if (collector->programs.config.windows)
		verdict = MIN(verdict, BUDGET_KEPT_BY_SLOWING);
	switch (verdict) {
	case BUDGET_PASSED_BY_COUNTING:
		return warnings_add(
			warnings, "over-budget",
			"the machine switches tasks so often that exact counting alone costs more than %g%% of it (`max_overhead`); the counts stay exact. To pay less, %s%s",
			limit, cheaper_mode(&collector->programs.config),
			collector->earlier
				? ""
				: ". `CACHEBLAME_STRICT_OVERHEAD` keeps the limit, with scaled counts");
	case BUDGET_PASSED:
		return warnings_add(
			warnings, "over-budget",
			"counting and reporting cost more than %g%% of the machine (`max_overhead`), with sampling as slow as it goes; the counts stay exact. To pay less, report less often or %s",
			limit, cheaper_mode(&collector->programs.config));
	case BUDGET_KEPT_BY_SLOWING:
		if (!collector->samplers.len)
			return 0;
		return warnings_add(
			warnings, "sampling-slowed",
			"sampling was slowed to stay within %g%% of the machine (`max_overhead`); weights are unbiased, but rest on fewer samples",
			limit);
	default:
		return 0;
	}
}

int tune(struct collector *collector)
{
	volatile struct control *control = collector->programs.control;
	bool behind = control->stacks_backed_up;
	uint64_t now = now_ns();
	int ret = 0;

	control->stacks_backed_up = false;
	if (collector->max_overhead * collector->budget_share > 0 &&
	    now - collector->cost_reviewed_ns >= EPOCH_NS)
		ret = review_cost(collector, now);
	if (!collector->sampling_paused)
		samplers_review(&collector->samplers, behind, collector->slowdown);
	if (collector->programs.config.follow_waits)
		review_wait_threshold(collector, now, behind);
	return ret;
}

void tune_if_throttled(struct collector *collector)
{
	volatile struct control *control = collector->programs.control;

	if (control->loader_woken && control->phase == PHASE_MEASURING &&
	    !collector->sampling_paused && samplers_were_throttled(&collector->samplers))
		samplers_review(&collector->samplers, control->stacks_backed_up,
				collector->slowdown);
}
