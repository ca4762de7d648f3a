// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "app/pipe.h"

/* In the sanitized build, a leak changes the child's status and adds to what it writes. */
TEST(standard_error_on_a_pipe_is_written_and_leaks_nothing_at_exit)
{
	char text[64] = "";
	int ends[2], status;
	pid_t child;

	assert_int_equal(pipe(ends), 0);
	fflush(NULL);
	child = fork();
	if (!child) {
		const FILE *plain = stderr;

		dup2(ends[1], STDERR_FILENO);
		pipe_replace_stderr();
		fputs("said", stderr);
		exit(stderr == plain);
	}
	close(ends[1]);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
	assert_int_equal(read(ends[0], text, sizeof(text) - 1), strlen("said"));
	assert_string_equal(text, "said");
	close(ends[0]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(standard_error_on_a_pipe_is_written_and_leaks_nothing_at_exit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
