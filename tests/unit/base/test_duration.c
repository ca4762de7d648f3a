// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "base/duration.h"

static uint64_t parsed(const char *text, uint64_t bare_unit_ns)
{
	uint64_t ns = 0;

	assert_int_equal(duration_parse(text, bare_unit_ns, &ns, NULL), 0);
	return ns;
}

TEST(a_unit_wins_over_that_of_a_bare_number)
{
	assert_int_equal(parsed("2", NS_PER_S), 2000000000);
	assert_int_equal(parsed("2", NS_PER_MS), 2000000);
	assert_int_equal(parsed("0.3", NS_PER_S), 300000000);
	assert_int_equal(parsed(".5s", NS_PER_MS), 500000000);
	assert_int_equal(parsed("500ms", NS_PER_S), 500000000);
	assert_int_equal(parsed("5m", NS_PER_S), 300000000000);
	assert_int_equal(parsed("1.5 us", NS_PER_S), 1500);
}

TEST(anything_else_is_bad_usage)
{
	const char *const bad[] = { "",
				    ".",
				    "s",
				    "-1",
				    "+1",
				    "1e3",
				    "nan",
				    "0x10",
				    "1.2.3",
				    "1 ",
				    "1m30s",
				    "3651d",
				    "99999999999999999999999" };
	struct cacheblame_error err;
	uint64_t ns;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		assert_int_equal(duration_parse(bad[i], NS_PER_S, &ns, &err), -EINVAL);
		assert_true(err.bad_usage);
	}
}

TEST(a_time_keeps_three_digits_across_each_boundary)
{
	assert_string_equal(duration_text(0), "0");
	assert_string_equal(duration_text(999), "999 ns");
	assert_string_equal(duration_text(9996), "10.0 us");
	assert_string_equal(duration_text(999499), "999 us");
	assert_string_equal(duration_text(999500), "1.00 ms");
	assert_string_equal(duration_text(86400 * NS_PER_S), "86400 s");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_unit_wins_over_that_of_a_bare_number),
		cmocka_unit_test(anything_else_is_bad_usage),
		cmocka_unit_test(a_time_keeps_three_digits_across_each_boundary),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
