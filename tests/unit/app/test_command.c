// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "app/command.h"
#include "app/measure_options.h"
#include "base/clock.h"

static const struct command_options groups[] = {
	{ &target_options, 0 },	  { &event_options, 0 }, { &timing_options, 0 },
	{ &sampling_options, 0 }, { &stack_options, 0 }, {},
};

static const struct command launcher = {
	.name = "launcher",
	.options = groups,
	.settings_size = sizeof(struct measure_settings),
	.max_operands = SIZE_MAX,
	.completion = COMPLETE_COMMAND,
};

static const struct command reader = {
	.name = "reader",
	.operands = "FILE",
	.options = groups,
	.settings_size = sizeof(struct measure_settings),
	.min_operands = 1,
	.max_operands = 1,
};

static struct cacheblame_error err;

static int parse(struct invocation *invocation, const struct command *command, const char *line)
{
	static char copy[256], *argv[32];
	int argc = 0;

	snprintf(copy, sizeof(copy), "%s %s", command->name, line);
	for (char *rest = copy; rest;)
		argv[argc++] = strsep(&rest, " ");
	argv[argc] = NULL;
	return invocation_parse(invocation, command, argc, argv, &err);
}

TEST(repeated_options_add_up_and_the_command_keeps_its_own)
{
	CLEANUP(invocation_free) struct invocation parsed = {};
	const struct measure_settings *settings;
	char text[128];

	assert_int_equal(parse(&parsed, &launcher, "-p1,2 --pid=3 -e {a,b} -e c -G x,y -C0 ls -a"),
			 0);
	settings = parsed.settings;
	assert_string_equal(settings->events, "{a,b},c");
	assert_string_equal(measure_describe(settings, parsed.operands, text, sizeof(text)),
			    "pid 1,2,3 and cgroup x and cgroup y on CPU 0");
	assert_false(settings->whole_machine);
	assert_string_equal(parsed.operands[1], "-a");
}

TEST(perfs_spellings_mean_the_same)
{
	CLEANUP(invocation_free) struct invocation parsed = {};
	struct cacheblame_session_opts opts;

	assert_int_equal(parse(&parsed, &launcher, "-g --call-graph dwarf,8192 --count 10k -D 250"),
			 0);
	opts = measure_session_opts(parsed.settings);
	assert_int_equal(opts.unwind, CACHEBLAME_UNWIND_DWARF);
	assert_int_equal(opts.stack_bytes, 8192);
	assert_int_equal(opts.period, 10000);
	assert_int_equal(((struct measure_settings *)parsed.settings)->delay_ns, 250 * NS_PER_MS);
}

TEST(options_may_follow_a_file)
{
	CLEANUP(invocation_free) struct invocation parsed = {};

	assert_int_equal(parse(&parsed, &reader, "file --max-overhead 0.5%"), 0);
	assert_string_equal(parsed.operands[0], "file");
	assert_true(measure_session_opts(parsed.settings).max_overhead == 0.5);
}

TEST(each_mistake_is_bad_usage_that_names_it)
{
	static const char *const cases[][2] = {
		{ "-a", "reader needs FILE" },
		{ "one two", "did not expect 'two'" },
		{ "--debuginfod=no", "--debuginfod takes no value" },
		{ "--unwind", "--unwind needs a value: METHOD" },
		{ "--m 1", "has no option --m" },
		{ "-c -1", "-c: '-1' is not a whole number" },
		{ "-c 18446744073709551616", "above the limit" },
		{ "--max-tasks 4295M", "above the limit of 4294967295" },
		{ "--max-overhead nan", "not a percentage" },
		{ "--max-overhead 101", "above the limit of 100%" },
		{ "-p 1k", "not a process or thread id" },
		{ "-p 2147483648", "not a process or thread id" },
		{ "--mode count", "not one of on-cpu, off-cpu or both" },
		{ "--call-graph fp,8", "only dwarf" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP(invocation_free) struct invocation parsed = {};

		assert_int_equal(parse(&parsed, &reader, cases[i][0]), -EINVAL);
		assert_true(err.bad_usage);
		assert_contains(err.message, cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(repeated_options_add_up_and_the_command_keeps_its_own),
		cmocka_unit_test(perfs_spellings_mean_the_same),
		cmocka_unit_test(options_may_follow_a_file),
		cmocka_unit_test(each_mistake_is_bad_usage_that_names_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
