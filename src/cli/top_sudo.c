// SPDX-License-Identifier: BSD-2-Clause
#include "cli/top_sudo.h"

#include <limits.h>

#include "app/messages.h"
#include "output/must.h"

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
	CLEANUP(dict_free) struct string_set copies = {};
	CLEANUP(freep) char *word = NULL;
	char program[PATH_MAX] = "";
	size_t size = 0;

	if (!file || readlink("/proc/self/exe", program, sizeof(program) - 1) < 0)
		return -errno;
	must_append(&words, "sudo");
	must_append(&words, "--");
	for (bool first = true; getdelim(&word, &size, '\0', file) > 0; first = false)
		must_append(&words, must(dict_intern(&copies, first ? program : word)));
	must_append(&words, NULL);
	execvp("sudo", (char *const *)words.at);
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
