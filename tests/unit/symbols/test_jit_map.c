// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include <sys/mman.h>

#include "symbols/jit_map.h"
#include "symbols/limits.h"

static int read_text(const char *text, off_t size, struct symbol_table *table)
{
	CLEANUP(closep) int fd = memfd_create("map", 0);

	assert_int_equal(write(fd, text, strlen(text)), strlen(text));
	assert_int_equal(size ? ftruncate(fd, size) : 0, 0);
	table->byte_limit = MIB;
	return jit_map_read(fd, table);
}

TEST(names_cover_their_ranges_and_nothing_more)
{
	CLEANUP(symbol_table_free) struct symbol_table table = {};

	assert_int_equal(read_text("1000 10 void A.b(int, int)\r\n0x2000 0x8 second\n", 0, &table),
			 0);
	assert_string_equal(symbol_table_find(&table, 0x100f), "void A.b(int, int)");
	assert_null(symbol_table_find(&table, 0x1010));
	assert_string_equal(symbol_table_find(&table, 0x2000), "second");
}

TEST(a_later_line_wins_where_code_was_replaced)
{
	CLEANUP(symbol_table_free) struct symbol_table table = {};

	assert_int_equal(read_text("1010 10 old\n1000 18 new\n", 0, &table), 0);
	assert_string_equal(symbol_table_find(&table, 0x1017), "new");
	assert_string_equal(symbol_table_find(&table, 0x1018), "old");
}

TEST(malformed_and_unfinished_lines_are_skipped)
{
	CLEANUP(symbol_table_free) struct symbol_table table = {};
	const char *text =
		"\nxyz\n1000\n1000 10\n1000 10 \n-1 10 a\n1000 -1 a\n1000 0 a\n"
		"ffffffffffffffff 2 a\n11111111111111111 1 a\n3000 1 good\n1000 10 unfini";

	assert_int_equal(read_text(text, 0, &table), 0);
	assert_int_equal(table.index.ranges.len, 1);
	assert_string_equal(symbol_table_find(&table, 0x3000), "good");
}

TEST(a_huge_map_is_refused_unread)
{
	CLEANUP(symbol_table_free) struct symbol_table table = {};

	assert_int_equal(read_text("1000 10 a\n", (off_t)1 << 40, &table), -EFBIG);
	assert_null(symbol_table_find(&table, 0x1000));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_cover_their_ranges_and_nothing_more),
		cmocka_unit_test(a_later_line_wins_where_code_was_replaced),
		cmocka_unit_test(malformed_and_unfinished_lines_are_skipped),
		cmocka_unit_test(a_huge_map_is_refused_unread),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
