// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "symbols/range_index.h"

static void add(struct range_index *index, struct range range)
{
	assert_int_equal(range_index_add(index, range), 0);
}

TEST(the_highest_rank_that_covers_an_address_is_found)
{
	CLEANUP(range_index_free) struct range_index index = {};
	struct range ranges[200];
	unsigned int seed = 1;

	for (uint32_t i = 0; i < ARRAY_SIZE(ranges); i++) {
		uint64_t start = rand_r(&seed) % 4000;

		ranges[i] = (struct range){ .start = start,
					    .end = start + rand_r(&seed) % 90,
					    .rank = i };
		add(&index, ranges[i]);
	}
	range_index_seal(&index);
	for (uint64_t address = 0; address < 4100; address++) {
		const struct range *found = range_index_find(&index, address);
		int expected = -1;

		for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
			if (ranges[i].start <= address && address < ranges[i].end)
				expected = ranges[i].rank;
		}
		assert_int_equal(found ? found->rank : -1, expected);
	}
}

TEST(an_open_ended_range_stops_at_the_next_one_but_not_at_an_alias)
{
	CLEANUP(range_index_free) struct range_index index = {};

	add(&index, (struct range){ .start = 10, .end = 99, .value = 1, .open_ended = true });
	add(&index, (struct range){ .start = 10, .end = 10, .rank = 1 });
	add(&index, (struct range){ .start = 20, .end = 20 });
	range_index_seal(&index);
	assert_null(range_index_find(&index, 9));
	assert_int_equal(range_index_find(&index, 19)->value, 1);
	assert_null(range_index_find(&index, 20));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_highest_rank_that_covers_an_address_is_found),
		cmocka_unit_test(an_open_ended_range_stops_at_the_next_one_but_not_at_an_alias),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
