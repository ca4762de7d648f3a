// SPDX-License-Identifier: BSD-2-Clause
/* The commands of the man page, in scdoc's markup. */
#include "describe.h"

#define MARKUP "\\*_"

static void print_paragraph(const char *indent, const char *text)
{
	printf("%s%s", indent, strchr("-.#[|:;", text[0]) ? "\\" : "");
	print_escaped(text, MARKUP);
}

static void print_option(const struct option_spec *option)
{
	struct spellings spellings = spellings_of(option);
	char choices[256];

	for (size_t i = 0; i < spellings.len; i++)
		printf("%s*%s*", i ? ", " : "", spellings.at[i]);
	if (option->argument) {
		fputs(" _", stdout);
		print_escaped(option->argument, MARKUP);
		putchar('_');
	}
	print_paragraph("\n\t", option->help);
	if (option->choices)
		printf(": %s", option_choices(option, choices, sizeof(choices)));
	puts("\n");
}

static void print_command(const struct command *command)
{
	struct command_option option;

	printf("# CACHEBLAME ");
	for (const char *letter = command->name; *letter; letter++)
		putchar(*letter - 'a' + 'A');
	printf("\n\n*cacheblame %s* [_OPTIONS_] ", command->name);
	print_escaped(command->operands ?: "", MARKUP);
	print_paragraph("\n\n", command->description ?: command->summary);
	puts("\n");
	for (size_t i = 0; command_option_at(command, i, &option); i++)
		print_option(option.spec);

	puts("## Examples\n");
	for (const struct example *example = command->examples; example->line; example++) {
		print_paragraph("", example->line);
		print_paragraph("\n\t", example->purpose);
		puts("\n");
	}
}

void describe_for_manual(void)
{
	const struct command *command;

	for (size_t i = 0; (command = command_at(i)); i++) {
		printf("*%s*", command->name);
		print_paragraph("\n\t", command->summary);
		puts("\n");
	}
	for (size_t i = 0; (command = command_at(i)); i++)
		print_command(command);
}
