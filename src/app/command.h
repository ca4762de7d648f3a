/* SPDX-License-Identifier: BSD-2-Clause */
/* A command as data, and the parser of its command line. */
#pragma once

#include "app/options.h"

#define COMMAND_OPTION_LIMIT 64

struct command_options {
	const struct option_group *group;
	size_t offset; /* of the group's struct in the command's settings */
};

/* For a group that fills one member of the command's SETTINGS. */
#define OPTIONS_AT(group, member)                    \
	{                                            \
		&(group), offsetof(SETTINGS, member) \
	}

struct example {
	const char *line; /* the whole command line */
	const char *purpose;
};

struct command {
	const char *name;
	const char *summary;	 /* one line, in lower case */
	const char *operands;	 /* what follows "[OPTIONS]" in the usage line; may be NULL */
	const char *description; /* a paragraph, which --help wraps; may be NULL */
	const struct command_options *options; /* ends with {}; may be NULL */
	const struct example *examples;	       /* ends with {} */
	size_t settings_size;
	const void *defaults; /* the settings before any option; NULL for zeroes */
	size_t min_operands;
	size_t max_operands; /* SIZE_MAX for any number */
	/* With COMPLETE_COMMAND the operands are a command line, and the first ends our options. */
	enum completion completion;
	/* `operands` ends with NULL. Returns the exit status. */
	int (*run)(void *settings, char **operands);
};

/* One of a command's options. */
struct command_option {
	const struct option_spec *spec;
	const struct option_group *group;
	size_t offset; /* of its field in the command's settings */
};

/* Fills `option` with the command's options in turn, and returns false past the last. */
bool command_option_at(const struct command *command, size_t index, struct command_option *option);

/* A parsed command line. Borrows from its argv. A zeroed one is empty. */
struct invocation {
	const struct command *command;
	void *settings;
	char **operands;
	bool wants_help;
};

/* argv[0] is the command's name, and argv[argc] is NULL. May reorder `argv`. Prints nothing. */
int invocation_parse(struct invocation *invocation, const struct command *command, int argc,
		     char **argv, struct cacheblame_error *err);
/* Also serves as CLEANUP(invocation_free). */
void invocation_free(struct invocation *invocation);
