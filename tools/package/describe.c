// SPDX-License-Identifier: BSD-2-Clause
/*
 * Copies standard input to standard output, and replaces a line that ends in @MANUAL@, @BASH@ or
 * @ZSH@. So the man page and the completions always have the program's own options.
 */
#include "describe.h"

struct spellings spellings_of(const struct option_spec *option)
{
	struct spellings all = {};

	if (option->letter)
		snprintf(all.at[all.len++], sizeof(all.at[0]), "-%c", option->letter);
	if (option->name)
		snprintf(all.at[all.len++], sizeof(all.at[0]), "--%s", option->name);
	if (option->alias)
		snprintf(all.at[all.len++], sizeof(all.at[0]), "--%s", option->alias);
	return all;
}

void print_escaped(const char *text, const char *special)
{
	for (; *text; text++) {
		if (strchr(special, *text))
			putchar('\\');
		putchar(*text);
	}
}

int main(void)
{
	char line[1024];

	while (fgets(line, sizeof(line), stdin)) {
		if (strstr(line, "@MANUAL@\n"))
			describe_for_manual();
		else if (strstr(line, "@BASH@\n"))
			describe_for_bash();
		else if (strstr(line, "@ZSH@\n"))
			describe_for_zsh();
		else
			fputs(line, stdout);
	}
	return fflush(stdout) || ferror(stdout);
}
