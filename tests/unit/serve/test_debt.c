// SPDX-License-Identifier: BSD-2-Clause
/* The budget of profiles, with scrapers and costs that are made up. */
#include "tests/unit/unit.h"

#include "base/clock.h"
#include "serve/profiles/debt.h"

#define LIMIT 0.02

/* Costs in seconds, or in seconds each second. */
struct scraper {
	double every_s, for_s;
	double fixed;
	double counting;
	double full_detail;
};

struct outcome {
	double cost; /* each second */
	int detailed, thinned, refused, warned;
	int shortened;
	double measured_s;
	double costliest; /* of the cycles after the detailed profiles, each second */
};

static void spend(struct spending *now, double seconds, double cost, double counting)
{
	now->at_ns += (uint64_t)(seconds * NS_PER_S);
	now->all_ns += (uint64_t)((cost + counting * seconds) * NS_PER_S);
	now->counting_ns += (uint64_t)(counting * seconds * NS_PER_S);
}

/* A profile counts every switch once more, and samples with what that leaves of its share. */
static struct outcome scrape_for_an_hour(struct scraper scraper)
{
	struct profile_debt debt = { .limit = LIMIT };
	struct outcome outcome = {};
	struct spending now = {};
	uint64_t served_ns = 0;

	while (now.at_ns < 3600 * NS_PER_S) {
		const struct spending before = now;
		struct profile_plan plan;
		double share, rate, for_s;

		spend(&now, scraper.every_s - scraper.for_s, 0, scraper.counting);
		debt_repay(&debt, now);
		if (debt_wait_ns(&debt, served_ns)) {
			outcome.refused++;
			spend(&now, scraper.for_s, 0, scraper.counting);
			continue;
		}
		plan = debt_begin_profile(&debt, now, (uint64_t)(scraper.for_s * NS_PER_S));
		share = plan.share;
		for_s = (double)plan.duration_ns / NS_PER_S;
		rate = scraper.counting + scraper.full_detail;
		if (share < 1)
			rate = MAX(MIN(rate, share * LIMIT), scraper.counting);
		*(share < 1 ? &outcome.thinned : &outcome.detailed) += 1;
		outcome.shortened += for_s < scraper.for_s;
		outcome.measured_s += for_s;
		spend(&now, for_s, scraper.fixed + rate * for_s, scraper.counting);
		outcome.warned += debt_end_profile(&debt, now,
						   (uint64_t)(scraper.counting * for_s * NS_PER_S))
					  .over_budget;
		served_ns = now.at_ns;
		spend(&now, scraper.for_s - for_s, 0, scraper.counting);
		if (share < 1)
			outcome.costliest =
				MAX(outcome.costliest, (double)(now.all_ns - before.all_ns) /
							       (double)(now.at_ns - before.at_ns));
	}
	outcome.cost = (double)now.all_ns / (double)now.at_ns;
	return outcome;
}

TEST(rare_profiles_keep_their_detail_though_each_passes_the_limit)
{
	struct outcome outcome = scrape_for_an_hour((struct scraper){ 300, 10, 0.5, 0.005, 0.1 });

	assert_int_equal(outcome.detailed, 12);
	assert_int_equal(outcome.thinned + outcome.refused + outcome.warned, 0);
}

TEST(frequent_profiles_that_fit_are_left_alone)
{
	struct outcome outcome = scrape_for_an_hour((struct scraper){ 10, 9, 0.03, 0.004, 0.005 });

	assert_int_equal(outcome.thinned + outcome.refused + outcome.warned, 0);
}

TEST(frequent_profiles_that_do_not_fit_are_thinned_and_all_served)
{
	struct outcome outcome = scrape_for_an_hour((struct scraper){ 10, 9, 0.05, 0.004, 0.04 });

	assert_int_equal(outcome.detailed, 2);
	assert_int_equal(outcome.refused + outcome.shortened, 0);
	assert_true(outcome.cost <= LIMIT * 1.01 && outcome.cost > LIMIT * 0.9);
}

/* Of each 0.2 s, counting takes 0.14 and starting 0.02, which leaves 2.9 s of a second counting. */
TEST(where_switches_cost_too_much_profiles_are_shortened_and_all_served)
{
	struct outcome outcome = scrape_for_an_hour((struct scraper){ 10, 9, 0.02, 0.014, 0.02 });

	assert_int_equal(outcome.refused, 0);
	assert_int_equal(outcome.detailed, 2);
	assert_int_equal(outcome.shortened, outcome.thinned);
	assert_true(outcome.costliest <= LIMIT * 1.001 && outcome.cost <= LIMIT * 1.005);
	assert_true(outcome.measured_s > 360 * 2.5);
}

TEST(where_shortening_is_not_enough_clients_wait)
{
	struct outcome outcome = scrape_for_an_hour((struct scraper){ 10, 9, 0.4, 0.005, 0.04 });

	assert_true(outcome.refused > 0 && outcome.warned > 0);
	assert_true(outcome.cost <= LIMIT * 1.03);
}

TEST(counting_that_takes_the_whole_budget_does_not_lock_clients_out)
{
	struct outcome outcome = scrape_for_an_hour((struct scraper){ 10, 9, 0.05, 0.1, 0.04 });

	assert_true(outcome.detailed + outcome.thinned >= 3600 / 70);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rare_profiles_keep_their_detail_though_each_passes_the_limit),
		cmocka_unit_test(frequent_profiles_that_fit_are_left_alone),
		cmocka_unit_test(frequent_profiles_that_do_not_fit_are_thinned_and_all_served),
		cmocka_unit_test(
			where_switches_cost_too_much_profiles_are_shortened_and_all_served),
		cmocka_unit_test(where_shortening_is_not_enough_clients_wait),
		cmocka_unit_test(counting_that_takes_the_whole_budget_does_not_lock_clients_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
