// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include <math.h>

#include "output/heading.h"
#include "output/table/table.h"
#include "page.h"

#define assert_shown(cell, expected) \
	assert_string_equal(cell_format(cell, (char[CELL_TEXT_SIZE]){ 0 }), expected)

static struct page page;

static const char *printed(struct table *table, struct output form)
{
	assert_int_equal(table_write(table, page_open(&page, form)), 0);
	return page_close(&page);
}

TEST(neither_the_absent_nor_the_small_is_shown_as_zero)
{
	const struct event event = {};

	assert_shown(cell_figure(&event, (struct figure){ .state = FIGURE_NOT_COUNTED }), "-");
	assert_shown(cell_share(0, 0), "-");
	assert_shown(cell_number(NAN), "-");
	assert_shown(cell_share(1, 1e6), "<0.1%");
	assert_shown(cell_number(0.001), "<0.01");
	assert_shown(cell_share(0, 5), "0.0%");
	assert_shown(cell_share(3, 2), "150.0%");
	assert_shown(cell_count(UINT64_MAX), "18,446,744,073,709,551,615");
}

TEST(a_scaled_figure_carries_its_coverage_rounded_down)
{
	const struct event event = {};

	assert_shown(cell_figure(&event, (struct figure){ FIGURE_SCALED, 1000, 0.999 }),
		     "~1,000 (99%)");
	assert_shown(cell_figure(&event, (struct figure){ FIGURE_SCALED, 7, 0.001 }), "~7 (<1%)");
}

TEST(sorting_puts_big_figures_and_small_ids_first_and_the_absent_last)
{
	assert_true(cell_compare(cell_count(2), cell_count(1)) < 0);
	assert_true(cell_compare(cell_id(1), cell_id(2)) < 0);
	assert_true(cell_compare(cell_count(0), cell_absent()) < 0);
}

static struct table sample(void)
{
	struct table table = {};

	table_column(&table, "NAME", "name", .fit = FIT_CUT_END);
	table_column(&table, "COUNT", "count");
	table_column(&table, NULL, "share");
	table_column(&table, "TIME", "time_ns", .importance = IMPORTANCE_LOW);
	table_column(&table, "PATH", NULL, .fit = FIT_CUT_START);
	table_put(&table, cell_text("a_rather_long_function"));
	table_put(&table, cell_count(1234567));
	table_put(&table, cell_share(1, 4));
	table_put(&table, cell_time(1500));
	table_put(&table, cell_text("/system.slice/web.service"));
	table_putf(&table, "b%c", '\033');
	table_put(&table, cell_absent());
	for (int i = 0; i < 3; i++)
		table_put(&table, cell_blank());
	return table;
}

TEST(a_table_aligns_text_left_and_figures_right)
{
	CLEANUP(table_free) struct table table = sample();

	assert_string_equal(
		printed(&table, (struct output){}),
		"NAME                        COUNT     TIME  PATH\n"
		"a_rather_long_function  1,234,567  1.50 us  /system.slice/web.service\n"
		"b\\x1b                           -\n");
}

TEST(a_narrow_table_cuts_texts_then_drops_columns_and_says_so)
{
	CLEANUP(table_free) struct table table = sample();

	assert_contains(printed(&table, (struct output){ .width = 56 }),
			"\na_rather_long_...  1,234,567  1.50 us  ...ce/web.service\n");
	assert_contains(printed(&table, (struct output){ .width = 45 }),
			"\na_rather_long...  1,234,567  ...e/web.service\n");
	assert_contains(page.text, "(no room for TIME; ");
}

TEST(csv_has_plain_numbers_and_empty_fields_for_the_absent)
{
	CLEANUP(table_free) struct table table = sample();

	assert_string_equal(printed(&table, (struct output){ .format = FORMAT_CSV }),
			    "name,count,share,time_ns\n"
			    "a_rather_long_function,1234567,0.25,1500\n"
			    "b\\x1b,,,\n");
}

TEST(a_name_in_csv_is_never_a_formula_or_a_second_field)
{
	static const char *const names[] = { "=1", " +1", "-1", "@a", "\t=1", "a,\"b\"", "a;=1" };
	CLEANUP(table_free) struct table table = {};

	table_column(&table, NULL, "name");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		table_put(&table, cell_text(names[i]));
	assert_string_equal(
		printed(&table, (struct output){ .format = FORMAT_CSV, .continued = true }),
		"'=1\n\"' +1\"\n'-1\n'@a\n\\x09=1\n\"a,\"\"b\"\"\"\n\"a;=1\"\n");
}

TEST(a_paragraph_wraps_between_words_under_its_lead)
{
	print_paragraph(page_open(&page, (struct output){ .width = 12 }), "> ", "%s",
			"one two 33 a-very-long-word end");
	assert_string_equal(page_close(&page), "> one two 33\n  a-very-long-word\n  end\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(neither_the_absent_nor_the_small_is_shown_as_zero),
		cmocka_unit_test(a_scaled_figure_carries_its_coverage_rounded_down),
		cmocka_unit_test(sorting_puts_big_figures_and_small_ids_first_and_the_absent_last),
		cmocka_unit_test(a_table_aligns_text_left_and_figures_right),
		cmocka_unit_test(a_narrow_table_cuts_texts_then_drops_columns_and_says_so),
		cmocka_unit_test(csv_has_plain_numbers_and_empty_fields_for_the_absent),
		cmocka_unit_test(a_name_in_csv_is_never_a_formula_or_a_second_field),
		cmocka_unit_test(a_paragraph_wraps_between_words_under_its_lead),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
