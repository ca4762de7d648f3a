// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "base/clock.h"
#include "collect/budget.h"
#include "collect/pace.h"

#define RATE 4000
#define STEP_NS (100 * NS_PER_MS)

static const struct event misses = { .source = SOURCE_HARDWARE, .role = ROLE_MISS };

/* Returns the samples per second at the end. */
static double run_for(struct pace *pace, int steps, double events_per_s, double slowdown)
{
	while (steps--) {
		pace_update(pace, events_per_s / 10 / (double)pace->period, STEP_NS, false,
			    slowdown);
		assert_int_equal(prime_at_least(pace->period), pace->period);
	}
	return events_per_s / (double)pace->period;
}

TEST(primes_are_found_and_round_periods_known)
{
	assert_int_equal(prime_at_least(1), 2);
	assert_int_equal(prime_at_least(24), 29);
	assert_int_equal(prime_at_least(120), 127);
	assert_int_equal(prime_at_least(1000000), 1000003);
	assert_true(period_is_round(100) && period_is_round(4096) && period_is_round(25));
	assert_false(period_is_round(1) || period_is_round(101));
}

TEST(the_period_settles_near_the_rate_from_either_side)
{
	for (uint64_t events_per_s = 1000000; events_per_s < 10000000000; events_per_s *= 3) {
		struct pace fresh = pace_begin(&misses, RATE, 0);
		struct pace long_period = pace_begin(&misses, RATE, 1e10);

		assert_in_range(run_for(&fresh, 50, (double)events_per_s, 1), RATE / 4,
				RATE * 5 / 4);
		assert_in_range(run_for(&long_period, 50, (double)events_per_s, 1), RATE / 4,
				RATE * 5 / 4);
	}
}

TEST(a_run_of_any_length_never_rests_on_a_few_heavy_samples)
{
	struct pace pace = pace_begin(&misses, RATE, 0);
	const uint64_t first = pace.period, events_per_ms = first * RATE / 1000 * 20;

	for (uint64_t ms = 1; ms < 5000; ms++) {
		pace_update(&pace, (double)events_per_ms / (double)pace.period, NS_PER_MS, false,
			    1);
		assert_true(pace.period == first || ms * events_per_ms / pace.period > RATE / 4);
	}
	assert_in_range(pace.period, first * 16, first * 21);
}

TEST(a_short_lull_does_not_shorten_the_period)
{
	struct pace pace = pace_begin(&misses, RATE, 0);
	uint64_t settled;

	run_for(&pace, 10, 1e9, 1);
	settled = pace.period;
	for (int burst = 0; burst < 20; burst++) {
		run_for(&pace, 8, 0, 1);
		assert_int_equal(pace.period, settled);
		run_for(&pace, 2, 1e9, 1);
	}
}

TEST(a_slowdown_divides_the_rate)
{
	struct pace pace = pace_begin(&misses, RATE, 0);

	assert_in_range(run_for(&pace, 50, 1e9, 10), RATE / 40, RATE / 8);
}

TEST(sampling_slows_until_it_fits_the_budget_and_recovers_later)
{
	struct cost spent = { .counting_ns = 400 };
	double slowdown = 1;

	for (int review = 0; review < 10; review++) {
		spent.sampling_ns = (uint64_t)(30000 / slowdown);
		assert_int_equal(budget_review(&spent, 1000, &slowdown), BUDGET_KEPT_BY_SLOWING);
	}
	assert_in_range(spent.sampling_ns, 300, 600);

	spent.sampling_ns = 0;
	for (int review = 0; review < 20; review++)
		budget_review(&spent, 1000, &slowdown);
	assert_int_equal(budget_review(&spent, 1000, &slowdown), BUDGET_KEPT);
}

TEST(what_slowing_cannot_mend_is_told_apart)
{
	double slowdown = GREATEST_SLOWDOWN;

	assert_int_equal(budget_review(&(struct cost){ .counting_ns = 1001 }, 1000, &slowdown),
			 BUDGET_PASSED_BY_COUNTING);
	assert_int_equal(budget_review(&(struct cost){ .loader_ns = 1001 }, 1000, &slowdown),
			 BUDGET_PASSED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(primes_are_found_and_round_periods_known),
		cmocka_unit_test(the_period_settles_near_the_rate_from_either_side),
		cmocka_unit_test(a_run_of_any_length_never_rests_on_a_few_heavy_samples),
		cmocka_unit_test(a_short_lull_does_not_shorten_the_period),
		cmocka_unit_test(a_slowdown_divides_the_rate),
		cmocka_unit_test(sampling_slows_until_it_fits_the_budget_and_recovers_later),
		cmocka_unit_test(what_slowing_cannot_mend_is_told_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
