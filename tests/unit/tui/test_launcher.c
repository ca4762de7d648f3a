// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "tui/launcher/complete.h"
#include "tui/launcher/settings.h"

#define STORED_SETTINGS "tests/unit/tui/launcher-1.json"

static struct form form;
static struct cacheblame_error err;
static char path[] = "/tmp/cacheblame-launcher-XXXXXX";

/* The command line, or the message that refuses it. */
static const char *outcome(void)
{
	static char line[1024];
	CLEANUP(order_free) struct order order = {};

	if (order_make(&order, &form, &err))
		return err.message;
	return command_line_format(order.words.list.at, line, sizeof(line));
}

static const char *outcome_with(enum question_id id, const char *answer)
{
	form_init(&form);
	field_set(&form.answers[ASK_PROGRAM], "p");
	field_set(&form.answers[id], answer);
	return outcome();
}

static int load(const char *text)
{
	FILE *file = fopen(path, "we");

	fputs(text, file);
	fclose(file);
	form_init(&form);
	return settings_load(&form, path, &err);
}

TEST(settings_of_version_1_open)
{
	form_init(&form);
	assert_int_equal(settings_load(&form, STORED_SETTINGS, &err), 0);
	assert_string_equal(outcome(),
			    "record --cwd /srv/web --env LANG=C --env DEBUG --user www-data "
			    "-e l1d,tlb --unwind fp --mode on-cpu -d 10 -c 997 "
			    "-- ./server --name 'Zoë B' --port 8080");
	field_set(&form.answers[ASK_TARGET], "attach");
	assert_contains(outcome(), "record -G web.service -e l1d,tlb");
}

TEST(any_bytes_and_unknown_keys_survive_saving_and_pids_do_not)
{
	const char *odd = "a\\x41 \"\xff\x1b\\";
	CLEANUP(fclosep) FILE *file = NULL;
	char text[1024] = "";

	assert_int_equal(load("\xef\xbb\xbf{\"version\": 1, \"later\": [7]}\r\n"), 0);
	field_set(&form.answers[ASK_ARGUMENTS], odd);
	field_set(&form.answers[ASK_PIDS], "117");
	assert_int_equal(settings_save(&form, path, &err), 0);
	form_init(&form);
	assert_int_equal(settings_load(&form, path, &err), 0);
	assert_string_equal(form.answers[ASK_ARGUMENTS].text, odd);
	assert_string_equal(form.answers[ASK_PIDS].text, "");
	file = fopen(path, "re");
	assert_true(fread(text, 1, sizeof(text) - 1, file) > 0);
	assert_contains(text, "\"later\"");
}

TEST(bad_settings_are_refused_whole_with_the_cause)
{
	static const char *const cases[][2] = {
		{ "{\"version\": 2, \"program\": \"x\"}", "a later cacheblame" },
		{ "{\"program\": \"x\"}", "lacks \"version\"" },
		{ "{\"version\": 1, \"program\": \"x\",\n\n", "line 3" },
		{ "{\"version\": 1, \"program\": \"x\", \"duration\": 10}", "\"duration\" must" },
		{ "{\"version\": 1, \"program\": \"x\", \"mode\": \"all\"}", "cannot be 'all'" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_not_equal(load(cases[i][0]), 0);
		assert_contains(err.message, cases[i][1]);
		assert_string_equal(form.answers[ASK_PROGRAM].text, "");
	}
	assert_int_not_equal(settings_load(&form, "/dev/zero", &err), 0);
	assert_contains(err.message, "not a regular file");
}

TEST(arguments_are_split_as_a_shell_would_and_never_expanded)
{
	assert_string_equal(outcome_with(ASK_ARGUMENTS, " a\\ b  \"c \\\"d\" '' e'f g'h $(x) * "),
			    "record -- p 'a b' 'c \"d' '' 'ef gh' '$(x)' '*'");
	assert_string_equal(outcome_with(ASK_ARGUMENTS, "it's"),
			    "Arguments: a quote is not closed");
}

TEST(more_options_cannot_bring_a_command_or_swallow_the_program)
{
	assert_contains(outcome_with(ASK_OPTIONS, "other"), "only options");
	assert_contains(outcome_with(ASK_OPTIONS, "-- other"), "only options");
	assert_contains(outcome_with(ASK_OPTIONS, "--comm"), "--comm needs a value");
	assert_contains(outcome_with(ASK_OPTIONS, "-c 7 -F 99"), "-c and -F");
}

TEST(a_path_is_completed_as_far_as_the_candidates_agree)
{
	struct field field = {};

	field_set(&field, "tests/un");
	complete_path(&field, COMPLETE_DIRECTORY, "");
	assert_string_equal(field.text, "tests/unit/");
	field_set(&field, "screenshot-t");
	complete_path(&field, COMPLETE_COMMAND, "tools");
	assert_string_equal(field.text, "./screenshot-top");
	field_set(&field, "tools/ru");
	complete_path(&field, COMPLETE_COMMAND, "");
	assert_string_equal(field.text, "tools/run-");
	assert_contains(notice_text(), "run-guest");
	assert_contains(notice_text(), "run-tests");
}

TEST(a_field_is_edited_by_whole_characters_and_never_overflows)
{
	static const int keys[] = { KEY_LEFT, KEY_BACKSPACE, 'x', KEY_HOME, KEY_DC };
	struct field field = {};

	field_set(&field, "é日本");
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		field_key(&field, keys[i]);
	assert_string_equal(field.text, "x本");
	for (int i = 0; i < FIELD_SIZE; i++)
		field_key(&field, 'y');
	assert_int_equal(strlen(field.text), FIELD_SIZE - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(settings_of_version_1_open),
		cmocka_unit_test(any_bytes_and_unknown_keys_survive_saving_and_pids_do_not),
		cmocka_unit_test(bad_settings_are_refused_whole_with_the_cause),
		cmocka_unit_test(arguments_are_split_as_a_shell_would_and_never_expanded),
		cmocka_unit_test(more_options_cannot_bring_a_command_or_swallow_the_program),
		cmocka_unit_test(a_path_is_completed_as_far_as_the_candidates_agree),
		cmocka_unit_test(a_field_is_edited_by_whole_characters_and_never_overflows),
	};
	int failed;

	/* Under sudo, files would be opened as another user. */
	unsetenv("SUDO_UID");
	close(mkstemp(path));
	failed = cmocka_run_group_tests(tests, NULL, NULL);
	unlink(path);
	return failed;
}
