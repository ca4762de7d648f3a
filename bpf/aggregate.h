/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Sums by key, which the loader drains about once a second. */
#pragma once

#include "bpf/task.h"

INLINE __u8 age_bucket(__u64 age_ns)
{
	__u64 units = min(age_ns >> (AGE_SHIFT - 1), (1ULL << NR_AGES) - 1);
	__u8 bucket = 0;

	/* A base-two logarithm without branches, which would each double the verifier's work. */
#pragma unroll
	for (int shift = NR_AGES / 2; shift; shift /= 2) {
		__u64 above = (1ULL << shift) - 1 - units;
		__u64 step;

		barrier_var(above);
		step = (above >> 63) * shift;
		units >>= step;
		bucket += step;
	}
	return bucket;
}

/*
 * For a key that all the threads of a process share, whose sum would be written from every CPU.
 * Going by thread and not by CPU leaves a process of one thread with one key.
 */
INLINE __u8 agg_shard(void)
{
	if (!config.shard_mask)
		return 0;
	return ((__u32)bpf_get_current_pid_tgid() ?: bpf_get_smp_processor_id()) &
	       config.shard_mask;
}

/* The CPU's own count is atomic too, since a sampler may interrupt this. */
INLINE void agg_count_key(struct cpu_state *cpu)
{
	__s64 batch = config.key_batch;

	__sync_fetch_and_add(&cpu->uncounted_keys, 1);
	if (cpu->uncounted_keys < batch)
		return;
	__sync_fetch_and_add(&cpu->uncounted_keys, -batch);
	__sync_fetch_and_add(&control.agg_keys, batch);
	if (control.agg_keys > (__s32)config.wake_at_keys)
		wake_loader();
}

/* Adds `addend`, which also brings the names of a new key. False if there was no room. */
INLINE bool agg_add(struct cpu_state *cpu, void *map, const struct agg_key *key,
		    const struct agg_value *addend)
{
	struct agg_value *sum = bpf_map_lookup_elem(map, key);

	if (!sum) {
		if (bpf_map_update_elem(map, key, addend, BPF_NOEXIST) == 0) {
			agg_count_key(cpu);
			return true;
		}
		/* Another CPU may have added the key meanwhile. */
		sum = bpf_map_lookup_elem(map, key);
		if (!sum)
			return false;
	}
	if (addend->samples)
		__sync_fetch_and_add(&sum->samples, addend->samples);
	if (addend->count)
		__sync_fetch_and_add(&sum->count, addend->count);
	__sync_fetch_and_add(&sum->weight, addend->weight);
	return true;
}
