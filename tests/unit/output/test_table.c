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
	const struct event_info event = {};

	assert_shown(cell_figure(&event, (struct figure){ .state = FIGURE_NOT_COUNTED }), "-");
	assert_shown(cell_share(0, 0), "-");
	assert_shown(cell_number(NAN), "-");
	assert_shown(cell_share(1, 1e6), "<0.1%");
	assert_shown(cell_number(0.001), "<0.01");
	assert_shown(cell_share(0, 5), "0.0%");
	assert_shown(cell_share(3, 2), "150.0%");
	assert_shown(cell_count(UINT64_MAX), "18,446,744,073,709,551,615");
}

TEST(marks_never_pile_up_and_a_lower_bound_of_nothing_is_unknown)
{
	struct cell fall = cell_share(3, 10000);

	fall.prefix = "-";
	assert_shown(fall, "-0.03%");
	assert_shown(cell_share(-3, 10000), "-0.03%");
	assert_shown(cell_in_state(cell_number(0.002), FIGURE_LOWER_BOUND), ">=0.002");
	assert_shown(cell_in_state(cell_number(0), FIGURE_ESTIMATE), "~0");
	assert_shown(cell_in_state(cell_number(0), FIGURE_LOWER_BOUND), "-");
	assert_shown(cell_in_state(cell_count(0), FIGURE_LOWER_BOUND), "-");
	assert_shown(cell_number(1234567.8), "1,234,568");
}

TEST(rows_that_a_narrow_terminal_makes_alike_are_told_apart)
{
	static const char *const rows[][2] = {
		{ "std::vector<std::pair<int, int> >::push_back", "libone.so.1.2.3" },
		{ "std::vector<std::pair<int, float> >::push_back", "libone.so.1.2.3" },
		{ "a_function_of_both", "libone.so.1.2.3" },
		{ "a_function_of_both", "libtwo.so.1.2.3" },
		{ "main", "libone.so.1.2.3" },
	};
	CLEANUP(table_free) struct table table = { .is_excerpt = true };

	table_column(&table, "COUNT");
	table_column(&table, "NAME", .fit = FIT_CUT_END);
	table_column(&table, "FILE", .importance = IMPORTANCE_LOW);
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		table_put(&table, cell_count(i));
		table_put(&table, cell_text(rows[i][0]));
		table_put(&table, cell_text(rows[i][1]));
	}
	assert_string_equal(printed(&table, (struct output){ .width = 34 }),
			    "COUNT  NAME\n"
			    "    0  std::vector<std::pair<in...\n"
			    "      NAME: ...int> >::push_back\n"
			    "    1  std::vector<std::pair<in...\n"
			    "      NAME: ...float> >::push_back\n"
			    "    2  a_function_of_both\n"
			    "      FILE: libone.so.1.2.3\n"
			    "    3  a_function_of_both\n"
			    "      FILE: libtwo.so.1.2.3\n"
			    "    4  main\n");
	assert_null(strstr(printed(&table, (struct output){}), "FILE:"));
}

