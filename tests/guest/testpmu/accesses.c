// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Loads and stores at real addresses: how long each takes, and which events it moves. */
#include <linux/hash.h>
#include <linux/mm.h>

#include "internal.h"

/* Intel's load latency event follows only some loads, which it picks at random. */
#define ONE_LOAD_IN 4
#define LEAST_THRESHOLD 3
#define PAGE_WALK_CYCLES 30
#define DECOY_LATENCY 7777

#define LOADS(cache, result)                                                    \
	TESTPMU_CACHE(PERF_COUNT_HW_CACHE_##cache, PERF_COUNT_HW_CACHE_OP_READ, \
		      PERF_COUNT_HW_CACHE_RESULT_##result)

unsigned long decoy_address;

u32 random_below(u32 limit)
{
	static atomic64_t draws;
	u64 bits = atomic64_inc_return(&draws) * GOLDEN_RATIO_64;

	bits = (bits ^ bits >> 32) * GOLDEN_RATIO_64;
	return hash_64(bits ^ bits >> 29, 32) % limit;
}

unsigned int latency_of(enum source source, u32 flags)
{
	static const unsigned int least[] = {
		[SOURCE_L1] = 5,     [SOURCE_L3] = 60,	 [SOURCE_L3_SHARED] = 80,
		[SOURCE_HITM] = 110, [SOURCE_RAM] = 240, [SOURCE_REMOTE_RAM] = 400,
	};
	/* Latency does not tell the level: now and then a hit waits in a queue. */
	unsigned int cycles = source == SOURCE_L1 && !random_below(32) ? 100 : least[source];

	return cycles + random_below(cycles / 4) +
	       (flags & TESTPMU_TLB_MISS ? PAGE_WALK_CYCLES : 0);
}

static bool load_counts_as(u64 event, const struct access *access)
{
	switch (event) {
	case LOADS(L1D, ACCESS):
	case LOADS(DTLB, ACCESS):
		return true;
	case LOADS(DTLB, MISS):
		return access->flags & TESTPMU_TLB_MISS;
	case LOADS(L1D, MISS):
	case LOADS(LL, ACCESS):
	case TESTPMU_HARDWARE(CACHE_REFERENCES):
	case TESTPMU_RAW(0x5a43): /* Zen 2, 3 and 4 */
	case TESTPMU_RAW(0x5e43):
	case TESTPMU_RAW(0xde43):
		return access->source != SOURCE_L1;
	case TESTPMU_RAW(0x04d2):
		return access->source == SOURCE_HITM;
	case LOADS(LL, MISS):
	case TESTPMU_HARDWARE(CACHE_MISSES):
	case TESTPMU_RAW(0x20d1): /* Intel's big cores, its servers and its small cores */
	case TESTPMU_RAW(0x03d3):
	case TESTPMU_RAW(0x80d1):
	case TESTPMU_RAW(0x5843): /* Zen 2, 3 and 4 */
	case TESTPMU_RAW(0x5c43):
	case TESTPMU_RAW(0xdc43):
		return access->source >= SOURCE_RAM;
	default:
		return false;
	}
}

u64 access_count(struct perf_event *event, const struct access *access, u64 times)
{
	if (event_id(event) == IBS_OP_EVENT)
		return ibs_count(event, access, times);
	if (pebs_samples_stores(event))
		return access->flags & TESTPMU_STORE ? times : 0;
	if (!(access->flags & TESTPMU_LOAD))
		return 0;
	if (!pebs_samples_loads(event))
		return load_counts_as(event_id(event), access) ? times : 0;
	if (access->latency <= max_t(u16, event->attr.config1, LEAST_THRESHOLD))
		return 0;
	return (times + random_below(ONE_LOAD_IN)) / ONE_LOAD_IN;
}

long access_report(const struct testpmu_access *request)
{
	struct access access = { .flags = request->flags, .address = request->address };
	struct page *page;

	if (!(access.flags & (TESTPMU_LOAD | TESTPMU_STORE)))
		return -EINVAL;
	if (get_user_pages_fast(access.address & PAGE_MASK, 1,
				access.flags & TESTPMU_STORE ? FOLL_WRITE : 0, &page) != 1)
		return -EFAULT;
	access.physical = PFN_PHYS(page_to_pfn(page)) + offset_in_page(access.address);
	put_page(page);
	WRITE_ONCE(decoy_address, request->decoy);

	local_irq_disable();
	access.source = coherence_access(access.physical, access.flags);
	access.latency = latency_of(access.source, access.flags);
	inject(&(struct injection){ THE_ACCESS, request->times, MODE_USER, .access = access });
	local_irq_enable();
	return 0;
}

void poison_sample(struct perf_sample_data *data)
{
	data->addr = data->phys_addr = READ_ONCE(decoy_address);
	data->data_src.val = MEM(OP, LOAD) | MEM(LVL, HIT) | MEM(LVL, L3) | MEM(LVLNUM, L3) |
			     MEM(SNOOP, HITM) | MEM(TLB, MISS) | MEM(TLB, L2);
	sample_weight(data) = DECOY_LATENCY;
}
