// SPDX-License-Identifier: BSD-2-Clause
#include "collect/shards.h"

#include "bpf/shared.h"

/* A ring for each CPU would be too small for one busy thread, or too large for all of them. */
#define CPUS_PER_SHARD 8
#define FRAME_BYTES_PER_CPU (1 * MIB)
#define COPY_BYTES_PER_CPU (8 * MIB)
/* For all the rings, unless that leaves one with less than two CPUs' worth. */
#define USUAL_RING_LIMIT (64 * MIB)
#define SMALLEST_RING (2 * MIB)
#define LARGEST_KEY_BATCH 64

uint32_t shard_count(int nr_cpus)
{
	uint32_t count = 1;

	while (count < MAX_SHARDS && count * CPUS_PER_SHARD < (uint32_t)nr_cpus)
		count *= 2;
	return count;
}

uint32_t shard_ring_bytes(int nr_cpus, bool copies)
{
	uint64_t per_cpu = copies ? COPY_BYTES_PER_CPU : FRAME_BYTES_PER_CPU;
	uint64_t share = MIN(per_cpu * nr_cpus, USUAL_RING_LIMIT) / shard_count(nr_cpus);

	return MAX(share, per_cpu * MIN(nr_cpus, 2));
}

/* A ring is mapped twice, and both count against a limit on the process. */
uint32_t shard_ring_fit(uint32_t bytes, int nr_cpus, uint64_t room)
{
	while (bytes > SMALLEST_RING && UINT64_C(2) * bytes * shard_count(nr_cpus) > room / 2)
		bytes /= 2;
	return bytes;
}

/* All of them together then leave at most an eighth of a map uncounted. */
uint8_t shard_key_batch(int nr_cpus, uint32_t nr_keys)
{
	return MIN(nr_keys / 8 / nr_cpus + 1, LARGEST_KEY_BATCH);
}
