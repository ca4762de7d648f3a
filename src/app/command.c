// SPDX-License-Identifier: BSD-2-Clause
#include "app/command.h"

#include <getopt.h>

#include "base/text.h"

/* What getopt_long() returns for a long option is its index plus this. */
#define LONG_OPTIONS 256

bool command_option_at(const struct command *command, size_t index, struct command_option *option)
{
	for (const struct command_options *use = command->options; use && use->group; use++) {
		if (index < use->group->nr_options) {
			option->spec = &use->group->options[index];
			option->group = use->group;
			option->offset = use->offset + option->spec->offset;
			return true;
		}
		index -= use->group->nr_options;
	}
	return false;
}

/* A command's options, in the form that getopt_long() takes. */
struct grammar {
	struct option names[2 * COMMAND_OPTION_LIMIT + 2];
	char letters[2 * COMMAND_OPTION_LIMIT + 4];
};

static void build_grammar(struct grammar *grammar, const struct command *command)
{
	char *letter =
		stpcpy(grammar->letters, command->completion == COMPLETE_COMMAND ? "+:h" : ":h");
	struct option *name = grammar->names;
	struct command_option option;

	*name++ = (struct option){ "help", no_argument, NULL, 'h' };
	for (int i = 0; i < COMMAND_OPTION_LIMIT && command_option_at(command, i, &option); i++) {
		const struct option_spec *spec = option.spec;
		int argument = spec->argument ? required_argument : no_argument;

		if (spec->name)
			*name++ = (struct option){ spec->name, argument, NULL, LONG_OPTIONS + i };
		if (spec->alias)
			*name++ = (struct option){ spec->alias, argument, NULL, LONG_OPTIONS + i };
		if (spec->letter)
			*letter++ = spec->letter;
		if (spec->letter && spec->argument)
			*letter++ = ':';
	}
}

static bool find_option(const struct command *command, int code, struct command_option *option)
{
	for (int i = 0; code && command_option_at(command, i, option); i++) {
		if (code == LONG_OPTIONS + i || code == option->spec->letter)
			return true;
	}
	return false;
}

/* As the user wrote it: by its letter or by its name. */
static const char *option_name(const struct option_spec *spec, int code, char text[64])
{
	if (code < LONG_OPTIONS)
		snprintf(text, 64, "-%c", code);
	else
		snprintf(text, 64, "--%s", spec->name);
	return text;
}

static int point_to_help(const struct command *command, int result, struct cacheblame_error *err)
{
	return with_remedy(err, result, "try: cacheblame %s --help", command->name);
}

/* `code` is getopt's optopt: 0 for an unknown name, else the option that was misused. */
static int refuse_option(const struct command *command, const struct grammar *grammar, int code,
			 const char *word, struct cacheblame_error *err)
{
	char name[64];
	struct suggestion nearest = { .typed = name + 2 };
	struct command_option option;
	int result;

	if (find_option(command, code, &option)) {
		option_name(option.spec, code, name);
		if (option.spec->argument)
			result = fail_usage(err, "%s needs a value: %s", name,
					    option.spec->argument);
		else
			result = fail_usage(err, "%s takes no value", name);
		return point_to_help(command, result, err);
	}
	if (code && code != 'h')
		return point_to_help(
			command, fail_usage(err, "%s has no option -%c", command->name, code), err);

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(word, "="), word);
	for (const struct option *known = grammar->names; known->name; known++)
		suggestion_consider(&nearest, known->name);
	result = fail_usage(err, "%s has no option %s", command->name, word);
	if (*nearest.best)
		return with_remedy(err, result, "did you mean --%s?", nearest.best);
	return point_to_help(command, result, err);
}

static int apply(struct invocation *invocation, const struct command_option *option, int code,
		 struct cacheblame_error *err)
{
	struct cacheblame_error cause = {};
	char name[64];
	int result = option_set(option->spec, (char *)invocation->settings + option->offset, optarg,
				&cause);

	if (result) {
		error_set(err, result, cause.bad_usage, "%s: %s",
			  option_name(option->spec, code, name), cause.message);
		error_set_remedy(err, "%s", cause.remedy);
	}
	return result;
}

static int check_operands(const struct command *command, char **operands, size_t count,
			  struct cacheblame_error *err)
{
	int result = 0;

	if (count > command->max_operands)
		result = fail_usage(err, "%s did not expect '%s'", command->name,
				    operands[command->max_operands]);
	else if (count < command->min_operands)
		result = fail_usage(err, "%s needs %s", command->name, command->operands);
	return result ? point_to_help(command, result, err) : 0;
}

int invocation_parse(struct invocation *invocation, const struct command *command, int argc,
		     char **argv, struct cacheblame_error *err)
{
	struct grammar grammar = {};
	int code;

	*invocation = (struct invocation){ .command = command };
	invocation->settings = must(calloc(1, MAX(command->settings_size, 1)));
	if (command->defaults)
		memcpy(invocation->settings, command->defaults, command->settings_size);
	build_grammar(&grammar, command);

	optind = 0;
	while ((code = getopt_long(argc, argv, grammar.letters, grammar.names, NULL)) != -1) {
		struct command_option option;
		int result;

		if (code == 'h') {
			invocation->wants_help = true;
			return 0;
		}
		if (find_option(command, code, &option))
			result = apply(invocation, &option, code, err);
		else
			result = refuse_option(command, &grammar, optopt, argv[optind - 1], err);
		if (result)
			return result;
	}
	invocation->operands = argv + optind;
	return check_operands(command, argv + optind, argc - optind, err);
}

void invocation_free(struct invocation *invocation)
{
	struct command_option option;

	if (!invocation->settings)
		return;
	for (size_t i = 0; command_option_at(invocation->command, i, &option); i++)
		option_clear(option.spec, (char *)invocation->settings + option.offset);
	free(take(invocation->settings));
}
