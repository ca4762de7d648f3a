// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "analysis/footprint.h"
#include "tests/unit/profile/made.h"

#define PAGES 20000

/* With `skewed`, nine samples in ten fall on a hundredth of the pages. */
static uint64_t estimate(uint64_t seed, size_t samples, bool skewed)
{
	CLEANUP(freep) uint64_t *counts = calloc(PAGES, sizeof(*counts));
	struct recurrence recurrence = {};

	assert_non_null(counts);
	while (samples--)
		counts[made_random(&seed,
				   skewed && made_random(&seed, 10) ? PAGES / 100 : PAGES)]++;
	for (size_t page = 0; page < PAGES; page++) {
		if (counts[page])
			recurrence_add(&recurrence, counts[page]);
	}
	return footprint_at_least(recurrence, 0);
}

TEST(a_fifth_as_many_samples_as_pages_give_most_of_them_and_seldom_more)
{
	int above = 0;

	for (uint64_t seed = 1; seed <= 40; seed++) {
		uint64_t pages = estimate(seed, PAGES / 5, false);

		assert_in_range(pages, PAGES * 0.65, PAGES * 1.05);
		above += (pages > PAGES) + (estimate(seed, PAGES / 5, true) > PAGES);
		assert_true(estimate(seed, 20, false) < PAGES / 100);
	}
	assert_in_range(above, 0, 2);
}

TEST(where_every_access_is_a_sample_nothing_is_unseen)
{
	assert_int_equal(footprint_at_least((struct recurrence){ 500, 500, 0 }, 1), 500);
	assert_int_equal(footprint_at_least((struct recurrence){}, 0), 0);
}

TEST(sweeps_reach_no_further_than_their_samples_lie)
{
	uint64_t numbers[201];

	/* Every tenth of 1,000 pages in two parts of a mapping, and one page of another. */
	for (size_t i = 0; i < 200; i++)
		numbers[i] = i % 2 * 1000000 + i / 2 * 10;
	numbers[200] = UINT64_C(1) << 60;
	assert_in_range(footprint_reach(numbers, ARRAY_SIZE(numbers)), 1980, 2030);
	assert_int_equal(footprint_reach(numbers, 1), 1);
	assert_int_equal(footprint_reach(NULL, 0), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_fifth_as_many_samples_as_pages_give_most_of_them_and_seldom_more),
		cmocka_unit_test(where_every_access_is_a_sample_nothing_is_unseen),
		cmocka_unit_test(sweeps_reach_no_further_than_their_samples_lie),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
