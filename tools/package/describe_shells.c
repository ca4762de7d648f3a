// SPDX-License-Identifier: BSD-2-Clause
/* The tables of the bash and zsh completions. */
#include "describe.h"

/* Inside double quotes; and there, inside the brackets of zsh's _arguments. */
#define QUOTED "\"$`\\"
#define BRACKETED QUOTED "[]"

static const struct {
	const char *bash;
	const char *zsh;
} offers[] = {
	[COMPLETE_NOTHING] = { "nothing", " " },
	[COMPLETE_FILE] = { "file", "_files" },
	[COMPLETE_DIRECTORY] = { "directory", "_files -/" },
	[COMPLETE_COMMAND] = { "command", "_normal" },
	[COMPLETE_EVENT] = { "event", "_cacheblame_events" },
	[COMPLETE_PID] = { "pid", "_sequence _pids" },
	[COMPLETE_CGROUP] = { "cgroup", "_files -/ -W /sys/fs/cgroup" },
	[COMPLETE_USER] = { "user", "_users" },
};

static void print_choices(const struct option_spec *option)
{
	for (size_t i = 0; option->choices && i < option->nr_choices; i++) {
		if (option->choices[i])
			printf(" %s", option->choices[i]);
	}
}

static void print_bash_option(const struct command *command, const struct option_spec *option)
{
	struct spellings spellings = spellings_of(option);

	for (size_t i = 0; i < spellings.len; i++) {
		printf("\t\t['%s %s']='", command->name, spellings.at[i]);
		if (!option->argument)
			fputs("flag", stdout);
		else
			fputs(option->choices ? "choice" : offers[option->completion].bash, stdout);
		print_choices(option);
		puts("'");
	}
}

void describe_for_bash(void)
{
	const struct command *command;
	struct command_option option;

	for (size_t i = 0; (command = command_at(i)); i++) {
		printf("\t\t['cacheblame %s']='%s'\n", command->name,
		       offers[command->completion].bash);
		printf("\t\t['%s --help']='flag'\n", command->name);
		for (size_t j = 0; command_option_at(command, j, &option); j++)
			print_bash_option(command, option.spec);
	}
}

static void print_zsh_option(const struct option_spec *option)
{
	struct spellings spellings = spellings_of(option);

	for (size_t i = 0; i < spellings.len; i++) {
		const char *joint = spellings.at[i][1] == '-' ? "=" : "+";

		printf("\t\t\"*%s%s[", spellings.at[i], option->argument ? joint : "");
		print_escaped(option->help, BRACKETED);
		putchar(']');
		if (option->argument) {
			putchar(':');
			print_escaped(option->argument, QUOTED ":");
			printf(":%s", option->choices ? "(" : offers[option->completion].zsh);
			print_choices(option);
		}
		puts(option->choices ? ")\"" : "\"");
	}
}

void describe_for_zsh(void)
{
	const struct command *command;
	struct command_option option;

	puts("local -a commands=(");
	for (size_t i = 0; (command = command_at(i)); i++) {
		printf("\t\"%s:", command->name);
		print_escaped(command->summary, QUOTED);
		puts("\"");
	}
	puts(")\ncase $words[2] in");
	for (size_t i = 0; (command = command_at(i)); i++) {
		printf("\t%s) specs=(\n", command->name);
		for (size_t j = 0; command_option_at(command, j, &option); j++)
			print_zsh_option(option.spec);
		if (command->max_operands)
			printf("\t\t\"%s:operand:%s\"\n",
			       command->completion == COMPLETE_COMMAND ? "(-)*:" : "*",
			       offers[command->completion].zsh);
		puts("\t) ;;");
	}
	puts("esac");
}
