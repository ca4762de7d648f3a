// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include <inttypes.h>
#include <linux/perf_event.h>

#include "collect/data_source.h"

#define LOAD_HIT(level) (PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, level))
#define REMOTE(hops) (PERF_MEM_S(REMOTE, REMOTE) | PERF_MEM_S(HOPS, hops))

struct example {
	uint64_t data_src;
	struct data_source meaning;
};

static void assert_decode(const struct example *examples, size_t count)
{
	for (const struct example *each = examples; each < examples + count; each++) {
		struct data_source found = data_source_decode(each->data_src);

		if (memcmp(&found, &each->meaning, sizeof(found)) != 0)
			fail_msg("%#" PRIx64 ": %s, modified %d, TLB miss %d, locked %d",
				 each->data_src, memory_level_names[found.level], found.modified,
				 found.tlb_miss, found.locked);
	}
}

/* The first six are from a Skylake server, in the test data of Google's perf_data_converter. */
TEST(the_values_of_a_real_cpu_and_of_its_drivers_table)
{
	static const struct example examples[] = {
		{ 0x10268100142, { .level = MEMORY_L1 } },
		{ 0x1026a100142, { .level = MEMORY_L1, .locked = true } },
		{ 0x11868100242, { .level = MEMORY_FILL_BUFFER } },
		{ 0x10468100442, { .level = MEMORY_L2 } },
		{ 0x10668100842, { .level = MEMORY_L3 } },
		{ 0x10650100842, { .level = MEMORY_L3, .tlb_miss = true } },
		{ 0x10668800842, { .level = MEMORY_L3, .modified = true } },
		{ 0x11a68201042, { .level = MEMORY_RAM } },
		{ 0x13a68100042, { .level = MEMORY_REMOTE_RAM } },
		{ 0x13668800042, { .level = MEMORY_REMOTE_CACHE, .modified = true } },
		{ 0x1e05080021, { .level = MEMORY_UNKNOWN } },
		{ 0x5080021, { .level = MEMORY_UNKNOWN } },
		{ 0, { .level = MEMORY_UNKNOWN } },
	};

	assert_decode(examples, ARRAY_SIZE(examples));
}

TEST(flags_without_a_number_a_miss_and_a_neighbouring_l3_are_not_misread)
{
	static const struct example examples[] = {
		{ LOAD_HIT(L2), { .level = MEMORY_L2 } },
		{ LOAD_HIT(REM_RAM1), { .level = MEMORY_REMOTE_RAM } },
		{ LOAD_HIT(L3) | PERF_MEM_S(LVL, REM_CCE1), { .level = MEMORY_L3 } },
		/* Zen 4 on Linux 6.1: a neighbouring L3, and one of another node. */
		{ LOAD_HIT(REM_CCE1), { .level = MEMORY_L3 } },
		{ LOAD_HIT(REM_CCE2), { .level = MEMORY_REMOTE_CACHE } },
		{ LOAD_HIT(REM_CCE1) | PERF_MEM_S(LVLNUM, ANY_CACHE) | REMOTE(0),
		  { .level = MEMORY_L3 } },
		{ LOAD_HIT(REM_CCE2) | PERF_MEM_S(LVLNUM, ANY_CACHE) | REMOTE(1),
		  { .level = MEMORY_REMOTE_CACHE } },
		{ PERF_MEM_S(LVL, MISS) | PERF_MEM_S(LVL, L3) | PERF_MEM_S(LVLNUM, L3),
		  { .level = MEMORY_UNKNOWN } },
		{ LOAD_HIT(UNC), { .level = MEMORY_OTHER } },
	};

	assert_decode(examples, ARRAY_SIZE(examples));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_values_of_a_real_cpu_and_of_its_drivers_table),
		cmocka_unit_test(
			flags_without_a_number_a_miss_and_a_neighbouring_l3_are_not_misread),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
