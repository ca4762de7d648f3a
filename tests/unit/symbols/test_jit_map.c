// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include <sys/mman.h>

#include "base/clock.h"
#include "symbols/jit_map.h"
#include "symbols/limits.h"

static int append_and_read(struct jit_map *map, int fd, const char *text)
{
	assert_int_equal(write(fd, text, strlen(text)), strlen(text));
	map->lines.byte_limit = MIB;
	return jit_map_read(map, fd);
}

static int read_text(const char *text, off_t size, struct jit_map *map)
{
	CLEANUP(closep) int fd = memfd_create("map", 0);

	assert_int_equal(ftruncate(fd, size), 0);
	return append_and_read(map, fd, text);
}

static struct jit_line last_line_at(struct jit_map *map, uint64_t address)
{
	struct jit_line line = {}, last = {};

	while (jit_map_next(map, address, &line)) {
		if (!last.range || line.range->rank > last.range->rank)
			last = line;
	}
	return last;
}

static const char *name_at(struct jit_map *map, uint64_t address)
{
	return last_line_at(map, address).name;
}

TEST(names_cover_their_ranges_and_nothing_more)
{
	CLEANUP(jit_map_free) struct jit_map map = {};

	assert_int_equal(read_text("1000 10 void A.b(int, int)\r\n0x2000 0x8 second\n", 0, &map),
			 0);
	assert_string_equal(name_at(&map, 0x100f), "void A.b(int, int)");
	assert_null(name_at(&map, 0x1010));
	assert_string_equal(name_at(&map, 0x2000), "second");
}

TEST(a_later_line_ranks_higher_where_code_was_replaced)
{
	CLEANUP(jit_map_free) struct jit_map map = {};

	assert_int_equal(read_text("1010 10 old\n1000 18 new\n", 0, &map), 0);
	assert_string_equal(name_at(&map, 0x1017), "new");
	assert_string_equal(name_at(&map, 0x1018), "old");
}

TEST(a_line_is_dated_between_the_readings_around_it)
{
	CLEANUP(jit_map_free) struct jit_map map = {};
	CLEANUP(closep) int fd = memfd_create("map", 0);
	uint64_t start_ns = now_ns(), between_ns;

	assert_int_equal(append_and_read(&map, fd, "2000 10 old\n"), 0);
	between_ns = now_ns();
	assert_int_equal(append_and_read(&map, fd, "1000 10 new\n3000 10 last\n"), 0);
	assert_in_range(last_line_at(&map, 0x2000).reading->present_ns, start_ns, between_ns);
	assert_in_range(last_line_at(&map, 0x1000).reading->absent_ns, start_ns, between_ns);
	assert_in_range(last_line_at(&map, 0x1000).reading->present_ns, between_ns, now_ns());
	assert_in_range(last_line_at(&map, 0x3000).reading->absent_ns, start_ns, now_ns());
	assert_int_equal(map.lines.index.ranges.len, 3);
	assert_false(map.lags);
}

TEST(a_line_that_stays_unfinished_shows_a_writer_that_lags)
{
	CLEANUP(jit_map_free) struct jit_map map = {};
	CLEANUP(closep) int fd = memfd_create("map", 0);

	assert_int_equal(append_and_read(&map, fd, "1000 10 in t"), 0);
	assert_int_equal(append_and_read(&map, fd, ""), 0);
	assert_true(map.lags);
	assert_int_equal(append_and_read(&map, fd, "wo parts\n"), 0);
	assert_string_equal(name_at(&map, 0x1000), "in two parts");
}

TEST(a_map_that_is_written_anew_keeps_its_earlier_lines)
{
	CLEANUP(jit_map_free) struct jit_map map = {};
	CLEANUP(closep) int fd = memfd_create("map", 0);

	assert_int_equal(append_and_read(&map, fd, "1000 10 old\n"), 0);
	assert_int_equal(lseek(fd, 0, SEEK_SET), 0);
	assert_int_equal(append_and_read(&map, fd, "1008 10 new\n"), 0);
	assert_string_equal(name_at(&map, 0x1000), "old");
	assert_string_equal(name_at(&map, 0x1008), "new");
	assert_true(map.lags);
}

TEST(malformed_and_unfinished_lines_are_skipped)
{
	CLEANUP(jit_map_free) struct jit_map map = {};
	const char *text =
		"\nxyz\n1000\n1000 10\n1000 10 \n-1 10 a\n1000 -1 a\n1000 0 a\n"
		"ffffffffffffffff 2 a\n11111111111111111 1 a\n3000 1 good\n1000 10 unfini";

	assert_int_equal(read_text(text, 0, &map), 0);
	assert_int_equal(map.lines.index.ranges.len, 1);
	assert_string_equal(name_at(&map, 0x3000), "good");
}

TEST(a_huge_map_is_refused_unread)
{
	CLEANUP(jit_map_free) struct jit_map map = {};

	assert_int_equal(read_text("1000 10 a\n", (off_t)1 << 40, &map), -EFBIG);
	assert_null(name_at(&map, 0x1000));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_cover_their_ranges_and_nothing_more),
		cmocka_unit_test(a_later_line_ranks_higher_where_code_was_replaced),
		cmocka_unit_test(a_line_is_dated_between_the_readings_around_it),
		cmocka_unit_test(a_line_that_stays_unfinished_shows_a_writer_that_lags),
		cmocka_unit_test(a_map_that_is_written_anew_keeps_its_earlier_lines),
		cmocka_unit_test(malformed_and_unfinished_lines_are_skipped),
		cmocka_unit_test(a_huge_map_is_refused_unread),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
