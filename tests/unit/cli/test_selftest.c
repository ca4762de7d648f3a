// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "cli/doctor/selftest.h"
#include "events/chase.h"

static enum verdict judge(uint64_t bpf, uint64_t plain, bool exact)
{
	return selftest_judge(&(struct selftest_run){
		.least = 400000,
		.most = 8000000,
		.noise = 20000,
		.bpf = bpf,
		.plain = plain,
		.exact = exact,
	});
}

TEST(counts_are_trusted_when_they_agree_and_lie_in_the_range)
{
	assert_int_equal(judge(1030000, 1000000, true), VERDICT_TRUSTED);
	assert_int_equal(judge(1100000, 1000000, true), VERDICT_UNTRUSTED);
	assert_int_equal(judge(1000000, 1100000, true), VERDICT_UNTRUSTED);
	assert_int_equal(judge(3000, 3000, true), VERDICT_UNTRUSTED);
	assert_int_equal(judge(9000000, 9000000, true), VERDICT_UNTRUSTED);
}

TEST(counters_that_took_turns_prove_nothing)
{
	assert_int_equal(judge(1000000, 1000000, false), VERDICT_INCONCLUSIVE);
	assert_int_equal(judge(0, 0, false), VERDICT_INCONCLUSIVE);
}

TEST(a_chase_loads_every_line_before_any_again_and_seldom_a_near_one)
{
	const size_t lines = 65536;
	CLEANUP(chase_free) struct chase chase = {};
	size_t steps = 0, near = 0;

	assert_int_equal(chase_make(&chase, lines * CHASE_LINE, MAP_PRIVATE, NULL), 0);
	do {
		char *from = (char *)chase.at;

		chase_run(&chase, 1);
		near += labs((char *)chase.at - from) < 4096;
	} while (++steps <= lines && (char *)chase.at != chase.memory);
	assert_int_equal(steps, lines);
	/* By chance, 128 of the 65,536 lines are that near. */
	assert_in_range(near, 0, lines / 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(counts_are_trusted_when_they_agree_and_lie_in_the_range),
		cmocka_unit_test(counters_that_took_turns_prove_nothing),
		cmocka_unit_test(a_chase_loads_every_line_before_any_again_and_seldom_a_near_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
