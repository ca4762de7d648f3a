// SPDX-License-Identifier: BSD-2-Clause
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <sys/resource.h>

#include "app/destination.h"
#include "app/measure_options.h"
#include "app/messages.h"
#include "cli/help.h"

/* With a standard stream closed, the next descriptor would take its place and get its text. */
static void fill_standard_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
			exit(STATUS_FAILED);
	}
}

/* Each event takes a descriptor on each CPU. If this fails, the open that runs out says so. */
static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

static int finish_printing(void)
{
	struct destination standard = { .out.file = stdout };
	struct cacheblame_error err;

	return destination_commit(&standard, &err) ? say_error(&err) : STATUS_DONE;
}

static int run(int argc, char **argv)
{
	CLEANUP(invocation_free) struct invocation invocation = {};
	const struct command *command;
	struct cacheblame_error err;

	if (command_find(argv[0], &command, &err) ||
	    invocation_parse(&invocation, command, argc, argv, &err))
		return say_error(&err);
	if (!invocation.wants_help)
		return command->run(invocation.settings, invocation.operands);
	print_command_help(stdout, command);
	return finish_printing();
}

static bool is_word(const char *word, const char *name, const char *letter)
{
	const char *option = after_prefix(word, "--");

	return streq(option ? option : word, name) || streq(word, letter);
}

int main(int argc, char **argv)
{
	fill_standard_streams();
	launch_remember_origin();
	raise_descriptor_limit();
	option_names_use(measure_flags);
	/* A write past ulimit -f then fails with a message, and leaves no half of a file. */
	signal(SIGXFSZ, SIG_IGN);
	/* For the width of characters. Numbers keep the one spelling that scripts can read. */
	setlocale(LC_CTYPE, "");

	if (argc < 2 && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
		return run(1, (char *[]){ "top", NULL });
	if (argc < 2) {
		print_overview(stderr);
		return STATUS_BAD_USAGE;
	}
	if (is_word(argv[1], "version", "-V")) {
		printf("cacheblame %s\n", CACHEBLAME_VERSION);
		return finish_printing();
	}
	if (!is_word(argv[1], "help", "-h"))
		return run(argc - 1, argv + 1);
	if (argc > 2)
		return run(2, (char *[]){ argv[2], "--help", NULL });
	print_overview(stdout);
	return finish_printing();
}
