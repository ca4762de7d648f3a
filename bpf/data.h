/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The data address of a sample, and what the CPU says of that access. */
#pragma once

#include "bpf/aggregate.h"
#include "bpf/overflow.h"

#define LINE_SHIFT 6

/* The low half is the memory's latency, in either form. */
INLINE __u32 sample_latency(struct perf_sample_data *data)
{
	struct perf_sample_data___before_5_12 *plain = (void *)data;

	if (bpf_core_field_exists(data->weight.full))
		return peek(data, weight.full);
	return peek(plain, weight);
}

/*
 * Fills the CPU's scratch entry, with 0 for whatever the driver did not write. In 6.1 that is stack
 * garbage; earlier kernels have no flags, and clear these fields first.
 */
INLINE void data_read(struct bpf_perf_event_data *ctx, struct cpu_state *cpu, bool has_source)
{
	struct perf_sample_data *data = BPF_CORE_READ(kernel_context(ctx), data);
	__u64 written = ~0ULL;

	if (bpf_core_field_exists(data->sample_flags))
		written = peek(data, sample_flags);
	cpu->data_key.address = written & PERF_SAMPLE_ADDR ? ctx->addr : 0;
	cpu->data_key.source = 0;
	cpu->data_value.latency = 0;
	if (!has_source)
		return;
	if (written & PERF_SAMPLE_DATA_SRC)
		cpu->data_key.source = peek(data, data_src.val);
	if (written & PERF_SAMPLE_WEIGHT_TYPE)
		cpu->data_value.latency = sample_latency(data);
}

/* Remembers the lines that loads found modified. Returns whether this access is to one. */
INLINE bool line_is_contended(const struct data_key *key)
{
	__u64 line = hash_mix(key->address >> LINE_SHIFT, bpf_get_current_pid_tgid() >> 32);
	__u64 *known = array_at(&contended_lines, (line >> 32) % CONTENDED_LINES);

	if (known && *known != line && key->source & SOURCE_HITM)
		*known = line;
	return known && *known == line;
}

/*
 * Keeps stores, and the loads that missed L1 or the TLB. A load that hit tells which bytes of a
 * contended line a thread uses, so it is kept there, without weight.
 */
INLINE bool data_sift(struct bpf_perf_event_data *ctx, struct cpu_state *cpu, struct agg_key *key,
		      struct agg_value *value)
{
	__u64 source = cpu->data_key.source;
	bool contended;

	if (!REGS_HAVE_EXACT_IP(ctx->regs))
		return false;
	if (config.samples_operations && source & SOURCE_STORE)
		key->sampler = config.store_sampler;
	else if (config.samples_operations && !(source & SOURCE_LOAD))
		return false;
	if (key->sampler == config.store_sampler)
		return true;
	contended = line_is_contended(&cpu->data_key);
	if ((source & (SOURCE_L1_HIT | SOURCE_TLB_MISS)) != SOURCE_L1_HIT)
		return true;
	value->samples = value->weight = 0;
	return contended;
}

/* Adds the sample under its address. False if it has none, or there was no room. */
INLINE bool data_add(struct cpu_state *cpu, const struct agg_key *key,
		     const struct agg_value *value, __u64 now)
{
	struct data_value *addend = &cpu->data_value, *sum;

	if (!cpu->data_key.address)
		return false;
	cpu->data_key.sample = *key;
	addend->sum = *value;
	addend->sightings = 1;
	addend->timed = addend->latency != 0;
	addend->first_ns = addend->last_ns = now;
	addend->thread_pointer = peek(current_task(), thread.THREAD_POINTER);
	if (bpf_map_update_elem(&data_aggs, &cpu->data_key, addend, BPF_NOEXIST) == 0) {
		agg_count_key(cpu);
		return true;
	}
	sum = bpf_map_lookup_elem(&data_aggs, &cpu->data_key);
	if (!sum) {
		cpu->unplaced_addresses += value->samples;
		return false;
	}
	/* The key has the thread, which is on one CPU at a time. */
	sum->sum.samples += value->samples;
	sum->sum.weight += value->weight;
	sum->sightings++;
	sum->timed += addend->timed;
	sum->latency += addend->latency;
	sum->last_ns = now;
	return true;
}
