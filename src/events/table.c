// SPDX-License-Identifier: BSD-2-Clause
#include "events/table.h"

#include <linux/perf_event.h>

/* Not in the headers of kernels before 5.13. */
#define SW_CGROUP_SWITCHES 11

#define HARDWARE(id) .category = CATEGORY_HARDWARE, .config = PERF_COUNT_HW_##id
#define TRACEPOINT(name) .category = CATEGORY_SOFTWARE, .tracepoint = (name), .kernel_only = true
#define SOFTWARE(id) .category = CATEGORY_SOFTWARE, .config = PERF_COUNT_SW_##id
#define MISSES_OF(access, families) .role = ROLE_MISS, .partner = (access), .subset_on = (families)

#define CACHE_CONFIG(cache, op, result) ((cache) | (op) << 8 | (result) << 16)
#define CACHE_EVENT(cache, op, result, at)                                               \
	.category = CATEGORY_CACHE, .level = (at),                                       \
	.config = CACHE_CONFIG(PERF_COUNT_HW_CACHE_##cache, PERF_COUNT_HW_CACHE_OP_##op, \
			       PERF_COUNT_HW_CACHE_RESULT_##result)

/* clang-format off */
#define CACHE_PAIR(prefix, cache, at, what, op, one, many, subset)			\
	{ prefix "-" one "-misses", .meaning = many " that missed " what,		\
	  CACHE_EVENT(cache, op, MISS, at), MISSES_OF(prefix "-" many, subset) },	\
	{ prefix "-" many, .meaning = many " that reached " what,			\
	  CACHE_EVENT(cache, op, ACCESS, at), .role = ROLE_ACCESS }

/* The six events of one cache. `subset` is as in event_def.subset_on. */
#define CACHE(prefix, cache, at, what, subset)						\
	CACHE_PAIR(prefix, cache, at, what, READ, "load", "loads", subset),		\
	CACHE_PAIR(prefix, cache, at, what, WRITE, "store", "stores", subset),		\
	CACHE_PAIR(prefix, cache, at, what, PREFETCH, "prefetch", "prefetches", subset)

/*
 * On a CPU that is not known, the kernel's names are taken at their word, except for the iTLB and
 * the node: several drivers give those pairs events that are not a whole and its part.
 */
const struct event_def event_defs[] = {
	{ "cache-misses", .meaning = "misses of the last-level cache", HARDWARE(CACHE_MISSES),
	  .level = LEVEL_LLC, MISSES_OF("cache-references", ANY_FAMILY & ~ANY_AMD) },
	{ "cache-references", .meaning = "accesses to the last-level cache",
	  HARDWARE(CACHE_REFERENCES), .level = LEVEL_LLC, .role = ROLE_ACCESS },
	{ "instructions", .meaning = "instructions retired", HARDWARE(INSTRUCTIONS),
	  .role = ROLE_INSTRUCTIONS, .partner = "cycles" },
	{ "cycles", "cpu-cycles", "core cycles, while not halted", HARDWARE(CPU_CYCLES),
	  .role = ROLE_CYCLES },
	{ "branch-misses", .meaning = "mispredicted branches", HARDWARE(BRANCH_MISSES),
	  MISSES_OF("branches", ANY_FAMILY & ~FAMILY_ARM) },
	{ "branches", "branch-instructions", "branches retired", HARDWARE(BRANCH_INSTRUCTIONS),
	  .role = ROLE_ACCESS },
	{ "ref-cycles", .meaning = "cycles at the reference frequency", HARDWARE(REF_CPU_CYCLES) },
	{ "bus-cycles", .meaning = "cycles of the bus clock", HARDWARE(BUS_CYCLES) },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", "cycles without an instruction to issue",
	  HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "stalled-cycles-backend", "idle-cycles-backend", "cycles spent waiting for data or a unit",
	  HARDWARE(STALLED_CYCLES_BACKEND) },

	CACHE("L1-dcache", L1D, LEVEL_L1D, "the L1 data cache", FAMILY_UNKNOWN | FAMILY_ARM),
	CACHE("L1-icache", L1I, LEVEL_L1I, "the L1 instruction cache",
	      FAMILY_UNKNOWN | FAMILY_ARM | ANY_ATOM | FAMILY_ZEN1 | FAMILY_ZEN2 | FAMILY_ZEN3),
	CACHE("LLC", LL, LEVEL_LLC, "the last-level cache", ANY_FAMILY & ~ANY_AMD),
	CACHE("dTLB", DTLB, LEVEL_DTLB, "the data TLB", FAMILY_UNKNOWN | FAMILY_ARM | ANY_ZEN),
	CACHE("iTLB", ITLB, LEVEL_ITLB, "the instruction TLB", FAMILY_ARM),
	CACHE("branch", BPU, LEVEL_NONE, "the branch predictor", ANY_FAMILY),
	CACHE("node", NODE, LEVEL_NONE, "this NUMA node's memory", 0),

	/* The kernel has no generic event for these. Each exists where it has a variant. */
	{ "l2-misses", .meaning = "misses of the L2 cache", .category = CATEGORY_MODEL,
	  .level = LEVEL_L2, MISSES_OF("l2-accesses", ANY_FAMILY) },
	{ "l2-accesses", .meaning = "accesses to the L2 cache", .category = CATEGORY_MODEL,
	  .level = LEVEL_L2, .role = ROLE_ACCESS },
	{ "l3-misses", .meaning = "misses of the L3 cache", .category = CATEGORY_MODEL,
	  .level = LEVEL_LLC, MISSES_OF("l3-accesses", ANY_FAMILY) },
	{ "l3-accesses", .meaning = "accesses to the L3 cache", .category = CATEGORY_MODEL,
	  .level = LEVEL_LLC, .role = ROLE_ACCESS },
	{ "dram-loads", .meaning = "loads served by DRAM", .category = CATEGORY_MODEL,
	  .level = LEVEL_LLC, .role = ROLE_MISS },

	{ "page-faults", .meaning = "page faults", SOFTWARE(PAGE_FAULTS), .role = ROLE_MISS },
	{ "minor-faults", .meaning = "page faults served from memory", SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major-faults", .meaning = "page faults that waited for storage", SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "context-switches", "cs", "switches between tasks", SOFTWARE(CONTEXT_SWITCHES),
	  .kernel_only = true },
	{ "cpu-migrations", "migrations", "arrivals from another CPU", SOFTWARE(CPU_MIGRATIONS),
	  .kernel_only = true },
	{ "cgroup-switches", .meaning = "switches between tasks of different cgroups",
	  .category = CATEGORY_SOFTWARE, .config = SW_CGROUP_SWITCHES, .kernel_only = true },
	{ "cpu-clock", .meaning = "nanoseconds, by the CPU's clock", SOFTWARE(CPU_CLOCK),
	  .nanoseconds = true },
	{ "task-clock", .meaning = "nanoseconds on the CPU", SOFTWARE(TASK_CLOCK),
	  .nanoseconds = true },
	{ "alignment-faults", .meaning = "unaligned accesses that the kernel fixed up",
	  SOFTWARE(ALIGNMENT_FAULTS) },
	{ "emulation-faults", .meaning = "instructions that the kernel emulated",
	  SOFTWARE(EMULATION_FAULTS) },
	{ "syscalls", .meaning = "system calls", TRACEPOINT("raw_syscalls/sys_enter") },
	/* sched_wakeup fires in the waker, so the sleeps are counted: every state but R, X and Z. */
	{ "wakeups", .meaning = "sleeps, each of which ends in a wake-up",
	  TRACEPOINT("sched/sched_switch"), .filter = "prev_state & 207" },
};

