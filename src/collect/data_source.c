// SPDX-License-Identifier: BSD-2-Clause
#include "collect/data_source.h"

#include <linux/perf_event.h>

/* Not in the headers of kernels before 6.12. */
#define LEVEL_NUMBER_L2_MISS_BUFFER 5

const char *const memory_level_names[] = {
	[MEMORY_UNKNOWN] = "unknown",
	[MEMORY_L1] = "l1",
	[MEMORY_FILL_BUFFER] = "fill-buffer",
	[MEMORY_L2] = "l2",
	[MEMORY_L3] = "l3",
	[MEMORY_RAM] = "ram",
	[MEMORY_REMOTE_CACHE] = "remote-cache",
	[MEMORY_REMOTE_RAM] = "remote-ram",
	[MEMORY_OTHER] = "other",
};

static enum memory_level level_by_number(union perf_mem_data_src source)
{
	/* Zen 4 calls a neighbouring L3 remote, although it is in the same node. */
	bool remote = source.mem_remote && source.mem_hops != PERF_MEM_HOPS_0;

	switch (source.mem_lvl_num) {
	case PERF_MEM_LVLNUM_L1:
		return MEMORY_L1;
	case PERF_MEM_LVLNUM_LFB:
	case LEVEL_NUMBER_L2_MISS_BUFFER:
		return MEMORY_FILL_BUFFER;
	case PERF_MEM_LVLNUM_L2:
		return MEMORY_L2;
	case PERF_MEM_LVLNUM_L3:
	case PERF_MEM_LVLNUM_L4:
	case PERF_MEM_LVLNUM_ANY_CACHE:
		return remote ? MEMORY_REMOTE_CACHE : MEMORY_L3;
	case PERF_MEM_LVLNUM_RAM:
		return remote ? MEMORY_REMOTE_RAM : MEMORY_RAM;
	default:
		return MEMORY_OTHER;
	}
}

static enum memory_level level_by_flags(uint64_t flags)
{
	/* Only IBS gives a remote cache without a number, and one hop away is the same node. */
	static const struct {
		uint64_t flags;
		enum memory_level level;
	} levels[] = {
		{ PERF_MEM_LVL_L1, MEMORY_L1 },
		{ PERF_MEM_LVL_LFB, MEMORY_FILL_BUFFER },
		{ PERF_MEM_LVL_L2, MEMORY_L2 },
		{ PERF_MEM_LVL_L3 | PERF_MEM_LVL_REM_CCE1, MEMORY_L3 },
		{ PERF_MEM_LVL_LOC_RAM, MEMORY_RAM },
		{ PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2, MEMORY_REMOTE_RAM },
		{ PERF_MEM_LVL_REM_CCE2, MEMORY_REMOTE_CACHE },
		{ PERF_MEM_LVL_IO | PERF_MEM_LVL_UNC, MEMORY_OTHER },
	};

	for (size_t i = 0; i < ARRAY_SIZE(levels); i++) {
		if (flags & levels[i].flags)
			return levels[i].level;
	}
	return MEMORY_UNKNOWN;
}

/* Some drivers give only the number, and some only the flags. */
static enum memory_level level_of(union perf_mem_data_src source)
{
	if (source.mem_lvl & PERF_MEM_LVL_MISS && !(source.mem_lvl & PERF_MEM_LVL_UNC))
		return MEMORY_UNKNOWN;
	if (source.mem_lvl_num && source.mem_lvl_num != PERF_MEM_LVLNUM_NA)
		return level_by_number(source);
	return level_by_flags(source.mem_lvl);
}

struct data_source data_source_decode(uint64_t data_src)
{
	union perf_mem_data_src source = { .val = data_src };

	return (struct data_source){
		.level = level_of(source),
		.modified = source.mem_snoop & PERF_MEM_SNOOP_HITM,
		.tlb_miss = source.mem_dtlb & PERF_MEM_TLB_MISS,
		.locked = source.mem_lock & PERF_MEM_LOCK_LOCKED,
	};
}
