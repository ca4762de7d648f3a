// SPDX-License-Identifier: BSD-2-Clause
#include "cli/messages.h"

#include <stdarg.h>

#include "base/text.h"
#include "cli/destination.h"

#define MESSAGE_SIZE 1024
#define ERASE_LINE "\r\033[K"

static bool progress_shown;

/* In one write, so that a launched command's output cannot land inside the line. */
static void say_line(const char *lead, const char *raw)
{
	char text[4 * MESSAGE_SIZE];

	clear_progress();
	fprintf(stderr, "%s%s\n", lead, text_escape_to(text, sizeof(text), raw, SPELL_PROSE));
}

void say(const char *format, ...)
{
	char raw[MESSAGE_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(raw, sizeof(raw), format, args);
	va_end(args);
	say_line("cacheblame: ", raw);
}

int say_error(const struct cacheblame_error *err)
{
	struct cacheblame_error copy = *err;
	char *rest;

	say("%s", err->message);
	for (char *line = strtok_r(copy.remedy, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest))
		say_line("  ", line);
	return err->bad_usage ? STATUS_BAD_USAGE : STATUS_FAILED;
}

void say_warnings(const struct warnings *warnings, struct warnings *said)
{
	array_for_each(warning, &warnings->list) {
		/* By code, since each interval words its warning with figures of its own. */
		if (!said || !warnings_have(said, warning->code))
			say("warning: %s", warning->message);
	}
	array_for_each(warning, &warnings->list) {
		/* Without memory, a warning is at worst said again. */
		if (said && !warnings_have(said, warning->code))
			warnings_add(said, warning->code, "%s", warning->message);
	}
}

void say_progress(const char *format, ...)
{
	struct output out = output_on(stderr);
	char raw[MESSAGE_SIZE], text[MESSAGE_SIZE];
	const char *terminal = getenv("TERM");
	va_list args;

	/* A job in the background would write over the shell's prompt. */
	if (!out.width || !terminal || streq(terminal, "dumb") ||
	    tcgetpgrp(STDERR_FILENO) != getpgrp())
		return;
	va_start(args, format);
	vsnprintf(raw, sizeof(raw), format, args);
	va_end(args);
	text_escape_to(text, sizeof(text), raw, SPELL_PROSE);
	/* The cursor goes back, so that a launched command's next line replaces this one. */
	fprintf(stderr, ERASE_LINE "%.*s\r", (int)text_head(text, out.width - 1), text);
	progress_shown = true;
}

void clear_progress(void)
{
	if (progress_shown)
		fputs(ERASE_LINE, stderr);
	progress_shown = false;
}