TEST(a_scaled_figure_carries_its_coverage_rounded_down)
{
	const struct event_info event = {};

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

struct item {
	const char *name;
	struct figure reload[2];
};

static const struct item items[] = {
	{ "a", { { FIGURE_ESTIMATE, 1, 0 }, { FIGURE_ESTIMATE, 9, 0 } } },
	{ "b", { { FIGURE_UNKNOWN, 0, 0 }, { FIGURE_ESTIMATE, 8, 0 } } },
	{ "c", { { FIGURE_LOWER_BOUND, 3, 0 }, { FIGURE_ESTIMATE, 7, 0 } } },
};

static struct cell name_cell(const struct cell_source *source)
{
	return cell_text(((const struct item *)source->row)->name);
}

static struct cell reload_cell(const struct cell_source *source)
{
	return cell_figure(NULL, ((const struct item *)source->row)->reload[source->arg]);
}

static struct cell flag_cell(const struct cell_source *source)
{
	return cell_flag(source->row == items);
}

/* People see the second event's reload. */
static struct table reloads(void)
{
	struct table table = {};

	table_column(&table, "NAME", "name", name_cell, .label = true);
	table_column(&table, NULL, "reload", reload_cell, 1, "l1.miss");
	table_column(&table, "REFILL", "reload", reload_cell, 0, "llc", .alias = "cost price",
		     .adds = true);
	table_column(&table, NULL, NULL, flag_cell, .of = "llc", .json = "more.*.first");
	for (size_t i = 0; i < ARRAY_SIZE(items); i++)
		table_add_row(&table, &items[i]);
	return table;
}

TEST(one_descriptor_gives_a_column_in_every_format)
{
	CLEANUP(table_free) struct table table = reloads();

	table.rows.len = 1;
	assert_string_equal(printed(&table, (struct output){}), "NAME  REFILL\na         ~1\n");
	assert_string_equal(printed(&table, (struct output){ .format = FORMAT_CSV }),
			    "name,l1.miss_reload,llc_reload\na,9,1\n");
	table.head = json_pack("{si}", "schema", 1);
	assert_string_equal(
		printed(&table, (struct output){ .format = FORMAT_JSON }),
		"{\"schema\": 1, \"rows\": [{\"name\": \"a\", \"reload\": {\"l1.miss\": 9, \"llc\": 1}, "
		"\"more\": {\"llc\": {\"first\": true}}}]}\n");
}

TEST(the_page_gets_titles_types_and_states)
{
	CLEANUP(table_free) struct table table = reloads();

	printed(&table, (struct output){ .format = FORMAT_HTML });
	assert_matches(page.text,
		       "\"title\": \"REFILL\", \"name\": \"llc_reload\"[^}]*\"type\": \"count\"");
	assert_contains(page.text,
			"[\"b\", null]}, {\"cells\": [\"c\", [3, \">=3\", \"lower-bound\"]]}");
}

TEST(sort_takes_a_title_name_key_or_alias_and_prefers_what_is_shown)
{
	static const char *const words[] = { "refill", "llc_reload", "LLC.reload", "reload",
					     "price" };
	CLEANUP(table_free) struct table table = reloads();
	const struct column *column;
	struct cacheblame_error err;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		assert_int_equal(table_find(&table, words[i], &column, NULL), 0);
		assert_string_equal(column->name, "llc_reload");
	}
	assert_int_equal(table_find(&table, "", &column, NULL), -EINVAL);
	assert_int_equal(table_find(&table, "cost price", &column, &err), -EINVAL);
	assert_string_equal(err.remedy, "its columns: name, refill");
}

TEST(the_rest_is_one_row_whose_sum_is_as_sure_as_its_parts)
{
	CLEANUP(table_free) struct table table = reloads();

	table.limit = 1;
	assert_int_equal(table_sort_by(&table, "refill", NULL), 0);
	assert_string_equal(printed(&table, (struct output){}),
			    "NAME      REFILL\nc            >=3\n(2 more)     >=1\n");
}

TEST(groups_that_do_not_fit_go_whole_to_panels_that_repeat_the_keys)
{
	static const char *const titles[] = { "AAA", "BBB", "CCC", "DDD" };
	CLEANUP(table_free) struct table table = {};

	table_column(&table, "K", .importance = IMPORTANCE_KEY);
	for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
		table_column(&table, titles[i], .group = (i + 1) / 2);
	for (size_t i = 0; i < table.columns.len; i++)
		table_put(&table, cell_count(i));
	assert_string_equal(printed(&table, (struct output){ .width = 21 }),
			    "K  AAA  BBB  CCC  DDD\n0    1    2    3    4\n");
	assert_string_equal(printed(&table, (struct output){ .width = 12 }),
			    "K  AAA\n0    1\n\nK  BBB  CCC\n0    2    3\n\nK  DDD\n0    4\n");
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
		cmocka_unit_test(marks_never_pile_up_and_a_lower_bound_of_nothing_is_unknown),
		cmocka_unit_test(rows_that_a_narrow_terminal_makes_alike_are_told_apart),
		cmocka_unit_test(a_scaled_figure_carries_its_coverage_rounded_down),
		cmocka_unit_test(sorting_puts_big_figures_and_small_ids_first_and_the_absent_last),
		cmocka_unit_test(a_table_aligns_text_left_and_figures_right),
		cmocka_unit_test(a_narrow_table_cuts_texts_then_drops_columns_and_says_so),
		cmocka_unit_test(csv_has_plain_numbers_and_empty_fields_for_the_absent),
		cmocka_unit_test(a_name_in_csv_is_never_a_formula_or_a_second_field),
		cmocka_unit_test(one_descriptor_gives_a_column_in_every_format),
		cmocka_unit_test(the_page_gets_titles_types_and_states),
		cmocka_unit_test(sort_takes_a_title_name_key_or_alias_and_prefers_what_is_shown),
		cmocka_unit_test(the_rest_is_one_row_whose_sum_is_as_sure_as_its_parts),
		cmocka_unit_test(groups_that_do_not_fit_go_whole_to_panels_that_repeat_the_keys),
		cmocka_unit_test(a_paragraph_wraps_between_words_under_its_lead),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