#define ARM(event, number, sysfs_name, text) \
	{ (event), FAMILY_ARM, (number), (text), .listed_as = (sysfs_name) }

/*
 * The first row that has the event and the family applies. tools/check-events compares the codes
 * of CATEGORY_MODEL with the vendors' tables.
 */
static const struct event_variant variants[] = {
	{ "cache-misses", FAMILY_UNKNOWN, 0,
	  .meaning = "misses of the last-level cache, presumably: this CPU model is not known" },
	{ "cache-references", FAMILY_UNKNOWN, 0,
	  .meaning = "accesses to the last-level cache, presumably: this CPU model is not known" },

	/* Which prefetchers' requests these include differs even within a family. */
	{ "cache-misses", ANY_ATOM, 0x412e,
	  .meaning = "last-level misses, with code, stores and L1 prefetches" },
	{ "cache-references", ANY_ATOM, 0x4f2e,
	  .meaning = "last-level accesses, with code, stores and L1 prefetches" },
	{ "cache-misses", ANY_INTEL, 0x412e,
	  .meaning = "last-level misses, with code, stores and some prefetches" },
	{ "cache-references", ANY_INTEL, 0x4f2e,
	  .meaning = "last-level accesses, with code, stores and some prefetches" },
	{ "branches", ANY_INTEL, .code = 0xc4 },
	{ "branch-misses", ANY_INTEL, .code = 0xc5 },
	{ "instructions", ANY_INTEL | ANY_AMD, .code = 0xc0 },
	{ "cycles", ANY_INTEL, .code = 0x3c },
	{ "L1-dcache-load-misses", ANY_BIG_CORE, .meaning = "lines fetched into L1D, by loads or not" },
	{ "L1-dcache-loads", ANY_BIG_CORE | ANY_ATOM, 0x81d0, .meaning = "loads retired" },
	{ "LLC-load-misses", ANY_INTEL, .meaning = "demand data reads that missed the last level" },
	{ "LLC-loads", ANY_INTEL, .meaning = "demand data reads that reached the last level" },
	{ "dTLB-load-misses", ANY_BIG_CORE | ANY_ATOM,
	  .meaning = "page walks for loads, speculative ones too" },
	{ "dTLB-loads", ANY_BIG_CORE | ANY_ATOM, 0x81d0, .meaning = "loads retired" },
	{ "dTLB-store-misses", ANY_BIG_CORE | ANY_ATOM,
	  .meaning = "page walks for stores, speculative ones too" },
	{ "L1-dcache-stores", ANY_BIG_CORE | ANY_ATOM, 0x82d0, .meaning = "stores retired" },
	{ "dTLB-stores", ANY_BIG_CORE | ANY_ATOM, 0x82d0, .meaning = "stores retired" },
	{ "iTLB-load-misses", ANY_BIG_CORE, .meaning = "page walks for instruction fetches" },
	{ "iTLB-loads", ANY_BIG_CORE | ANY_ZEN,
	  .meaning = "first-level iTLB misses that hit the second level" },
	{ "node-load-misses", ANY_BIG_CORE, .meaning = "reads served by another node" },
	{ "node-loads", ANY_BIG_CORE, .meaning = "reads served by this node's DRAM" },
	{ "node-store-misses", ANY_BIG_CORE, .meaning = "writes served by another node" },
	{ "node-stores", ANY_BIG_CORE, .meaning = "writes served by this node's DRAM" },
	{ "l2-misses", ANY_BIG_CORE, 0x2124, .meaning = "demand data reads that missed L2" },
	{ "l2-accesses", ANY_BIG_CORE, 0xe124, .meaning = "demand data reads that reached L2" },
	{ "l2-misses", FAMILY_GOLDMONT, 0x10d1, .meaning = "retired loads that missed L2" },
	{ "l2-accesses", FAMILY_GOLDMONT, 0x12d1, .meaning = "retired loads that reached L2" },
	{ "l2-misses", FAMILY_GRACEMONT, 0x84d1, .meaning = "retired loads served by L3 or DRAM" },
	{ "l2-accesses", FAMILY_GRACEMONT, 0x86d1,
	  .meaning = "retired loads served by L2, L3 or DRAM" },
	{ "l2-misses", ANY_CRESTMONT, 0x80d1, .meaning = "retired loads that missed L2" },
	{ "l2-accesses", ANY_CRESTMONT, 0x82d1, .meaning = "retired loads that reached L2" },
	{ "l3-misses", ANY_BIG_CORE | FAMILY_GRACEMONT | ANY_CRESTMONT, 0x412e,
	  .meaning = "L3 misses, with code, stores and some prefetches" },
	{ "l3-accesses", ANY_BIG_CORE | FAMILY_GRACEMONT | ANY_CRESTMONT, 0x4f2e,
	  .meaning = "L3 accesses, with code, stores and some prefetches" },
	{ "dram-loads", FAMILY_INTEL_CLIENT, 0x20d1, .meaning = "retired loads that missed L3" },
	{ "dram-loads", FAMILY_HASWELL_SERVER, 0x05d3,
	  .meaning = "retired loads served by local or remote DRAM" },
	{ "dram-loads", FAMILY_INTEL_SERVER, 0x03d3,
	  .meaning = "retired loads served by local or remote DRAM" },
	{ "dram-loads", FAMILY_GOLDMONT | FAMILY_GRACEMONT, 0x80d1,
	  .meaning = "retired loads served by DRAM" },
	{ "dram-loads", FAMILY_CRESTMONT_SERVER, 0x01d3,
	  .meaning = "retired loads served by local DRAM" },

	{ "cache-misses", ANY_ZEN, 0x0964, "L2 misses of code and data, without prefetches",
	  .level = LEVEL_L2 },
	{ "cache-references", ANY_ZEN, 0xff60, "L2 requests, with prefetches", .level = LEVEL_L2 },
	{ "cache-misses", FAMILY_AMD_OTHER, .meaning = "L2 misses", .level = LEVEL_L2 },
	{ "cache-references", FAMILY_AMD_OTHER, .meaning = "L2 requests", .level = LEVEL_L2 },
	{ "cycles", ANY_AMD, .code = 0x76 },
	{ "L1-dcache-load-misses", ANY_ZEN, .meaning = "requests from L1D to L2, by loads or not" },
	{ "L1-dcache-loads", ANY_ZEN, .meaning = "loads and stores that reached L1D" },
	{ "dTLB-load-misses", ANY_ZEN, .meaning = "data accesses that missed both TLB levels" },
	{ "dTLB-loads", ANY_ZEN, .meaning = "data accesses that missed the first TLB level" },
	{ "l2-misses", ANY_ZEN, 0x0864, .meaning = "requests from L1D that missed L2" },
	{ "l2-accesses", ANY_ZEN, 0xf864, .meaning = "requests from L1D to L2" },
	{ "l3-misses", FAMILY_ZEN2, 0x5843,
	  .meaning = "demand fills of L1D from DRAM or from another die's caches" },
	{ "l3-accesses", FAMILY_ZEN2, 0x5a43, .meaning = "demand fills of L1D from beyond L2" },
	{ "l3-misses", FAMILY_ZEN3, 0x5c43, .meaning = "demand fills of L1D from beyond its own L3" },
	{ "l3-accesses", FAMILY_ZEN3, 0x5e43, .meaning = "demand fills of L1D from beyond L2" },
	{ "l3-misses", FAMILY_ZEN4, 0xdc43, .meaning = "demand fills of L1D from beyond its own L3" },
	{ "l3-accesses", FAMILY_ZEN4, 0xde43, .meaning = "demand fills of L1D from beyond L2" },
	{ "dram-loads", ANY_ZEN & ~FAMILY_ZEN1, 0x4843,
	  .meaning = "demand fills of L1D from DRAM or I/O" },

	{ "cache-misses", FAMILY_ARM, 0x03, "refills of the L1 data cache", .level = LEVEL_L1D },
	{ "cache-references", FAMILY_ARM, 0x04, "accesses to the L1 data cache", .level = LEVEL_L1D },
	{ "instructions", FAMILY_ARM, .code = 0x08 },
	{ "cycles", FAMILY_ARM, .code = 0x11 },
	{ "branch-misses", FAMILY_ARM, .meaning = "mispredicted branches, speculative ones too" },
	ARM("L1-dcache-load-misses", 0x03, NULL, "refills of L1D, for loads and stores"),
	ARM("L1-dcache-loads", 0x04, NULL, "loads and stores that reached L1D"),
	ARM("L1-icache-load-misses", 0x01, NULL, NULL),
	ARM("L1-icache-loads", 0x14, NULL, NULL),
	ARM("dTLB-load-misses", 0x05, NULL, "refills of the first-level data TLB"),
	ARM("dTLB-loads", 0x25, NULL, "accesses to the first-level data TLB"),
	ARM("iTLB-load-misses", 0x02, NULL, "refills of the first-level instruction TLB"),
	ARM("iTLB-loads", 0x26, NULL, "accesses to the first-level instruction TLB"),
	ARM("branch-load-misses", 0x10, NULL, "mispredicted branches, speculative ones too"),
	ARM("branch-loads", 0x12, NULL, "predictable branches, speculative ones too"),
	ARM("LLC-load-misses", 0x37, "ll_cache_miss_rd",
	    "reads that missed the last level that firmware declares"),
	ARM("LLC-loads", 0x36, "ll_cache_rd",
	    "reads that reached the last level that firmware declares"),
	ARM("l2-misses", 0x17, "l2d_cache_refill", "refills of L2"),
	ARM("l2-accesses", 0x16, "l2d_cache", NULL),
	ARM("l3-misses", 0x2a, "l3d_cache_refill", "refills of the cluster's L3"),
	ARM("l3-accesses", 0x2b, "l3d_cache", "accesses to the cluster's L3"),
};

