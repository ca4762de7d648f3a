// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "cli/commands.h"

static bool share_a_name(const struct option_spec *a, const struct option_spec *b)
{
	const char *const names[] = { a->name, a->alias, b->name, b->alias };

	for (int i = 0; i < 4; i++) {
		if (names[i / 2] && names[2 + i % 2] && streq(names[i / 2], names[2 + i % 2]))
			return true;
	}
	return a->letter && a->letter == b->letter;
}

TEST(no_command_has_two_options_of_one_name_or_one_without_help)
{
	const struct command *command;
	struct command_option a, b;

	for (size_t index = 0; (command = command_at(index)); index++) {
		for (size_t i = 0; command_option_at(command, i, &a); i++) {
			assert_non_null(a.spec->help);
			assert_in_range(i, 0, COMMAND_OPTION_LIMIT - 1);
			assert_in_range(a.offset, 0, command->settings_size - 1);
			for (size_t j = 0; j < i && command_option_at(command, j, &b); j++)
				assert_false(share_a_name(a.spec, b.spec));
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_command_has_two_options_of_one_name_or_one_without_help),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
