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

INLINE void agg_count_key(void)
{
	__sync_fetch_and_add(&control.agg_keys, 1);
	if (control.agg_keys > config.wake_at_keys)
		wake_loader();
}

/* Adds `addend`, which also brings the names of a new key. False if there was no room. */
INLINE bool agg_add(void *map, const struct agg_key *key, const struct agg_value *addend)
{
	struct agg_value *sum = bpf_map_lookup_elem(map, key);

	if (!sum) {
		if (bpf_map_update_elem(map, key, addend, BPF_NOEXIST) == 0) {
			agg_count_key();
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
