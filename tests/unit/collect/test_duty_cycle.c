// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "base/clock.h"
#include "collect/duty_cycle.h"

#define STEP_NS (100 * NS_PER_US)
#define TICK_NS (100 * NS_PER_MS)
#define TOGGLE_NS (200 * NS_PER_US)

static const struct duty_budget budget = { .allowed = 0.02 };

/* Counting costs `storm` for the first `storm_ns` of every `period_ns`, and otherwise `calm`. */
struct load {
	double storm, calm;
	uint64_t storm_ns, period_ns;
	double fixed;
};

struct simulation {
	struct duty_cycle cycle;
	unsigned short random[3];
	uint64_t now_ns;
};

struct outcome {
	double cost;	       /* as a share of the budget */
	double coverage;       /* of all the time */
	double storm_coverage; /* and of the storms */
};

static struct outcome run(struct simulation *run, struct load load, uint64_t seconds)
{
	uint64_t began_ns = run->now_ns, open_ns = 0, stormy_ns = 0;
	double spent_ns = 0, duration_ns;

	while (run->now_ns < began_ns + seconds * NS_PER_S) {
		bool windows = run->cycle.coverage < 1;
		uint64_t window_ns =
			windows ? duty_cycle_window_ns(&run->cycle, TOGGLE_NS) : TICK_NS;
		uint64_t gap_ns = duty_cycle_gap_ns(&run->cycle, window_ns, erand48(run->random));
		struct duty_period period = { .counting_ns = windows ? TOGGLE_NS : 0 };

		for (run->now_ns += gap_ns; period.open_ns < window_ns; run->now_ns += STEP_NS) {
			bool stormy = run->now_ns % load.period_ns < load.storm_ns;

			period.open_ns += STEP_NS;
			period.counting_ns +=
				whole_number((stormy ? load.storm : load.calm) * STEP_NS);
			stormy_ns += stormy ? STEP_NS : 0;
		}
		period.elapsed_ns = gap_ns + period.open_ns;
		period.fixed_ns = whole_number(load.fixed * (double)period.elapsed_ns);
		duty_cycle_review(&run->cycle, budget, &period);
		spent_ns += (double)(period.counting_ns + period.fixed_ns);
		open_ns += period.open_ns;
	}
	duration_ns = (double)(run->now_ns - began_ns);
	return (struct outcome){ spent_ns / duration_ns / budget.allowed,
				 (double)open_ns / duration_ns,
				 (double)stormy_ns / duration_ns * (double)load.period_ns /
					 (double)load.storm_ns };
}

static struct load steady(double demand)
{
	return (struct load){ .storm = demand, .storm_ns = 1, .period_ns = 1 };
}

static struct simulation begin(void)
{
	return (struct simulation){ duty_cycle_begin(budget), { 1, 2, 3 }, 0 };
}

TEST(what_the_budget_pays_for_is_counted_all_the_time_also_in_bursts)
{
	struct simulation simulation = begin();

	assert_true(run(&simulation, steady(0.95 * budget.allowed), 30).coverage == 1);
	assert_true(run(&simulation, (struct load){ 0.06, 0.001, NS_PER_S / 5, NS_PER_S, 0 }, 30)
			    .coverage == 1);
}

TEST(any_storm_costs_most_of_the_budget_and_no_more_and_is_forgotten_afterwards)
{
	static const double demands[] = { 0.025, 0.1, 0.4, 1.5 };

	for (size_t i = 0; i < ARRAY_SIZE(demands); i++) {
		struct simulation simulation = begin();
		struct load load = steady(demands[i]);

		load.fixed = 0.2 * budget.allowed;
		run(&simulation, load, 15);
		assert_in_range(100 * run(&simulation, load, 10).cost, 75, 100);
		assert_false(duty_cycle_falls_short(&simulation.cycle, budget));
		run(&simulation, steady(0.002), 10);
		assert_true(run(&simulation, steady(0.002), 1).coverage == 1);
	}
}

TEST(storms_that_come_and_go_are_seen_as_much_as_the_calm_between)
{
	for (uint64_t period_ns = 10 * NS_PER_MS; period_ns <= NS_PER_S; period_ns *= 10) {
		struct simulation simulation = begin();
		struct outcome outcome = run(
			&simulation, (struct load){ 0.4, 0.002, period_ns / 4, period_ns, 0 }, 300);

		assert_in_range(100 * outcome.storm_coverage / outcome.coverage, 90, 110);
		assert_in_range(100 * outcome.cost, 70, 100);
	}
}

TEST(costs_that_no_gap_lowers_are_told_and_start_no_windows_on_a_quiet_machine)
{
	struct simulation simulation = begin();
	struct load load = steady(0.001);

	load.fixed = 2 * budget.allowed;
	assert_true(run(&simulation, load, 10).coverage == 1);
	assert_true(duty_cycle_falls_short(&simulation.cycle, budget));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_the_budget_pays_for_is_counted_all_the_time_also_in_bursts),
		cmocka_unit_test(
			any_storm_costs_most_of_the_budget_and_no_more_and_is_forgotten_afterwards),
		cmocka_unit_test(storms_that_come_and_go_are_seen_as_much_as_the_calm_between),
		cmocka_unit_test(
			costs_that_no_gap_lowers_are_told_and_start_no_windows_on_a_quiet_machine),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
