// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "base/array.h"
#include "base/dict.h"
#include "base/sized.h"
#include "base/warnings.h"

TEST(a_dict_agrees_with_a_plain_array_under_random_changes)
{
	CLEANUP(dict_free) DICT(int, uint64_t) dict = {};
	uint64_t plain[200] = {}, expected = 0, found = 0;
	unsigned int seed = 1;

	for (int step = 0; step < 5000; step++) {
		int key = rand_r(&seed) % (int)ARRAY_SIZE(plain);
		uint64_t *value = dict_get(&dict, &key);

		assert_int_equal((*value)++, plain[key]++);
		if (rand_r(&seed) % 4 == 0) {
			dict_remove(&dict, value);
			plain[key] = 0;
		}
	}
	for (size_t key = 0; key < ARRAY_SIZE(plain); key++)
		expected += plain[key];
	dict_for_each(value, &dict) {
		assert_int_equal(*value, plain[*dict_key(&dict, value)]);
		found += *value;
		dict_remove(&dict, value);
	}
	assert_int_equal(found, expected);
	assert_int_equal(dict_len(&dict), 0);
}

TEST(a_string_key_is_the_same_with_and_without_its_length)
{
	CLEANUP(dict_free) DICT(char, int) dict = {};

	*dict_get(&dict, "web") = 1;
	*dict_get(&dict, "webcam", 2, sizeof(int)) = 2;
	assert_int_equal(*dict_find(&dict, "webcam", 3), 1);
	assert_int_equal(*dict_find(&dict, "we"), 2);
	assert_null(dict_find(&dict, "w"));
}

TEST(entries_come_in_insertion_order_and_break_leaves_the_loop)
{
	CLEANUP(dict_free) DICT(int, int) dict = {};
	int digits = 0;

	for (int key = 9; key > 0; key--)
		*dict_get(&dict, &key) = key % 2;
	dict_for_each_entry(key, is_odd, &dict) {
		if (!*is_odd)
			continue;
		if (*key == 3)
			break;
		digits = 10 * digits + *key;
	}
	assert_int_equal(digits, 975);
}

TEST(equal_strings_are_interned_as_one_pointer)
{
	CLEANUP(dict_free) struct string_set pool = {};
	char text[] = "web";

	assert_ptr_equal(dict_intern(&pool, "web"), dict_intern(&pool, text));
	assert_ptr_not_equal(dict_intern(&pool, "web"), dict_intern(&pool, "we"));
	assert_string_equal(dict_intern(&pool, ""), "");
}

TEST(an_array_keeps_its_elements_as_it_grows)
{
	CLEANUP(array_free) ARRAY(int) numbers = {};
	int sum = 0;

	for (int i = 1; i <= 100; i++)
		*array_push(&numbers) += i;
	array_for_each(number, &numbers)
		sum += *number;
	assert_int_equal(sum, 5050);
}

TEST(a_warning_is_given_once)
{
	CLEANUP(warnings_free) struct warnings warnings = {};

	assert_int_equal(warnings_add(&warnings, "cpu", "CPU %d", 1), 0);
	assert_int_equal(warnings_add(&warnings, "cpu", "CPU %d", 2), 0);
	assert_int_equal(warnings_add(&warnings, "cpu", "CPU 1"), 0);
	assert_int_equal(warnings.list.len, 2);
}

struct versioned {
	size_t size;
	uint64_t old;
	uint64_t new;
};

TEST(a_shorter_struct_gets_defaults_and_is_not_overrun)
{
	struct versioned theirs = { offsetof(struct versioned, new), 1, 99 }, ours;

	assert_int_equal(sized_import(&ours, sizeof(ours), &theirs, NULL), 0);
	assert_int_equal(ours.old, 1);
	assert_int_equal(ours.new, 0);
	ours.old = ours.new = 5;
	assert_int_equal(sized_export(&theirs, &ours, sizeof(ours), NULL), 0);
	assert_int_equal(theirs.old, 5);
	assert_int_equal(theirs.new, 99);
}

TEST(a_longer_struct_is_refused_only_if_it_uses_what_is_new)
{
	struct versioned theirs = { sizeof(theirs), 1, 0 }, ours;

	assert_int_equal(sized_import(&ours, offsetof(struct versioned, new), &theirs, NULL), 0);
	theirs.new = 1;
	assert_int_equal(sized_import(&ours, offsetof(struct versioned, new), &theirs, NULL),
			 -E2BIG);
	theirs.size = 0;
	assert_int_equal(sized_import(&ours, sizeof(ours), &theirs, NULL), -EINVAL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_dict_agrees_with_a_plain_array_under_random_changes),
		cmocka_unit_test(a_string_key_is_the_same_with_and_without_its_length),
		cmocka_unit_test(entries_come_in_insertion_order_and_break_leaves_the_loop),
		cmocka_unit_test(equal_strings_are_interned_as_one_pointer),
		cmocka_unit_test(an_array_keeps_its_elements_as_it_grows),
		cmocka_unit_test(a_warning_is_given_once),
		cmocka_unit_test(a_shorter_struct_gets_defaults_and_is_not_overrun),
		cmocka_unit_test(a_longer_struct_is_refused_only_if_it_uses_what_is_new),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
