// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What Intel's driver makes of a PEBS record's address, source and latency. */
#include "internal.h"

#define RECORDS_IN_BATCH 16

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 1, 0)
#define NOT_BLOCKED MEM(BLK, NA)
#define NEWER_BATCHED_FIELDS PERF_SAMPLE_CODE_PAGE_SIZE | PERF_SAMPLE_WEIGHT_TYPE
#define NEEDS_ADDRESS (PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE)
#else
#define NOT_BLOCKED 0
#define NEWER_BATCHED_FIELDS 0
#define NEEDS_ADDRESS (PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR)
#endif

#define HIT_IN(level) (MEM(LVL, HIT) | MEM(LVL, level) | MEM(LVLNUM, level))

static bool is_on_atom(const struct perf_event *event)
{
	return event->pmu->type != PERF_TYPE_RAW;
}

bool pebs_samples_loads(const struct perf_event *event)
{
	return event_id(event) == (is_on_atom(event) ? ATOM_LOAD_LATENCY : LOAD_LATENCY);
}

static bool samples_store_latency(const struct perf_event *event)
{
	return settings.data_sampling == DATA_GOLDEN_COVE &&
	       event_id(event) == (is_on_atom(event) ? ATOM_STORE_LATENCY : STORE_LATENCY);
}

bool pebs_samples_stores(const struct perf_event *event)
{
	return event_id(event) == ALL_STORES || samples_store_latency(event);
}

/* The events of retired loads that Intel marks Data_LA. */
static bool has_load_address(const struct perf_event *event)
{
	u64 code = event_id(event) & ~0xff00ULL;

	return code >= TESTPMU_RAW(0xd1) && code <= TESTPMU_RAW(0xd3);
}

int pebs_check_helper(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader, *sibling;

	if (settings.data_sampling != DATA_GOLDEN_COVE || is_on_atom(event) ||
	    !pebs_samples_loads(event) || !(event->attr.sample_type & PERF_SAMPLE_DATA_SRC))
		return 0;
	if (leader == event)
		return -ENODATA;
	if (event_id(leader) == LOAD_LATENCY_HELPER)
		return 0;
	for_each_sibling_event(sibling, leader) {
		if (event_id(sibling) == LOAD_LATENCY_HELPER)
			return 0;
	}
	return -ENODATA;
}

bool pebs_is_batched(const struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	u64 in_record = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
			PERF_SAMPLE_CPU | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_DATA_SRC |
			PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TRANSACTION | PERF_SAMPLE_PHYS_ADDR |
			PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_PERIOD | NEWER_BATCHED_FIELDS |
			(attr->use_clockid ? 0 : PERF_SAMPLE_TIME);

	if (attr->freq || (attr->wakeup_events && !attr->watermark) ||
	    attr->sample_type & ~in_record)
		return false;
	return random_below(RECORDS_IN_BATCH);
}

static u64 latency_source(const struct access *access, u64 level)
{
	u64 tlb = access->flags & TESTPMU_TLB_MISS ? MEM(TLB, MISS) : MEM(TLB, HIT) | MEM(TLB, L1);

	return level | tlb | MEM(TLB, L2) | NOT_BLOCKED |
	       (access->flags & TESTPMU_LOCKED ? MEM(LOCK, LOCKED) : 0);
}

static u64 source_of(const struct perf_event *event, const struct access *access)
{
	static const u64 levels[] = {
		[SOURCE_L1] = HIT_IN(L1) | MEM(SNOOP, NONE),
		[SOURCE_L3] = HIT_IN(L3) | MEM(SNOOP, NONE),
		[SOURCE_L3_SHARED] = HIT_IN(L3) | MEM(SNOOP, HIT),
		[SOURCE_HITM] = HIT_IN(L3) | MEM(SNOOP, HITM),
		[SOURCE_RAM] =
			MEM(LVL, HIT) | MEM(LVL, LOC_RAM) | MEM(LVLNUM, RAM) | MEM(SNOOP, HIT),
		[SOURCE_REMOTE_RAM] =
			MEM(LVL, HIT) | MEM(LVLNUM, RAM) | MEM(REMOTE, REMOTE) | MEM(SNOOP, NONE),
	};
	/* The first entry of the driver's table, which it uses for stores as well. */
	const u64 unknown_miss = MEM(LVL, MISS) | MEM(LVLNUM, L3) | MEM(SNOOP, NA);
	union perf_mem_data_src source = { .val = PERF_MEM_NA };
	bool hit = access->source == SOURCE_L1;

	if (pebs_samples_loads(event))
		return MEM(OP, LOAD) | latency_source(access, levels[access->source]);
	/* On small cores the driver of Linux 6.1 calls a store a load. */
	if (samples_store_latency(event))
		return (is_on_atom(event) ? MEM(OP, LOAD) : MEM(OP, STORE)) |
		       latency_source(access, hit ? levels[SOURCE_L1] : unknown_miss);
	if (pebs_samples_stores(event)) {
		source.mem_op = PERF_MEM_OP_STORE;
		source.mem_lvl = PERF_MEM_LVL_L1 | (hit ? PERF_MEM_LVL_HIT : PERF_MEM_LVL_MISS);
	} else if (has_load_address(event) && !is_on_atom(event)) {
		source.mem_op = PERF_MEM_OP_LOAD;
	}
	return source.val;
}

/* The driver passes on the record's fields for any event, whether they mean anything or not. */
void pebs_fill(const struct perf_event *event, const struct access *access,
	       struct perf_sample_data *data)
{
	bool has_latency = pebs_samples_loads(event) || samples_store_latency(event);
	bool has_address = has_latency || pebs_samples_stores(event) || has_load_address(event);
	u64 wanted = event->attr.sample_type;

	if (wanted & NEEDS_ADDRESS) {
		data->addr = has_address ? access->address : READ_ONCE(decoy_address);
		mark_filled(data, PERF_SAMPLE_ADDR);
	}
	if (wanted & PERF_SAMPLE_DATA_SRC) {
		data->data_src.val = source_of(event, access);
		mark_filled(data, PERF_SAMPLE_DATA_SRC);
	}
	if (wanted & PERF_SAMPLE_WEIGHT_TYPE) {
		sample_weight(data) = has_latency ? access->latency : 0;
		mark_filled(data, PERF_SAMPLE_WEIGHT_TYPE);
	}
}
