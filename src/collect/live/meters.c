// SPDX-License-Identifier: BSD-2-Clause
/* What the programs count about themselves: samples, losses and their own cost. */
#include "collect/live/state.h"

static void add_samplers(const struct collector *collector, const volatile struct cpu_state *cpu,
			 struct meters *meters)
{
	for (size_t i = 0; i < collector->samplers.len; i++) {
		struct sampler_state state = cpu->samplers[i];

		meters->samples[i] += state.target_samples;
		meters->weight[i] += state.target_weight;
		meters->unplaced_samples[i] += state.unplaced_samples;
		meters->unplaced_weight[i] += state.unplaced_weight;
		meters->lost[LOSS_SAMPLES] += state.unplaced_samples;
		meters->throttles[i] += state.throttles;
		meters->probed_overflows[i] += state.probed_overflows;
		meters->probed_events[i] += state.probed_events;
		meters->cost.sampling_ns += state.overflows * collector->samplers.at[i].overflow_ns;
	}
}

void collector_read_meters(const struct collector *collector, struct meters *meters)
{
	uint64_t tracepoints = collector->programs.config.wait_stacks ? 2 : 1;

	*meters = (struct meters){};
	for (int id = 0; id < collector->bank->nr_cpus; id++) {
		const volatile struct cpu_state *cpu = &collector->programs.cpus[id];

		add_samplers(collector, cpu, meters);
		meters->waits += cpu->waits;
		meters->unplaced_wait_ns += cpu->unplaced_wait_ns;
		meters->lost[LOSS_WAITS] += cpu->unplaced_waits;
		meters->lost[LOSS_TASKS] += cpu->lost_tasks;
		meters->lost[LOSS_SWITCHES] += cpu->unreported_switches;
		for (int context = 0; context < NR_CONTEXTS; context++) {
			meters->lost[LOSS_STACKS] += cpu->losses[context].stacks;
			meters->lost[LOSS_TERMS] += cpu->losses[context].terms;
			meters->cost.sampling_ns += cpu->losses[context].busy_ns;
		}
		meters->cost.counting_ns += cpu->timed_ns * TIMED_SWITCH_GAP +
					    cpu->switches * tracepoints * collector->dispatch_ns;
	}
	meters->cost.loader_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

/* Weight that found no room in a map still reaches the profile, under the overflow owner. */
static int post_unplaced(const struct collector *collector, enum tally_kind kind, size_t event,
			 uint64_t samples, uint64_t weight)
{
	struct stack_tally tally = {
		.kind = kind,
		.owner = owner_of_kind(CACHEBLAME_KIND_OVERFLOW),
		.event = event,
		.samples = samples,
		.count = samples * SCALE_ONE,
		.weight = weight,
	};

	return samples || weight ? collector->sink.tally(collector->sink.context, &tally) : 0;
}

int meters_post(struct collector *collector)
{
	const struct meters *before = &collector->posted;
	struct snapshot *into = collector->pending;
	struct meters now;
	int ret;

	collector_read_meters(collector, &now);
	ret = post_unplaced(collector, TALLY_WAIT, 0,
			    now.lost[LOSS_WAITS] - before->lost[LOSS_WAITS],
			    now.unplaced_wait_ns - before->unplaced_wait_ns);
	for (size_t i = 0; !ret && i < collector->samplers.len; i++) {
		const struct sampler *sampler = &collector->samplers.at[i];
		struct sampling *sampling = &into->sampling[sampler->event];

		sampling->samples += now.samples[i] - before->samples[i];
		sampling->weight += now.weight[i] - before->weight[i];
		sampling->period = collector->samplers.frequency ? 0 : sampler->setting;
		ret = post_unplaced(collector, TALLY_SAMPLE, sampler->event,
				    now.unplaced_samples[i] - before->unplaced_samples[i],
				    now.unplaced_weight[i] - before->unplaced_weight[i]);
	}
	for (int loss = 0; loss < LOSS_KINDS; loss++)
		into->lost[loss] += now.lost[loss] - before->lost[loss];
	into->cost_counting_ns += now.cost.counting_ns - before->cost.counting_ns;
	into->cost_sampling_ns += now.cost.sampling_ns - before->cost.sampling_ns;
	into->cost_loader_ns += now.cost.loader_ns - before->cost.loader_ns;
	into->cost_is_assumed = collector->dispatch_is_assumed;
	collector->posted = now;
	return ret;
}
