// SPDX-License-Identifier: BSD-2-Clause
#include "cli/help.h"

#include "app/destination.h"
#include "output/heading.h"

#define HELP_COLUMN 28
#define WIDEST_HELP 100

static const struct example first_steps[] = {
	{ "cacheblame doctor", "see what works on this machine" },
	{ "sudo cacheblame stat -d 5", "who misses the cache, over five seconds" },
	{ "sudo cacheblame record -- ./server", "where a program misses it, and because of whom" },
	{ "cacheblame report --view functions", "read that recording" },
	{},
};

static struct output help_output(FILE *file)
{
	struct output out = output_on(file);

	out.width = out.width ? MIN(out.width, WIDEST_HELP) : 80;
	return out;
}

static void print_heading(const struct output *out, const char *title)
{
	fputc('\n', out->file);
	print_title(out, "%s:", title);
}

/* A term that is too long for its column gets a line of its own. */
static void print_entry(const struct output *out, int column, const char *term, const char *text)
{
	char lead[HELP_COLUMN + 1];

	if ((int)strlen(term) + 4 > column) {
		fprintf(out->file, "  %s\n", term);
		term = "";
	}
	snprintf(lead, sizeof(lead), "  %-*s", column - 2, term);
	print_paragraph(out, lead, "%s", text);
}

static void print_examples(const struct output *out, const struct example *examples)
{
	print_heading(out, "Examples");
	for (const struct example *example = examples; example && example->line; example++) {
		fprintf(out->file, "  %s\n", example->line);
		print_paragraph(out, "      ", "%s", example->purpose);
	}
}

void print_overview(FILE *file)
{
	struct output out = help_output(file);
	const struct command *command;

	fputs("Usage: cacheblame COMMAND [OPTIONS]\n\n"
	      "Says who misses the CPU cache, where in the code, and because of whom.\n",
	      file);
	print_heading(&out, "Commands");
	for (size_t i = 0; (command = command_at(i)); i++)
		print_entry(&out, 12, command->name, command->summary);
	print_heading(&out, "Options");
	print_entry(&out, 18, "-h, --help", "show this; after a command, show its options");
	print_entry(&out, 18, "-V, --version", "show the version");
	print_examples(&out, first_steps);
}

static void print_option(const struct output *out, const struct option_spec *option)
{
	char letter[] = { '-', option->letter, option->name ? ',' : '\0', ' ', '\0' };
	char term[128], choices[256] = "", alias[64] = "", text[1024];

	snprintf(term, sizeof(term), "%s%s%s%s%s", option->letter ? letter : "    ",
		 option->name ? "--" : "", option->name ? option->name : "",
		 option->argument ? " " : "", option->argument ? option->argument : "");
	if (option->choices)
		option_choices(option, choices, sizeof(choices));
	if (option->alias)
		snprintf(alias, sizeof(alias), " (also --%s)", option->alias);
	snprintf(text, sizeof(text), "%s%s%s%s", option->help, *choices ? ": " : "", choices,
		 alias);
	print_entry(out, HELP_COLUMN, term, text);
}

void print_command_help(FILE *file, const struct command *command)
{
	struct output out = help_output(file);
	struct command_option option;
	const char *section = "";

	fprintf(file, "Usage: cacheblame %s [OPTIONS]%s%s\n\n", command->name,
		command->operands ? " " : "", command->operands ? command->operands : "");
	print_paragraph(&out, "", "%s",
			command->description ? command->description : command->summary);
	for (size_t i = 0; command_option_at(command, i, &option); i++) {
		if (!streq(section, option.group->title))
			print_heading(&out, option.group->title);
		section = option.group->title;
		print_option(&out, option.spec);
	}
	print_examples(&out, command->examples);
}