/* perf's other spellings of the parts of a cache event, in the order of the kernel's numbers. */
#define SPELLING_LIMIT 5
static const char *const cache_spellings[][SPELLING_LIMIT] = {
	{ "L1-dcache", "L1-data", "l1-d", "l1d" },
	{ "L1-icache", "L1-instruction", "l1-i", "l1i" },
	{ "LLC" }, /* perf takes "L2" for it too, which it seldom is */
	{ "dTLB", "d-tlb", "Data-TLB" },
	{ "iTLB", "i-tlb", "Instruction-TLB" },
	{ "branch", "branches", "bpu", "btb", "bpc" },
	{ "node" },
};
static const char *const op_spellings[][SPELLING_LIMIT] = {
	{ "load", "loads", "read" },
	{ "store", "stores", "write" },
	{ "prefetch", "prefetches", "speculative-read", "speculative-load" },
};
static const char *const result_spellings[][SPELLING_LIMIT] = {
	{ "refs", "Reference", "ops", "access" },
	{ "misses", "miss" },
};
/* clang-format on */

const size_t nr_event_defs = ARRAY_SIZE(event_defs);

/* Consumes one spelling and the dash after it. Returns its row, or -1. */
static int take_part(const char **at, const char *const (*rows)[SPELLING_LIMIT], size_t nr_rows)
{
	for (size_t row = 0; row < nr_rows; row++) {
		for (size_t i = 0; i < SPELLING_LIMIT && rows[row][i]; i++) {
			size_t length = strlen(rows[row][i]);
			const char *end;

			if (strncasecmp(*at, rows[row][i], length))
				continue;
			end = *at + length;
			if (!end[0] || (end[0] == '-' && end[1])) {
				*at = end[0] ? end + 1 : end;
				return (int)row;
			}
		}
	}
	return -1;
}

