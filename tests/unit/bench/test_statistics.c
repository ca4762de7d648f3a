// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include <math.h>

#include "bench/change.h"

#define NR_METRICS 6
#define assert_near(value, expected, slack) assert_true(fabs((value) - (expected)) <= (slack))

static struct run_summary summary_of(const uint64_t *values, size_t count)
{
	struct run_summary summary;

	summarise(values, count, 1, &summary);
	return summary;
}

#define SUMMARY(...) \
	summary_of((uint64_t[]){ __VA_ARGS__ }, ARRAY_SIZE(((uint64_t[]){ __VA_ARGS__ })))

TEST(students_limits_are_those_of_the_printed_tables)
{
	static const struct {
		double risk;
		unsigned int freedom;
		double limit;
	} table[] = {
		{ 0.05, 1, 12.706 },   { 0.05, 2, 4.303 },  { 0.05, 3, 3.182 },
		{ 0.05, 10, 2.228 },   { 0.01, 5, 4.032 },  { 0.01, 30, 2.750 },
		{ 0.001, 1, 636.619 }, { 0.001, 9, 4.781 }, { 0.05, 120, 1.980 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		assert_near(student_limit(table[i].risk, table[i].freedom), table[i].limit, 0.0006);
}

TEST(a_summary_has_interpolated_quartiles_and_counts_outliers)
{
	struct run_summary summary = SUMMARY(40, 10, 30, 1000, 20, 50);

	assert_true(summary.min == 10 && summary.max == 1000 && summary.median == 35);
	assert_true(summary.q1 == 22.5 && summary.q3 == 47.5);
	assert_int_equal(summary.outliers, 1);
}

TEST(one_count_off_a_steady_value_is_no_outlier)
{
	assert_int_equal(SUMMARY(7, 7, 7, 7, 7, 8).outliers, 0);
	assert_int_equal(SUMMARY(7, 7, 7, 7, 7, 9).outliers, 1);
}

/* Pulled in, each is 2 2 3 4 5 6 6 or so: a variance of 18 / (5 * 4), and 4 degrees of freedom. */
TEST(the_margin_is_yuens)
{
	struct run_summary a = SUMMARY(1, 2, 3, 4, 5, 6, 900),
			   b = SUMMARY(0, 12, 13, 14, 15, 16, 17);

	assert_true(a.trimmed_mean == 4 && b.trimmed_mean == 14);
	assert_near(difference_margin(&a, &b, 0.05), 2.306 * sqrt(2 * 0.9), 0.001);
}

TEST(a_single_run_has_no_margin)
{
	struct run_summary one = SUMMARY(5), two = SUMMARY(5, 5);

	assert_true(isnan(difference_margin(&one, &two, 0.05)));
	assert_true(difference_margin(&two, &two, 0.05) == 0);
}

TEST(the_fence_is_three_interquartile_ranges_above_the_third_quartile)
{
	assert_true(outer_fence((double[]){ 5, 1, 100, 2, 3 }, 5) == 5 + 3 * (5 - 2));
}

TEST(a_fit_recovers_the_costs_that_made_the_times)
{
	const double work[] = { 1, 2, 1, 2, 1, 2 }, misses[] = { 1, 1, 2, 2, 3, 3 };
	double times[6];
	struct line_fit fit;

	for (size_t i = 0; i < 6; i++)
		times[i] = 7 + 4 * work[i] + 3 * misses[i];
	fit = fit_lines(times, work, misses, 6);
	assert_near(fit.slope_a, 4, 1e-9);
	assert_near(fit.slope_b, 3, 1e-9);
	assert_near(fit.r2_both, 1, 1e-9);
	/* The two are independent, with variances of 16 / 4 and 9 * 2 / 3. */
	assert_near(fit.r2_a, 0.4, 1e-9);
	assert_near(fit.r2_b, 0.6, 1e-9);
}

TEST(counts_that_move_as_one_get_no_costs)
{
	struct line_fit fit =
		fit_lines((double[]){ 1, 2, 4 }, (double[]){ 1, 2, 3 }, (double[]){ 2, 4, 6 }, 3);

	assert_true(isnan(fit.slope_a) && isnan(fit.slope_b));
	assert_near(fit.r2_both, 27.0 / 28, 1e-9);
}

static double normal(unsigned short *random)
{
	return sqrt(-2 * log(1 - erand48(random))) * cos(2 * M_PI * erand48(random));
}

/* The shapes that runs have: even, skewed, spiked, with two modes, tiny, and nearly constant. */
static double draw(int shape, unsigned short *random)
{
	switch (shape) {
	case 0:
		return 1e6 + 1e4 * normal(random);
	case 1:
		return 1e6 * exp(0.5 * normal(random));
	case 2:
		return 1e6 + 1e3 * normal(random) + (erand48(random) < 0.1 ? 1e7 : 0);
	case 3:
		return 1e6 + 1e4 * normal(random) + (erand48(random) < 0.5 ? 1e5 : 0);
	case 4:
		return floor(-2 * log(1 - erand48(random)));
	default:
		return 2000 + floor(4 * erand48(random));
	}
}

static enum change_verdict compare(int shape, double factor, size_t runs, unsigned short *random)
{
	struct metric before = {}, after = {};
	struct change change;

	for (size_t i = 0; i < runs; i++) {
		metric_add_run(&before, whole_number(draw(shape, random)));
		metric_add_run(&after, whole_number(factor * draw(shape, random)));
	}
	metric_change(&before, &after, NR_METRICS, &change);
	array_free(&before.runs);
	array_free(&after.runs);
	return change.verdict;
}

TEST(equal_commands_differ_in_any_metric_in_under_one_trial_of_twenty)
{
	static const size_t runs[] = { 2, 3, 5, 7, 10, 30 };
	unsigned short random[3] = { 1, 2, 3 };

	for (size_t i = 0; i < ARRAY_SIZE(runs); i++) {
		int alarms = 0;

		for (int trial = 0; trial < 1000; trial++) {
			bool changed = false;

			for (int shape = 0; shape < NR_METRICS; shape++)
				changed |= verdict_changed(compare(shape, 1, runs[i], random));
			alarms += changed;
		}
		print_message("%zu runs: %d of 1000\n", runs[i], alarms);
		assert_in_range(alarms, 0, 50);
	}
}

TEST(a_change_of_five_percent_in_faults_is_always_caught)
{
	unsigned short random[3] = { 4, 5, 6 };

	for (int trial = 0; trial < 1000; trial++) {
		assert_int_equal(compare(NR_METRICS - 1, 1.05, 3 + trial % 8, random),
				 VERDICT_HIGHER);
		assert_int_equal(compare(NR_METRICS - 1, 0.95, 3 + trial % 8, random),
				 VERDICT_LOWER);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(students_limits_are_those_of_the_printed_tables),
		cmocka_unit_test(a_summary_has_interpolated_quartiles_and_counts_outliers),
		cmocka_unit_test(one_count_off_a_steady_value_is_no_outlier),
		cmocka_unit_test(the_margin_is_yuens),
		cmocka_unit_test(a_single_run_has_no_margin),
		cmocka_unit_test(the_fence_is_three_interquartile_ranges_above_the_third_quartile),
		cmocka_unit_test(a_fit_recovers_the_costs_that_made_the_times),
		cmocka_unit_test(counts_that_move_as_one_get_no_costs),
		cmocka_unit_test(equal_commands_differ_in_any_metric_in_under_one_trial_of_twenty),
		cmocka_unit_test(a_change_of_five_percent_in_faults_is_always_caught),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
