// SPDX-License-Identifier: BSD-2-Clause
#include "app/messages.h"

#include <stdarg.h>

#include "app/destination.h"
#include "base/text.h"
#include "output/heading.h"

#define TAIL_BYTES 8192
#define MESSAGE_SIZE 1024
#define WARNINGS_OF_A_KIND 3
#define ERASE_TO_END "\033[K"
/* Saves the cursor, writes `text` at a column, and puts the cursor back. */
#define AT_COLUMN(text) "\0337\033[%zuG" text "\0338"

/* Where the progress line begins, from 1; 0 while there is none. */
static size_t progress_column;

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

/* Warnings run to several lines, and so are broken between words on a terminal. */
static void say_warning(const char *message)
{
	struct output out = output_on(stderr);

	clear_progress();
	print_paragraph(&out, "", "cacheblame: warning: %s", message);
}

static size_t count_kind(const struct warning *from, const struct warning *to, const char *code)
{
	size_t count = 0;

	for (; from < to; from++)
		count += streq(from->code, code);
	return count;
}

void say_warnings(const struct warnings *warnings, struct warnings *said)
{
	array_for_each(warning, &warnings->list) {
		const struct warning *first = warnings->list.at, *end = first + warnings->list.len;
		size_t earlier = count_kind(first, warning, warning->code);
		size_t left = count_kind(warning, end, warning->code);

		/* By code, since each interval words its warning with figures of its own. */
		if (said && warnings_have(said, warning->code))
			continue;
		if (earlier < WARNINGS_OF_A_KIND || earlier + left == WARNINGS_OF_A_KIND + 1)
			say_warning(warning->message);
		else if (earlier == WARNINGS_OF_A_KIND)
			say("warning: and %zu more like that; --format json has them all", left);
	}
	array_for_each(warning, &warnings->list) {
		/* Without memory, a warning is at worst said again. */
		if (said && !warnings_have(said, warning->code))
			warnings_add(said, warning->code, "%s", warning->message);
	}
}

void say_progress_at(bool aside, const char *format, ...)
{
	struct output out = output_on(stderr);
	char raw[MESSAGE_SIZE], text[MESSAGE_SIZE];
	const char *terminal = getenv("TERM");
	pid_t foreground = tcgetpgrp(STDERR_FILENO);
	va_list args;

	/* A job in the background would write over the shell's prompt. */
	if (!out.width || (terminal && streq(terminal, "dumb")) ||
	    (foreground > 0 && foreground != getpgrp()))
		return;
	va_start(args, format);
	vsnprintf(raw, sizeof(raw), format, args);
	va_end(args);
	text_escape_to(text, sizeof(text), raw, SPELL_PROSE);
	text[text_head(text, out.width - 1)] = '\0';
	clear_progress();
	progress_column = aside ? out.width - text_width(text) : 1;
	if (aside)
		fprintf(stderr, AT_COLUMN("%s"), progress_column, text);
	else
		fputs(text, stderr);
}

void clear_progress(void)
{
	if (progress_column == 1)
		fputs("\r" ERASE_TO_END, stderr);
	else if (progress_column)
		fprintf(stderr, AT_COLUMN(ERASE_TO_END), progress_column);
	progress_column = 0;
}

void show_tail(FILE *file)
{
	CLEANUP(freep) char *line = NULL;
	bool cut = !fseek(file, -TAIL_BYTES, SEEK_END);
	size_t size = 0;

	clear_progress();
	if (cut)
		fputs("  | ...", stderr);
	else
		rewind(file);
	for (; getline(&line, &size, file) > 0; cut = false) {
		line[strcspn(line, "\n")] = '\0';
		for (char *tab = line; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		fputs(cut ? "" : "  | ", stderr);
		text_print(stderr, line, SPELL_PROSE);
		fputc('\n', stderr);
	}
}
