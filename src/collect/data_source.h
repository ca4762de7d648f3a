/* SPDX-License-Identifier: BSD-2-Clause */
/* What a CPU says of one load or store: perf's `data_src`, decoded. */
#pragma once

#include "base/util.h"

/* Where a load found its line. Profiles store the numbers, so a new one comes last. */
enum memory_level {
	MEMORY_UNKNOWN, /* also for a miss of unknown depth */
	MEMORY_L1,
	MEMORY_FILL_BUFFER, /* it was on its way already */
	MEMORY_L2,
	MEMORY_L3, /* or another cache of this NUMA node */
	MEMORY_RAM,
	MEMORY_REMOTE_CACHE,
	MEMORY_REMOTE_RAM,
	MEMORY_OTHER, /* a device, uncached or persistent memory, or CXL */
	MEMORY_LEVELS,
};

extern const char *const memory_level_names[MEMORY_LEVELS];

/* Part of dict keys, so it has no padding. */
struct data_source {
	uint8_t level; /* an enum memory_level */
	bool modified; /* the line was dirty in another core's cache: perf's HITM */
	bool tlb_miss;
	bool locked;
};

/* 0 and "not available" give a zeroed one. */
struct data_source data_source_decode(uint64_t data_src);

static inline bool memory_is_remote(enum memory_level level)
{
	return level == MEMORY_REMOTE_CACHE || level == MEMORY_REMOTE_RAM;
}
