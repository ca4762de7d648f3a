// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>

#include "app/launch.h"

static const struct launch_settings as_ourselves = {};

/* What the shell printed by the time that it, and whatever it started, had gone. */
static const char *output_of(const char *line, bool release, int *status)
{
	static char text[256];
	char *const argv[] = { "sh", "-c", (char *)line, NULL };
	struct launch launch;
	int ends[2];
	ssize_t length;

	assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
	assert_int_equal(
		launch_hold(&launch, argv, &as_ourselves, (int[]){ -1, ends[1], -1 }, NULL), 0);
	close(ends[1]);
	assert_false(launch_ended(&launch));
	if (release) {
		assert_int_equal(launch_release(&launch, NULL), 0);
		*status = launch_wait(&launch);
	}
	launch_close(&launch);
	length = read(ends[0], text, sizeof(text) - 1);
	text[MAX(length, 0)] = '\0';
	close(ends[0]);
	return text;
}

TEST(a_command_runs_only_if_it_is_released)
{
	int status = 0;

	assert_string_equal(output_of("echo ran; exit 3", false, &status), "");
	assert_string_equal(output_of("echo ran; exit 3", true, &status), "ran\n");
	assert_int_equal(status, 3);
}

TEST(a_limit_or_signal_that_the_tool_changed_does_not_reach_the_command)
{
	struct rlimit limit;
	int status;

	assert_int_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
	limit.rlim_cur = 100;
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
	signal(SIGUSR1, SIG_DFL);
	launch_remember_origin();
	limit.rlim_cur = 200;
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
	signal(SIGUSR1, SIG_IGN);

	assert_string_equal(output_of("ulimit -n; kill -USR1 $$", true, &status), "100\n");
	assert_int_equal(status, 128 + SIGUSR1);
}

TEST(a_command_line_can_be_pasted_into_a_shell)
{
	char *const argv[] = { "sh", "-c", "echo it's $HOME", "", NULL };
	char text[64];

	assert_string_equal(command_line_format(argv, text, sizeof(text)),
			    "sh -c 'echo it'\\''s $HOME' ''");
	assert_string_equal(command_line_format(argv, text, 10), "sh -c ...");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_command_runs_only_if_it_is_released),
		cmocka_unit_test(
			a_limit_or_signal_that_the_tool_changed_does_not_reach_the_command),
		cmocka_unit_test(a_command_line_can_be_pasted_into_a_shell),
	};

	/* Under sudo, commands would run as another user. */
	unsetenv("SUDO_UID");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
