// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "base/cpu_list.h"

TEST(ranges_and_holes_come_back_as_written)
{
	struct cpu_list list;
	char text[64];

	assert_int_equal(cpu_list_parse("8191, 0-3,63-64,2", &list, NULL), 0);
	assert_int_equal(cpu_list_count(&list), 7);
	assert_int_equal(cpu_list_last(&list), 8191);
	assert_string_equal(cpu_list_format(&list, text, sizeof(text)), "0-3,63-64,8191");
}

TEST(a_malformed_list_is_bad_usage)
{
	const char *const bad[] = {
		"", "a", "1-", "-1", "3-1", "1,,2", "1,", "8192", "0x1", "1 2"
	};
	struct cacheblame_error err;
	struct cpu_list list;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		assert_int_equal(cpu_list_parse(bad[i], &list, &err), -EINVAL);
		assert_true(err.bad_usage);
		assert_contains(err.remedy, "0-3,8");
	}
}

TEST(a_list_that_does_not_fit_says_so)
{
	struct cpu_list list;
	char text[20];

	assert_int_equal(cpu_list_parse("0,2,4,6,8,10,12,14,16,18", &list, NULL), 0);
	assert_string_equal(cpu_list_format(&list, text, sizeof(text)), "0,2,4,6,...");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ranges_and_holes_come_back_as_written),
		cmocka_unit_test(a_malformed_list_is_bad_usage),
		cmocka_unit_test(a_list_that_does_not_fit_says_so),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
