// SPDX-License-Identifier: BSD-2-Clause
#include "base/shell.h"

static void print_quoted(FILE *file, const char *word)
{
	if (*word && !strpbrk(word, " \t\n'\"\\$`|&;<>()[]{}*?!#~")) {
		fputs(word, file);
		return;
	}
	fputc('\'', file);
	for (; *word; word++) {
		if (*word == '\'')
			fputs("'\\''", file);
		else
			fputc(*word, file);
	}
	fputc('\'', file);
}

const char *command_line_format(char *const *argv, char *text, size_t size)
{
	CLEANUP(freep) char *line = NULL;
	size_t length = 0;
	FILE *file = open_memstream(&line, &length);

	for (size_t i = 0; file && argv[i]; i++) {
		fputs(i ? " " : "", file);
		print_quoted(file, argv[i]);
	}
	if (file)
		fclose(file);
	if (snprintf(text, size, "%s", line ? line : argv[0]) >= (int)size && size > 4)
		snprintf(text + size - 4, 4, "...");
	return text;
}
