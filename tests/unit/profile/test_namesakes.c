// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "profile/namesakes.h"
#include "symbols/demangle.h"
#include "tests/unit/profile/made.h"

#define OLD_RUST_NAME "_ZN5cache4fill17h"

struct definition {
	const char *symbol;
	const char *home;
	uint32_t line;
};

static const struct location *add(struct profile *profile, const char *build_id,
				  struct definition definition)
{
	struct code_name name = {
		.path = "/p", .build_id = build_id, .named = true, .nr_lines = 1
	};
	char text[SYMBOL_NAME_LIMIT];

	name.lines[0] = (struct source_line){ .function = demangle(definition.symbol, text),
					      .system_name = definition.symbol,
					      .home = definition.home,
					      .home_line = definition.line };
	return profile_location(profile, &name, dict_len(&profile->locations));
}

TEST(a_name_grows_by_no_more_than_tells_its_functions_apart)
{
	static const struct {
		struct definition first, second;
		const char *names[2];
	} cases[] = {
		{ { "_Z1fi", "a.cc", 1 }, { "_Z1fc", "b.cc", 2 }, { "f(int)", "f(char)" } },
		{ { "_ZL1fi", "/x/a.cc", 1 },
		  { "_ZL1fi", "/y/b.cc", 1 },
		  { "f [a.cc]", "f [b.cc]" } },
		{ { "f", "/x/s/a.c", 1 },
		  { "f", "/y/s/a.c", 1 },
		  { "f [x/s/a.c]", "f [y/s/a.c]" } },
		{ { "f", "/x/a.cc", 1 },
		  { "_ZL1fi", "/x/a.cc", 5 },
		  { "f [a.cc:1]", "f [a.cc:5]" } },
		{ { OLD_RUST_NAME "0123456789abcdefE", "a.rs", 1 },
		  { OLD_RUST_NAME "fedcba9876543210E", "a.rs", 1 },
		  { "cache::fill [h01234567]", "cache::fill [hfedcba98]" } },
		/* Each of these pairs is one function. */
		{ { "_Z1fi", "a.cc", 1 }, { "_Z1fi.cold", NULL, 0 }, { "f", "f" } },
		{ { "_ZN1AC1Ev", NULL, 0 }, { "_ZN1AC2Ev", NULL, 0 }, { "A::A", "A::A" } },
		{ { "f", "/x/y/.././a.h", 1 }, { "f", "../x/a.h", 1 }, { "f", "f" } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP(profile_freep) struct profile *profile = made_profile();
		const struct location *first = add(profile, "ab", cases[i].first);
		const struct location *second = add(profile, "ab", cases[i].second);

		for (int round = 0; round < 2; round++) {
			assert_int_equal(namesakes_separate(&profile, 1), 0);
			assert_string_equal(first->lines[0].function, cases[i].names[0]);
			assert_string_equal(second->lines[0].function, cases[i].names[1]);
		}
	}
}

TEST(a_function_that_changed_between_builds_keeps_its_name)
{
	CLEANUP(profile_freep) struct profile *old = made_profile();
	CLEANUP(profile_freep) struct profile *new = made_profile();
	const struct location *before =
		add(old, "ab", (struct definition){ "_Z1fi", "/1/a.cc", 1 });
	const struct location *after = add(new, "cd", (struct definition){ "_Z1fc", "/2/b.cc", 7 });

	assert_int_equal(namesakes_separate((struct profile *[]){ old, new }, 2), 0);
	assert_string_equal(before->lines[0].function, "f");
	assert_string_equal(after->lines[0].function, "f");
}

TEST(profiles_agree_on_a_name_though_one_sampled_only_one_overload)
{
	CLEANUP(profile_freep) struct profile *old = made_profile();
	CLEANUP(profile_freep) struct profile *new = made_profile();
	const struct location *before = add(old, "ab", (struct definition){ "_Z1fi", "a.cc", 1 });
	const struct location *after = add(new, "cd", (struct definition){ "_Z1fi", "a.cc", 3 });

	add(new, "cd", (struct definition){ "_Z1fc", "a.cc", 9 });
	assert_int_equal(namesakes_separate(&new, 1), 0);
	assert_int_equal(namesakes_separate((struct profile *[]){ old, new }, 2), 0);
	assert_string_equal(before->lines[0].function, "f(int)");
	assert_string_equal(after->lines[0].function, "f(int)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_name_grows_by_no_more_than_tells_its_functions_apart),
		cmocka_unit_test(a_function_that_changed_between_builds_keeps_its_name),
		cmocka_unit_test(profiles_agree_on_a_name_though_one_sampled_only_one_overload),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
