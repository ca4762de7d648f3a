// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "output/cell.h"

static struct figure sum_of(enum figure_state a, enum figure_state b)
{
	struct figure sum = {};

	figure_add(&sum, figure_make(a, 1));
	figure_add(&sum, figure_make(b, 2));
	return sum;
}

static void assert_figure(struct figure figure, enum figure_state expected, uint64_t value)
{
	assert_int_equal(figure.state, expected);
	assert_int_equal(figure.value, value);
}

TEST(a_sum_is_as_sure_as_its_least_sure_part)
{
	assert_figure(sum_of(FIGURE_EXACT, FIGURE_EXACT), FIGURE_EXACT, 3);
	assert_figure(sum_of(FIGURE_EXACT, FIGURE_SCALED), FIGURE_SCALED, 3);
	assert_figure(sum_of(FIGURE_ESTIMATE, FIGURE_LOWER_BOUND), FIGURE_LOWER_BOUND, 3);
	assert_figure(sum_of(FIGURE_ESTIMATE, FIGURE_UPPER_BOUND), FIGURE_UPPER_BOUND, 3);
	assert_figure(sum_of(FIGURE_ESTIMATE, FIGURE_NONE), FIGURE_ESTIMATE, 1);
	assert_figure(sum_of(FIGURE_ESTIMATE, FIGURE_UNKNOWN), FIGURE_LOWER_BOUND, 1);
	assert_figure(sum_of(FIGURE_NOT_COUNTED, FIGURE_EXACT), FIGURE_LOWER_BOUND, 2);
	assert_figure(sum_of(FIGURE_UNKNOWN, FIGURE_NOT_COUNTED), FIGURE_UNKNOWN, 0);
	assert_figure(sum_of(FIGURE_LOWER_BOUND, FIGURE_UPPER_BOUND), FIGURE_UNBOUNDED, 0);
	assert_figure(sum_of(FIGURE_UNKNOWN, FIGURE_UPPER_BOUND), FIGURE_UNBOUNDED, 0);
}

TEST(neither_order_nor_grouping_changes_a_sum_of_figures_or_of_cells)
{
	for (int i = 0; i < FIGURE_STATES * FIGURE_STATES * FIGURE_STATES; i++) {
		const struct figure parts[] = {
			figure_make(i % FIGURE_STATES, 1),
			figure_make(i / FIGURE_STATES % FIGURE_STATES, 2),
			figure_make(i / FIGURE_STATES / FIGURE_STATES, 4),
		};
		struct figure forwards = {}, backwards = {};
		struct cell cell = {};

		for (int part = 0; part < 3; part++) {
			figure_add(&forwards, parts[part]);
			figure_add(&backwards, parts[2 - part]);
			cell_add(&cell, cell_figure(NULL, parts[part]));
		}
		assert_figure(backwards, forwards.state, forwards.value);
		assert_figure(figure_make(cell.state, cell.integer), forwards.state,
			      forwards.value);
		assert_int_equal(cell.type != CELL_ABSENT, figure_known(forwards));
	}
}

TEST(a_bound_turns_round_in_a_divisor_and_in_what_is_taken_away)
{
	const struct figure ten = figure_make(FIGURE_EXACT, 10);

	assert_int_equal(state_of_ratio(FIGURE_EXACT, FIGURE_EXACT), FIGURE_EXACT);
	assert_int_equal(state_of_ratio(FIGURE_SAMPLED, FIGURE_SAMPLED), FIGURE_ESTIMATE);
	assert_int_equal(state_of_ratio(FIGURE_LOWER_BOUND, FIGURE_EXACT), FIGURE_LOWER_BOUND);
	assert_int_equal(state_of_ratio(FIGURE_EXACT, FIGURE_LOWER_BOUND), FIGURE_UPPER_BOUND);
	assert_false(state_known(state_of_ratio(FIGURE_EXACT, FIGURE_NOT_COUNTED)));
	assert_figure(figure_rest(ten, figure_make(FIGURE_LOWER_BOUND, 4)), FIGURE_UPPER_BOUND, 6);
	assert_figure(figure_rest(ten, figure_make(FIGURE_UNKNOWN, 4)), FIGURE_UNKNOWN, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sum_is_as_sure_as_its_least_sure_part),
		cmocka_unit_test(neither_order_nor_grouping_changes_a_sum_of_figures_or_of_cells),
		cmocka_unit_test(a_bound_turns_round_in_a_divisor_and_in_what_is_taken_away),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
