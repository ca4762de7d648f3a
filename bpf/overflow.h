/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the kernel and the PMU do to a sampler, as far as the exact counter beside it can tell. */
#pragma once

#include "bpf/task.h"

/* One overflow in this many has its own events counted. */
#define PROBED_OVERFLOW_GAP 16

/* 0 if this CPU does not have the counter now. */
INLINE __u64 exact_count(__u32 sampler)
{
	__u64 slot = (__u64)bpf_get_smp_processor_id() * config.nr_counters +
		     config.sampled_counters[sampler];
	__u64 count;

	if (config.sampled_counters[sampler] == NO_COUNTER)
		return 0;
	count = bpf_perf_event_read(&counters, slot);
	return count < (__u64)-MAX_ERRNO ? count : 0;
}

/* The verifier would turn a load through `ctx` into one of the fields that it offers. */
INLINE struct bpf_perf_event_data_kern *kernel_context(struct bpf_perf_event_data *ctx)
{
	__u64 address = (__u64)ctx;

	barrier_var(address);
	return (struct bpf_perf_event_data_kern *)address;
}

/* The kernel decides before it runs the program, and tells only the event's ring buffer. */
INLINE bool is_throttled(struct bpf_perf_event_data *ctx)
{
	return BPF_CORE_READ(kernel_context(ctx), event, hw.interrupts) == MAX_INTERRUPTS;
}

/* Tells the loader how many events passed while the sampler was stopped. */
INLINE void watch_throttling(struct bpf_perf_event_data *ctx, struct sampler_state *state,
			     __u32 sampler)
{
	if (state->throttled_period) {
		__s64 gap = exact_count(sampler) - state->throttled_count - ctx->sample_period;

		state->gap_events = max(gap, (__s64)state->gap_events);
		state->gap_period = state->throttled_period;
		state->throttled_period = 0;
		wake_loader();
	}
	if (is_throttled(ctx)) {
		state->throttles++;
		state->throttled_count = exact_count(sampler);
		state->throttled_period = ctx->sample_period;
	}
}

/* At a frequency, some drivers give a sample the period that follows it. The count is right. */
INLINE __u64 events_since_last(struct bpf_perf_event_data *ctx, struct sampler_state *state)
{
	__u64 before = state->own_count;
	struct bpf_perf_event_value value;

	if (bpf_perf_prog_read_value(ctx, &value, sizeof(value)) || value.counter < before)
		return ctx->sample_period;
	state->own_count = value.counter;
	/* The sampler was counting before the measurement began. */
	return before ? value.counter - before : ctx->sample_period;
}

/* Most drivers stop the counters for an overflow. That of Zen 2 and 3 lets them count this too. */
INLINE void note_handler_events(struct sampler_state *state, __u32 sampler, __u64 count_before)
{
	__u64 count = exact_count(sampler);

	state->probed_overflows++;
	if (count > count_before)
		state->probed_events += count - count_before;
}