/* As in perf, a missing operation means loads, and a missing result accesses. */
static const struct event_def *find_cache_event(const char *at)
{
	int cache = take_part(&at, cache_spellings, ARRAY_SIZE(cache_spellings));
	int op = take_part(&at, op_spellings, ARRAY_SIZE(op_spellings));
	int result = take_part(&at, result_spellings, ARRAY_SIZE(result_spellings));
	uint64_t config;

	if (cache < 0 || *at)
		return NULL;
	config = CACHE_CONFIG(cache, MAX(op, 0), MAX(result, 0));
	for (size_t i = 0; i < nr_event_defs; i++) {
		if (event_defs[i].category == CATEGORY_CACHE && event_defs[i].config == config)
			return &event_defs[i];
	}
	return NULL;
}

const struct event_def *event_def_find(const char *name)
{
	for (size_t i = 0; i < nr_event_defs; i++) {
		const struct event_def *def = &event_defs[i];

		if (!strcasecmp(name, def->name) || (def->alias && !strcasecmp(name, def->alias)))
			return def;
	}
	return find_cache_event(name);
}

const struct event_def *event_def_of_code(enum cpu_family family, uint64_t code)
{
	for (size_t i = 0; code && i < ARRAY_SIZE(variants); i++) {
		if (variants[i].families & family && variants[i].code == code)
			return event_def_find(variants[i].name);
	}
	return NULL;
}

const struct event_variant *event_variant_find(const struct event_def *def, enum cpu_family family)
{
	for (size_t i = 0; i < ARRAY_SIZE(variants); i++) {
		if (variants[i].families & family && streq(variants[i].name, def->name))
			return &variants[i];
	}
	return NULL;
}
