// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "symbols/process/address_space.h"

#define PAGES 32
#define STEPS 200

static struct mapped_range range_of(uint64_t start, uint64_t end, uint64_t inode)
{
	return (struct mapped_range){
		.start = start, .end = end, .offset = 1000, .id.inode = inode, .path = "/file"
	};
}

static void map(struct address_space *space, struct mapped_range range, uint64_t time_ns)
{
	assert_int_equal(address_space_map(space, &range, time_ns), 0);
}

static void fill(struct address_space *space, struct mapped_range range, uint64_t since_ns)
{
	assert_int_equal(address_space_fill(space, &range, since_ns, since_ns), 0);
}

static uint64_t inode_at(const struct address_space *space, uint64_t address, uint64_t time_ns)
{
	const struct mapping_span *span = address_space_find(space, address, time_ns);

	return span ? span->backing->id.inode : 0;
}

TEST(each_address_has_the_file_and_offset_of_its_time)
{
	CLEANUP(address_space_free) struct address_space space = {};
	static uint64_t inodes[STEPS][PAGES], starts[STEPS];
	unsigned int seed = 1;

	for (uint64_t step = 1; step < STEPS; step++) {
		uint64_t start = starts[step] = rand_r(&seed) % PAGES;
		uint64_t end = start + 1 + rand_r(&seed) % (PAGES - start);

		map(&space, range_of(start, end, step), step);
		for (uint64_t page = 0; page < PAGES; page++)
			inodes[step][page] =
				start <= page && page < end ? step : inodes[step - 1][page];
	}
	for (uint64_t step = 0; step < STEPS; step++) {
		address_space_forget_before(&space, step / 2);
		for (uint64_t page = 0; page < PAGES; page++) {
			const struct mapping_span *span = address_space_find(&space, page, step);

			assert_int_equal(inode_at(&space, page, step), inodes[step][page]);
			if (span)
				assert_int_equal(span->offset - span->start,
						 1000 - starts[inodes[step][page]]);
		}
	}
	address_space_forget_before(&space, STEPS);
	assert_int_equal(space.replaced.spans.len, 0);
}

TEST(proc_fills_only_what_the_side_band_did_not_report)
{
	CLEANUP(address_space_free) struct address_space space = {};

	map(&space, range_of(10, 20, 1), 50);
	fill(&space, range_of(5, 30, 2), 0);
	assert_int_equal(inode_at(&space, 9, 40), 2);
	assert_int_equal(inode_at(&space, 10, 40), 0);
	assert_int_equal(inode_at(&space, 19, 60), 1);
	assert_int_equal(inode_at(&space, 29, 60), 2);
	assert_int_equal(inode_at(&space, 30, 60), 0);
}

TEST(within_a_gap_only_what_is_the_same_on_both_sides_is_trusted)
{
	CLEANUP(address_space_free) struct address_space space = {};

	map(&space, range_of(10, 20, 1), 1);
	map(&space, range_of(30, 40, 2), 1);
	assert_int_equal(address_space_doubt(&space, 100), 0);
	assert_int_equal(inode_at(&space, 10, 150), 0);
	fill(&space, range_of(10, 20, 1), 200);
	fill(&space, range_of(30, 40, 3), 200);
	assert_int_equal(inode_at(&space, 10, 150), 1);
	assert_int_equal(inode_at(&space, 30, 99), 2);
	assert_int_equal(inode_at(&space, 30, 150), 0);
	assert_int_equal(inode_at(&space, 30, 200), 3);
}

TEST(a_child_does_not_see_what_its_parent_maps_later)
{
	CLEANUP(address_space_free) struct address_space parent = {};
	CLEANUP(address_space_free) struct address_space child = {};

	map(&parent, range_of(10, 20, 1), 1);
	assert_int_equal(address_space_copy(&child, &parent), 0);
	map(&parent, range_of(10, 20, 2), 5);
	assert_int_equal(inode_at(&child, 10, 9), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_address_has_the_file_and_offset_of_its_time),
		cmocka_unit_test(proc_fills_only_what_the_side_band_did_not_report),
		cmocka_unit_test(within_a_gap_only_what_is_the_same_on_both_sides_is_trusted),
		cmocka_unit_test(a_child_does_not_see_what_its_parent_maps_later),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
