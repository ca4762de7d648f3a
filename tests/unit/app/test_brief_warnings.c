// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "app/brief_warnings.h"

#define WHOLE "no PMU is visible, so page faults are counted in place of cache misses; try: a host"

TEST(a_known_warning_is_one_short_line_that_keeps_its_subject_and_figures)
{
	CLEANUP(warnings_free) struct warnings whole = {}, brief = {};

	warnings_add(&whole, "no-pmu", "a: b.gz: " WHOLE);
	warnings_add(&whole, "no-pmu", "a: b.gz: " WHOLE " that has one");
	warnings_add(&whole, "samples-lost",
		     "new: no sample stands for 40%% of cycles: it was throttled");
	warnings_add(&whole, "of-a-later-release", WHOLE);
	warnings_abridge(&brief, &whole, (const char *const[]){ "a: b.gz", "new", NULL });
	assert_int_equal(brief.list.len, 3);
	assert_string_equal(brief.list.at[0].message, "a: b.gz: page faults stand in for misses");
	assert_string_equal(brief.list.at[1].message,
			    "new: no sample stands for 40% of cycles (see -v)");
	assert_string_equal(brief.list.at[2].message, WHOLE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_known_warning_is_one_short_line_that_keeps_its_subject_and_figures),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
