// SPDX-License-Identifier: BSD-2-Clause
#include "cli/top_sudo.h"

#include <limits.h>

#include "app/messages.h"
#include "base/array.h"

static bool agrees(void)
{
	char answer[64];

	fputs("Start again through sudo? [Y/n] ", stdout);
	fflush(stdout);
	if (fgets(answer, sizeof(answer), stdin))
		return strchr("yY\n", answer[0]);
	fputc('\n', stdout);
	return false;
}

/* By its full path, since sudo has a PATH of its own. Returns only if that fails. */
static int exec_sudo(void)
{
	CLEANUP(fclosep) FILE *file = fopen("/proc/self/cmdline", "re");
	CLEANUP(array_free) ARRAY(const char *) words = {};
	CLEANUP(freep) char *line = NULL;
	char program[PATH_MAX] = "";
	const char *first[] = { "sudo", "--", program };
	size_t length = 0;
	FILE *copy;

	if (!file || readlink("/proc/self/exe", program, sizeof(program) - 1) < 0 ||
	    !(copy = open_memstream(&line, &length)))
		return -errno;
	for (int byte; (byte = getc(file)) != EOF;)
		putc(byte, copy);
	if (fclose(copy))
		return -ENOMEM;
	for (size_t i = 0, at = strlen(line) + 1; i < ARRAY_SIZE(first) || at < length; i++) {
		const char **word = array_push(&words);

		if (!word)
			return -ENOMEM;
		*word = i < ARRAY_SIZE(first) ? first[i] : line + at;
		at += i < ARRAY_SIZE(first) ? 0 : strlen(*word) + 1;
	}
	if (!array_push(&words))
		return -ENOMEM;
	execvp(first[0], (char *const *)words.at);
	return -errno;
}

bool offer_sudo(const struct cacheblame_error *lack)
{
	if (lack->code != -EPERM || geteuid() == 0)
		return false;
	say_error(lack);
	if (agrees())
		say("cannot run sudo: %s", strerror(-exec_sudo()));
	return true;
}
