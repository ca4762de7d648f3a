/* SPDX-License-Identifier: BSD-2-Clause */
/* Dividing what samples write, so that only a few of a machine's CPUs write each cache line. */
#pragma once

#include "base/util.h"

/* A power of two, up to MAX_SHARDS. */
uint32_t shard_count(int nr_cpus);
/* The least size of each shard's ring, for copies of stacks or else for their frames. */
uint32_t shard_ring_bytes(int nr_cpus, bool copies);
/* Halves `bytes` until the rings take at most half of `room`, or are as small as is of use. */
uint32_t shard_ring_fit(uint32_t bytes, int nr_cpus, uint64_t room);
/* How many new keys a CPU may keep to itself, in maps of `nr_keys`, before it counts them. */
uint8_t shard_key_batch(int nr_cpus, uint32_t nr_keys);
