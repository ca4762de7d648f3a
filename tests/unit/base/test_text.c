// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include <jansson.h>
#include <locale.h>

#include "base/text.h"

#define assert_spelled(raw, spelling, expected) \
	assert_string_equal(text_escape_to((char[128]){ 0 }, 128, raw, spelling), expected)

TEST(invalid_utf8_becomes_hex_and_valid_utf8_stays)
{
	assert_spelled("caf\xc3\xa9 \xf0\x9f\x90\x8c", SPELL_DATA, "caf\xc3\xa9 \xf0\x9f\x90\x8c");
	assert_spelled("\xff\\x41", SPELL_DATA, "\\xff\\\\x41");
	/* Overlong, a surrogate, above U+10FFFF, and cut short as the kernel cuts a name. */
	assert_spelled("\xc0\xaf", SPELL_DATA, "\\xc0\\xaf");
	assert_spelled("\xed\xa0\x80", SPELL_DATA, "\\xed\\xa0\\x80");
	assert_spelled("\xf4\x90\x80\x80", SPELL_DATA, "\\xf4\\x90\\x80\\x80");
	assert_spelled("a\xe2\x82", SPELL_DATA, "a\\xe2\\x82");
}

TEST(nothing_that_steers_a_terminal_is_left)
{
	assert_spelled("\033[2J\n\x7f", SPELL_NAME, "\\x1b[2J\\x0a\\x7f");
	assert_spelled("\xc2\x9b", SPELL_NAME, "\\xc2\\x9b");
	assert_spelled(((char[]){ '\xe2', '\x80', '\xae', 0 }), SPELL_NAME, "\\xe2\\x80\\xae");
	assert_spelled("a\\b\033", SPELL_PROSE, "a\\b\\x1b");
	assert_spelled("\xc3\xa9", SPELL_ASCII, "\\xc3\\xa9");
}

TEST(a_small_buffer_is_never_cut_inside_a_character)
{
	char text[6];

	assert_string_equal(text_escape_to(text, sizeof(text), "ab\xff", SPELL_DATA), "ab");
	assert_string_equal(text_escape_to(text, sizeof(text), "abcd\xc3\xa9", SPELL_DATA), "abcd");
}

TEST(any_bytes_become_valid_utf8_and_come_back_unchanged)
{
	static const char bytes[] = "\\x4f\n\033\x80\x9b\xa0\xbf\xc0\xc2\xe0\xe2\xed\xf0\xf4\xff";
	static const enum spelling spellings[] = { SPELL_DATA, SPELL_NAME, SPELL_ASCII };

	srandom(1);
	for (int round = 0; round < 30000; round++) {
		CLEANUP(freep) char *text = NULL;
		char raw[9] = "";
		json_t *string;

		for (size_t i = 0; i < sizeof(raw) - 1; i++)
			raw[i] = bytes[random() % sizeof(bytes)];
		text = text_escape(raw, spellings[round % ARRAY_SIZE(spellings)]);
		string = json_string(text);
		assert_non_null(string);
		json_decref(string);
		assert_string_equal(text_unescape(text), raw);
	}
}

TEST(wide_characters_take_two_columns_and_are_never_split)
{
	const char *text = "a\xe6\xbc\xa2\xe5\xad\x97z";

	assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
	assert_int_equal(text_width(text), 6);
	assert_int_equal(text_head(text, 4), 4);
	assert_string_equal(text_tail(text, 4), "\xe5\xad\x97z");
	assert_string_equal(text_tail(text, 0), "");
}

static void assert_suggested(const char *typed, const char *expected)
{
	static const char *const words[] = { "stat", "record", "report", "LLC-load-misses" };
	struct suggestion nearest = { .typed = typed };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		suggestion_consider(&nearest, words[i]);
	assert_string_equal(nearest.best, expected);
}

TEST(the_nearest_word_is_suggested_and_a_far_one_is_not)
{
	assert_suggested("stta", "stat");
	assert_suggested("reprot", "report");
	assert_suggested("rec", "record");
	assert_suggested("llc-load-miss", "LLC-load-misses");
	assert_suggested("banana", "");
	assert_suggested("", "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(invalid_utf8_becomes_hex_and_valid_utf8_stays),
		cmocka_unit_test(nothing_that_steers_a_terminal_is_left),
		cmocka_unit_test(a_small_buffer_is_never_cut_inside_a_character),
		cmocka_unit_test(any_bytes_become_valid_utf8_and_come_back_unchanged),
		cmocka_unit_test(wide_characters_take_two_columns_and_are_never_split),
		cmocka_unit_test(the_nearest_word_is_suggested_and_a_far_one_is_not),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
