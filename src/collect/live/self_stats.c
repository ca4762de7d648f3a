// SPDX-License-Identifier: BSD-2-Clause
/* What the programs count about themselves: samples, losses and their own cost. */
#include "collect/live/state.h"

static void add_samplers(const struct collector *collector, const volatile struct cpu_state *cpu,
			 struct self_stats *stats)
{
	for (size_t i = 0; i < collector->samplers.len; i++) {
		struct sampler_state state = cpu->samplers[i];

		stats->samples[i] += state.target_samples - state.thinned_samples;
		stats->thinned += state.thinned_samples;
		stats->weight[i] += state.target_weight;
		stats->unplaced_samples[i] += state.unplaced_samples;
		stats->unplaced_weight[i] += state.unplaced_weight;
		stats->lost[LOSS_SAMPLES] += state.unplaced_samples;
		stats->throttles[i] += state.throttles;
		stats->probed_overflows[i] += state.probed_overflows;
		stats->probed_events[i] += state.probed_events;
		stats->cost.sampling_ns += state.overflows * collector->samplers.at[i].overflow_ns;
	}
}

struct collector *collector_enter_call(struct collector *collector)
{
	struct billed_time *billed = &collector->billed;

	if (!billed->depth++ && !billed->whole_process)
		billed->entered_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	return collector;
}

static uint64_t billed_ns(const struct billed_time *billed)
{
	if (billed->whole_process)
		return clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	return billed->earlier_calls_ns +
	       (billed->depth ? clock_ns(CLOCK_THREAD_CPUTIME_ID) - billed->entered_ns : 0);
}

void collector_leave_call(struct collector *const *collector)
{
	struct billed_time *billed = &(*collector)->billed;

	if (billed->depth == 1 && !billed->whole_process)
		billed->earlier_calls_ns = billed_ns(billed);
	billed->depth--;
}

void collector_read_stats(const struct collector *collector, struct self_stats *stats)
{
	uint64_t tracepoints = collector->programs.config.wait_stacks ? 2 : 1;

	*stats = (struct self_stats){};
	for (int id = 0; id < collector->counters->nr_cpus; id++) {
		const volatile struct cpu_state *cpu = &collector->programs.cpus[id];

		add_samplers(collector, cpu, stats);
		stats->waits += cpu->waits;
		stats->thinned += cpu->thinned_waits;
		stats->unplaced_wait_ns += cpu->unplaced_wait_ns;
		stats->lost[LOSS_WAITS] += cpu->unplaced_waits;
		stats->lost[LOSS_TASKS] += cpu->lost_tasks;
		stats->lost[LOSS_SWITCHES] += cpu->unreported_switches;
		stats->lost[LOSS_ADDRESSES] += cpu->unplaced_addresses;
		stats->cost.sampling_ns += cpu->syscalls * collector->dispatch_ns;
		for (int context = 0; context < NR_CONTEXTS; context++) {
			stats->lost[LOSS_STACKS] += cpu->losses[context].stacks;
			stats->lost[LOSS_RELOAD] += cpu->losses[context].reload_aggs;
			stats->cost.sampling_ns += cpu->losses[context].busy_ns;
		}
		stats->cost.counting_ns += cpu->timed_ns * TIMED_SWITCH_GAP + cpu->ticks_ns +
					   (cpu->switches * tracepoints + cpu->other_tracepoints) *
						   collector->dispatch_ns;
	}
	stats->cost.loader_ns = billed_ns(&collector->billed);
}

/* Weight that found no room in a map still reaches the profile, under the overflow owner. */
static int add_unplaced(const struct collector *collector, enum agg_kind kind, size_t event,
			uint64_t samples, uint64_t weight)
{
	struct aggregate agg = {
		.kind = kind,
		.owner = owner_of_kind(CACHEBLAME_KIND_OVERFLOW),
		.event = event,
		.samples = samples,
		.count = samples * SCALE_ONE,
		.weight = weight,
	};

	return samples || weight ? collector->sink.aggregate(collector->sink.context, &agg) : 0;
}

int self_stats_add_delta(struct collector *collector)
{
	const struct self_stats *before = &collector->last_stats;
	struct snapshot *into = collector->pending;
	struct self_stats now;
	int ret;

	collector_read_stats(collector, &now);
	ret = add_unplaced(collector, AGG_WAIT, 0, now.lost[LOSS_WAITS] - before->lost[LOSS_WAITS],
			   now.unplaced_wait_ns - before->unplaced_wait_ns);
	for (size_t i = 0; !ret && i < collector->samplers.len; i++) {
		const struct sampler *sampler = &collector->samplers.at[i];
		struct sampling *sampling = &into->sampling[sampler->event];

		/* A sample that is being taken may yet prove to be thinned. */
		now.samples[i] = MAX(now.samples[i], before->samples[i]);
		sampling->samples += now.samples[i] - before->samples[i];
		sampling->weight += now.weight[i] - before->weight[i];
		sampling->period = collector->samplers.frequency
					   ? 0
					   : samplers_setting(&collector->samplers, i);
		ret = add_unplaced(collector, AGG_SAMPLE, sampler->event,
				   now.unplaced_samples[i] - before->unplaced_samples[i],
				   now.unplaced_weight[i] - before->unplaced_weight[i]);
	}
	for (int loss = 0; loss < LOSS_KINDS; loss++)
		into->lost[loss] += now.lost[loss] - before->lost[loss];
	into->cost_counting_ns += now.cost.counting_ns - before->cost.counting_ns;
	into->cost_sampling_ns += now.cost.sampling_ns - before->cost.sampling_ns;
	into->cost_loader_ns += now.cost.loader_ns - before->cost.loader_ns;
	into->cost_is_assumed = collector->dispatch_is_assumed;
	if (!ret && now.thinned > before->thinned)
		ret = warnings_add(
			&into->warnings, "sampling-slowed",
			"stacks came faster than they could be read, so fewer were taken; weights are unbiased, but rest on fewer samples");
	collector->last_stats = now;
	return ret;
}
