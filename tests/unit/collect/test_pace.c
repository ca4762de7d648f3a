// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "base/clock.h"
#include "collect/budget.h"
#include "collect/pace.h"

#define RATE 4000
#define STEP_NS (100 * NS_PER_MS)

static const struct event_info misses = { .source = SOURCE_HARDWARE, .role = ROLE_MISS };

/* Returns the samples per second at the end. */
static double run_for(struct pace *pace, int steps, double events_per_s, double slowdown)
{
	while (steps--) {
		pace_update(pace,
			    &(struct pace_report){ STEP_NS, .samples = events_per_s / 10 /
								       (double)pace->period },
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
		struct pace fresh = pace_begin(&misses, RATE, NO_CAP, 0);
		struct pace long_period = pace_begin(&misses, RATE, NO_CAP, 1e10);

		assert_in_range(run_for(&fresh, 50, (double)events_per_s, 1), RATE / 4,
				RATE * 5 / 4);
		assert_in_range(run_for(&long_period, 50, (double)events_per_s, 1), RATE / 4,
				RATE * 5 / 4);
	}
}

TEST(a_run_of_any_length_never_rests_on_a_few_heavy_samples)
{
	struct pace pace = pace_begin(&misses, RATE, NO_CAP, 0);
	const uint64_t first = pace.period, events_per_ms = first * RATE / 1000 * 20;

	for (uint64_t ms = 1; ms < 5000; ms++) {
		pace_update(&pace,
			    &(struct pace_report){ NS_PER_MS, .samples = (double)events_per_ms /
									 (double)pace.period },
			    1);
		assert_true(pace.period == first || ms * events_per_ms / pace.period > RATE / 4);
	}
	assert_in_range(pace.period, first * 16, first * 21);
}

TEST(a_short_lull_does_not_shorten_the_period)
{
	struct pace pace = pace_begin(&misses, RATE, NO_CAP, 0);
	uint64_t settled;

	run_for(&pace, 10, 1e9, 1);
	settled = pace.period;
	for (int burst = 0; burst < 20; burst++) {
		run_for(&pace, 8, 0, 1);
		assert_int_equal(pace.period, settled);
		run_for(&pace, 2, 1e9, 1);
	}
}

/* A steady load under the kernel's throttling. Returns the share that no sample stood for. */
static double lost_under(struct pace *pace, struct sample_cap cap, double events_per_s, int ticks)
{
	double per_tick = events_per_s / cap.ticks_per_s, counted = 0, lost = 0;

	for (int tick = 0; tick < ticks; tick++) {
		struct pace_report report = { (uint64_t)(NS_PER_S / cap.ticks_per_s), .cap = cap };
		uint64_t period = pace->period;

		counted += per_tick;
		report.samples = (double)MIN((uint64_t)counted / period, cap.per_tick);
		counted -= report.samples * (double)period;
		if (report.samples == (double)cap.per_tick) {
			report.gap_events = (uint64_t)counted;
			report.gap_period = period;
			lost += counted;
			counted = 0;
		}
		pace_update(pace, &report, 1);
		if (pace->period != period) {
			lost += counted;
			counted = 0;
		}
	}
	return lost / (per_tick * ticks);
}

TEST(a_steady_load_loses_under_two_percent_at_any_cap_and_tick_also_when_the_cap_falls)
{
	static const int tick_rates[] = { 100, 250, 300, 1000 };

	for (size_t i = 0; i < ARRAY_SIZE(tick_rates); i++) {
		for (uint64_t rate = 1000; rate < 100000; rate = rate * 3 / 2) {
			uint64_t tick_ns = NS_PER_S / tick_rates[i];
			struct sample_cap cap = sample_cap_of(rate, tick_ns);
			struct sample_cap usual = sample_cap_of(100000, tick_ns);
			struct pace from_start = pace_begin(&misses, RATE, cap, 0);
			struct pace falling = pace_begin(&misses, RATE, usual, 0);

			assert_true(lost_under(&from_start, cap, 4e7, 2 * tick_rates[i]) < 0.02);
			lost_under(&falling, usual, 4e7, tick_rates[i]);
			assert_true(lost_under(&falling, cap, 4e7, 2 * tick_rates[i]) < 0.02);
		}
	}
}

TEST(at_one_sample_a_tick_the_period_stays_near_64_ticks)
{
	struct sample_cap cap = sample_cap_of(1000, NS_PER_MS);

	for (uint64_t per_tick = 1000; per_tick < 1000000; per_tick = per_tick * 11 / 10) {
		struct pace pace = pace_begin(&misses, RATE, cap, 0);

		assert_true(lost_under(&pace, cap, 1000.0 * (double)per_tick, 10000) < 0.02);
		assert_in_range(pace.period, 50 * per_tick, 80 * per_tick);
	}
}

TEST(a_cpu_without_ticks_does_not_drive_the_period_up_for_ever)
{
	const double events_per_s = 4e7, per_tick = events_per_s / 1000;
	struct sample_cap cap = sample_cap_of(100000, NS_PER_MS);
	struct pace pace = pace_begin(&misses, RATE, cap, events_per_s);

	for (int throttle = 0; throttle < 200; throttle++) {
		double seconds = (double)(cap.per_tick * pace.period) / events_per_s;

		pace_update(&pace,
			    &(struct pace_report){ (uint64_t)(seconds * NS_PER_S),
						   (double)cap.per_tick, .cap = cap,
						   .gap_events = (uint64_t)per_tick,
						   .gap_period = pace.period },
			    1);
	}
	assert_in_range(events_per_s / (double)pace.period, 500, 1000);
}

TEST(a_sampler_that_is_counted_itself_stays_at_a_hundredth_of_its_period)
{
	struct pace pace = pace_begin(&misses, RATE, NO_CAP, 0);

	for (int step = 0; step < 50; step++) {
		pace_update(&pace, &(struct pace_report){ STEP_NS, .handler_events = 500 }, 1);
		assert_in_range(pace.period, 50000, 50100);
	}
}

TEST(periods_follow_the_drivers_rule_and_stay_uneven)
{
	const struct period_rule ibs = { .least = 144, .step = 16 }, pdist = { 128, 1 };

	assert_int_equal(period_allowed((struct period_rule){}, 100, false), 100);
	assert_int_equal(period_allowed(pdist, 101, false), 128);
	assert_int_equal(period_allowed(pdist, 101, true), 131);
	assert_int_equal(period_allowed(ibs, 7, false), 144);
	assert_int_equal(period_allowed(ibs, 1009, false), 1024);
	assert_int_equal(period_allowed(ibs, 1009, true), 16 * 67);
}

TEST(a_slowdown_divides_the_rate)
{
	struct pace pace = pace_begin(&misses, RATE, NO_CAP, 0);

	assert_in_range(run_for(&pace, 50, 1e9, 10), RATE / 40, RATE / 8);
}

TEST(a_few_busy_cpus_each_get_the_full_rate_and_more_share_that_of_the_machine)
{
	const double events_per_s = 1e8;

	for (int cpus = 1; cpus <= 256; cpus *= 2) {
		struct pace pace = pace_begin(&misses, RATE, NO_CAP, events_per_s);
		int due = RATE * MIN(cpus, CPUS_AT_FULL_RATE);

		for (int step = 0; step < 50; step++) {
			double each = events_per_s / 10 / (double)pace.period;

			pace_update(&pace,
				    &(struct pace_report){ .elapsed_ns = STEP_NS,
							   .samples = each,
							   .stacks = each * cpus,
							   .stack_rate = RATE * CPUS_AT_FULL_RATE },
				    1);
		}
		assert_in_range(cpus * events_per_s / (double)pace.period, due * 99 / 100,
				due * 5 / 4);
	}
}

TEST(a_profile_that_keeps_its_detail_is_worth_5000_samples_at_any_age_and_on_any_number_of_cpus)
{
	for (int cpus = 1; cpus <= 64; cpus *= 8) {
		struct pace_report report = { .samples = 10, .all_samples = 10 * cpus };
		double samples = 0, squared_weights = 0;

		for (int step = 1; step <= 600; step++) {
			double taken = cpus * rate_for_detail(&report, step * STEP_NS) / 10;

			samples += taken;
			squared_weights += 1 / taken;
			if (step >= 20)
				assert_in_range(step * step / squared_weights, 4700, 5000);
		}
		assert_in_range(samples, 5000, 18000);
	}
}

TEST(sampling_slows_until_it_fits_the_budget_and_recovers_later)
{
	struct cost spent = { .counting_ns = 400 };
	double slowdown = 1;

	for (int review = 0; review < 10; review++) {
		spent.sampling_ns = (uint64_t)(30000 / slowdown);
		assert_int_equal(budget_review(&spent, 1000, 1, &slowdown), BUDGET_KEPT_BY_SLOWING);
	}
	assert_in_range(spent.sampling_ns, 300, 600);

	spent.sampling_ns = 0;
	for (int review = 0; review < 20; review++)
		budget_review(&spent, 1000, 1, &slowdown);
	assert_int_equal(budget_review(&spent, 1000, 1, &slowdown), BUDGET_KEPT);
}

TEST(what_slowing_cannot_mend_is_told_apart)
{
	double slowdown = GREATEST_SLOWDOWN;

	assert_int_equal(budget_review(&(struct cost){ .counting_ns = 1001 }, 1000, 1, &slowdown),
			 BUDGET_PASSED_BY_COUNTING);
	assert_int_equal(budget_review(&(struct cost){ .loader_ns = 1001 }, 1000, 1, &slowdown),
			 BUDGET_PASSED);
	/* A share of the budget is only what it aims at. */
	for (uint64_t counting_ns = 0; counting_ns <= 600; counting_ns += 600) {
		const struct cost spent = { .counting_ns = counting_ns, .loader_ns = 300 };

		slowdown = 1;
		for (int i = 0; i < 100; i++)
			assert_int_equal(budget_review(&spent, 1000, 0.25, &slowdown),
					 BUDGET_KEPT_BY_SLOWING);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(primes_are_found_and_round_periods_known),
		cmocka_unit_test(the_period_settles_near_the_rate_from_either_side),
		cmocka_unit_test(a_run_of_any_length_never_rests_on_a_few_heavy_samples),
		cmocka_unit_test(a_short_lull_does_not_shorten_the_period),
		cmocka_unit_test(
			a_steady_load_loses_under_two_percent_at_any_cap_and_tick_also_when_the_cap_falls),
		cmocka_unit_test(
			a_sampler_that_is_counted_itself_stays_at_a_hundredth_of_its_period),
		cmocka_unit_test(at_one_sample_a_tick_the_period_stays_near_64_ticks),
		cmocka_unit_test(a_cpu_without_ticks_does_not_drive_the_period_up_for_ever),
		cmocka_unit_test(periods_follow_the_drivers_rule_and_stay_uneven),
		cmocka_unit_test(a_slowdown_divides_the_rate),
		cmocka_unit_test(
			a_few_busy_cpus_each_get_the_full_rate_and_more_share_that_of_the_machine),
		cmocka_unit_test(
			a_profile_that_keeps_its_detail_is_worth_5000_samples_at_any_age_and_on_any_number_of_cpus),
		cmocka_unit_test(sampling_slows_until_it_fits_the_budget_and_recovers_later),
		cmocka_unit_test(what_slowing_cannot_mend_is_told_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
