// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "base/cpu_list.h"
#include "bpf/shared.h"
#include "collect/shards.h"

static uint64_t all_rings_bytes(int nr_cpus, bool copies)
{
	return (uint64_t)shard_count(nr_cpus) * shard_ring_bytes(nr_cpus, copies);
}

TEST(up_to_128_cpus_at_most_eight_share_a_ring)
{
	assert_int_equal(shard_count(8), 1);
	for (int cpus = 1; cpus <= CPU_LIMIT; cpus++) {
		uint32_t count = shard_count(cpus);

		assert_true(powerof2(count) && count <= MAX_SHARDS);
		assert_true(cpus > 128 || howmany(cpus, count) <= 8);
	}
}

TEST(the_rings_of_any_machine_fit_in_64_mib_or_with_copies_in_256)
{
	assert_int_equal(all_rings_bytes(2, true), 16 * MIB);
	assert_int_equal(all_rings_bytes(256, true), 256 * MIB);
	for (int cpus = 2; cpus <= CPU_LIMIT; cpus++) {
		assert_in_range(all_rings_bytes(cpus, false), 2 * MIB, 64 * MIB);
		assert_in_range(all_rings_bytes(cpus, true), 16 * MIB, 256 * MIB);
		assert_true(shard_ring_bytes(cpus, true) >= 16 * MIB);
	}
}

TEST(the_keys_that_cpus_have_yet_to_count_fill_at_most_an_eighth_of_a_map)
{
	assert_in_range(shard_key_batch(256, 32768), 16, 17);
	for (int cpus = 1; cpus <= CPU_LIMIT; cpus *= 2) {
		for (uint32_t keys = 1; keys < 1U << 24; keys *= 3)
			assert_in_range(cpus * (shard_key_batch(cpus, keys) - 1), 0, keys / 8);
	}
}

TEST(rings_shrink_only_where_memory_is_short)
{
	assert_int_equal(shard_ring_fit(16 * MIB, 256, 1024 * MIB), 16 * MIB);
	assert_int_equal(shard_ring_fit(16 * MIB, 256, 1000 * MIB), 8 * MIB);
	assert_int_equal(shard_ring_fit(16 * MIB, 2, 50 * MIB), 8 * MIB);
	assert_int_equal(shard_ring_fit(16 * MIB, 2, 0), 2 * MIB);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rings_shrink_only_where_memory_is_short),
		cmocka_unit_test(up_to_128_cpus_at_most_eight_share_a_ring),
		cmocka_unit_test(the_rings_of_any_machine_fit_in_64_mib_or_with_copies_in_256),
		cmocka_unit_test(
			the_keys_that_cpus_have_yet_to_count_fill_at_most_an_eighth_of_a_map),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
