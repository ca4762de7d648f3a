/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * An event as one number, and perf's names for it, for the module and for workloads. This shares
 * nothing with cacheblame's own table, so that each checks the other.
 */
#pragma once

#include <linux/perf_event.h>
#ifdef __KERNEL__
#include <linux/kernel.h>
#include <linux/string.h>
#else
#include <stdio.h>
#include <string.h>
#endif

#define TESTPMU_EVENT(type, config) ((__u64)(type) << 56 | (config))
#define TESTPMU_HARDWARE(name) TESTPMU_EVENT(PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name)
#define TESTPMU_CACHE(cache, op, result) \
	TESTPMU_EVENT(PERF_TYPE_HW_CACHE, (cache) | (op) << 8 | (result) << 16)
#define TESTPMU_RAW(code) TESTPMU_EVENT(PERF_TYPE_RAW, code)
#define TESTPMU_NO_EVENT (~0ULL)

/* Intel's architectural codes are other spellings of the generic events, as on the real thing. */
static inline __u64 testpmu_raw_event(__u64 config)
{
	static const __u64 generic[] = { 0x3c, 0xc0, 0x4f2e, 0x412e, 0xc4, 0xc5 };

	for (__u64 id = 0; id < sizeof(generic) / sizeof(generic[0]); id++) {
		if (config == generic[id])
			return TESTPMU_EVENT(PERF_TYPE_HARDWARE, id);
	}
	return TESTPMU_EVENT(PERF_TYPE_RAW, config);
}

static inline __u64 testpmu_cache_event_named(const char *name)
{
	static const char *const caches[] = { "L1-dcache-", "L1-icache-", "LLC-", "dTLB-",
					      "iTLB-",	    "branch-",	  "node-" };
	static const char *const kinds[] = { "loads",	     "load-misses", "stores",
					     "store-misses", "prefetches",  "prefetch-misses" };

	for (int cache = 0; cache < PERF_COUNT_HW_CACHE_MAX; cache++) {
		size_t length = strlen(caches[cache]);

		for (int kind = 0; kind < 2 * PERF_COUNT_HW_CACHE_OP_MAX; kind++) {
			if (!strncmp(name, caches[cache], length) &&
			    !strcmp(name + length, kinds[kind]))
				return TESTPMU_CACHE(cache, kind / 2, kind % 2);
		}
	}
	return TESTPMU_NO_EVENT;
}

/* A generic name or rNNN. */
static inline __u64 testpmu_event_named(const char *name)
{
	static const char *const hardware[] = {
		"cycles",
		"instructions",
		"cache-references",
		"cache-misses",
		"branches",
		"branch-misses",
		"bus-cycles",
		"stalled-cycles-frontend",
		"stalled-cycles-backend",
		"ref-cycles",
	};
	unsigned long long config;
	char extra;

	for (__u64 id = 0; id < sizeof(hardware) / sizeof(hardware[0]); id++) {
		if (!strcmp(name, hardware[id]))
			return TESTPMU_EVENT(PERF_TYPE_HARDWARE, id);
	}
	if (sscanf(name, "r%llx%c", &config, &extra) == 1)
		return testpmu_raw_event(config);
	return testpmu_cache_event_named(name);
}
