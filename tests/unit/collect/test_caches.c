// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "collect/caches.h"
#include "tests/unit/events/fake_machine.h"

#define CPU_2 "/sys/devices/system/cpu/cpu2/"

static const char *sharers_of(const char *root, enum event_source source, enum cache_level level)
{
	const struct event_info event = { .source = source, .level = level };
	struct cpu_list all, sharers;
	static char text[64];

	assert_int_equal(cpu_list_parse("0-15", &all, NULL), 0);
	cache_sharers(root, &event, 2, &all, &sharers);
	return cpu_list_format(&sharers, text, sizeof(text));
}

static void fake_cache(int index, int level, const char *type, const char *sharers)
{
	char path[128];

	snprintf(path, sizeof(path), CPU_2 "cache/index%d/level", index);
	fake_file(path, "%d", level);
	snprintf(path, sizeof(path), CPU_2 "cache/index%d/type", index);
	fake_file(path, "%s", type);
	snprintf(path, sizeof(path), CPU_2 "cache/index%d/shared_cpu_list", index);
	fake_file(path, "%s", sharers);
}

TEST(each_level_has_its_own_sharers)
{
	const char *root = fake_intel(85);

	fake_cache(0, 1, "Data", "2");
	fake_cache(1, 1, "Instruction", "2-3");
	fake_cache(2, 2, "Unified", "0-3");
	fake_cache(3, 3, "Unified", "0-7");
	fake_file(CPU_2 "topology/thread_siblings_list", "2,10");
	assert_string_equal(sharers_of(root, SOURCE_HARDWARE, LEVEL_L1D), "2");
	assert_string_equal(sharers_of(root, SOURCE_HARDWARE, LEVEL_L1I), "2-3");
	assert_string_equal(sharers_of(root, SOURCE_HARDWARE, LEVEL_L2), "0-3");
	assert_string_equal(sharers_of(root, SOURCE_HARDWARE, LEVEL_LLC), "0-7");
	assert_string_equal(sharers_of(root, SOURCE_HARDWARE, LEVEL_DTLB), "2,10");
	assert_string_equal(sharers_of(root, SOURCE_SOFTWARE, LEVEL_NONE), "0-7");
}

TEST(without_sysfs_only_the_last_level_is_shared)
{
	assert_string_equal(sharers_of("/nonexistent", SOURCE_HARDWARE, LEVEL_L2), "2");
	assert_string_equal(sharers_of("/nonexistent", SOURCE_HARDWARE, LEVEL_LLC), "0-15");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_level_has_its_own_sharers),
		cmocka_unit_test(without_sysfs_only_the_last_level_is_shared),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
