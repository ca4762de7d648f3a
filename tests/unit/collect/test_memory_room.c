// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "collect/memory_room.h"
#include "tests/unit/events/fake_machine.h"

#define V1 "31 25 0:27 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n"
#define V2 "30 25 0:26 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"

/* With 1,000 MiB free of 4,000, and a process of 10 MiB in /pod/tool. */
static const char *machine(const char *mountinfo)
{
	const char *root = fake_intel(85);

	fake_file("/proc/self/mountinfo", "%s", mountinfo);
	fake_file("/proc/self/cgroup", "4:memory:/pod/tool\n0::/pod/tool\n");
	fake_file("/proc/self/status", "Name:\ttool\nVmRSS:\t   10240 kB\n");
	fake_file("/proc/meminfo",
		  "MemTotal: 4096000 kB\nMemFree: 1 kB\nMemAvailable: 1024000 kB\n");
	return root;
}

static void assert_room(const char *root, uint64_t mib, const char *limit)
{
	CLEANUP(memory_limits_free) struct memory_limits limits = { .root = root };
	uint64_t resident;
	struct memory_room room = memory_room_read(&limits, &resident);

	assert_int_equal(resident, 10 * MIB);
	assert_int_equal(room.bytes, mib * MIB);
	assert_string_equal(room.limit, limit);
}

TEST(without_a_limit_the_room_is_what_the_machine_has_available)
{
	const char *root = machine(V2);

	fake_file("/sys/fs/cgroup/unified/pod/tool/memory.max", "max");
	fake_file("/sys/fs/cgroup/unified/pod/tool/memory.current", "%d", 10 << 20);
	assert_room(root, 1000, "the machine's memory, 4000 MiB");
}

TEST(a_parent_cgroup_can_leave_less_and_its_cached_files_count_as_free)
{
	const char *root = machine(V2);

	fake_file("/sys/fs/cgroup/unified/pod/tool/memory.max", "%d", 200 << 20);
	fake_file("/sys/fs/cgroup/unified/pod/tool/memory.current", "%d", 10 << 20);
	assert_room(root, 190, "the cgroup's memory, 200 MiB");

	fake_file("/sys/fs/cgroup/unified/pod/memory.high", "%d", 500 << 20);
	fake_file("/sys/fs/cgroup/unified/pod/memory.current", "%d", 490 << 20);
	fake_file("/sys/fs/cgroup/unified/pod/memory.stat", "inactive_file %d\nactive_file %d\n",
		  30 << 20, 5 << 20);
	assert_room(root, 45, "the cgroup's memory, 500 MiB");
}

TEST(on_a_hybrid_host_the_limit_is_that_of_version_1)
{
	const char *root = machine(V2 V1);

	fake_file("/sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712");
	fake_file("/sys/fs/cgroup/memory/pod/memory.limit_in_bytes", "%d", 64 << 20);
	fake_file("/sys/fs/cgroup/memory/pod/memory.usage_in_bytes", "%d", 70 << 20);
	assert_room(root, 0, "the cgroup's memory, 64 MiB");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(without_a_limit_the_room_is_what_the_machine_has_available),
		cmocka_unit_test(a_parent_cgroup_can_leave_less_and_its_cached_files_count_as_free),
		cmocka_unit_test(on_a_hybrid_host_the_limit_is_that_of_version_1),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
