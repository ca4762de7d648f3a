// SPDX-License-Identifier: BSD-2-Clause
#include "cli/commands.h"

#include "base/text.h"

#define COMMAND_ADDRESS(name) &name##_command,

static const struct command *const commands[] = { COMMANDS(COMMAND_ADDRESS) };

const struct command *command_at(size_t index)
{
	return index < ARRAY_SIZE(commands) ? commands[index] : NULL;
}

int command_find(const char *name, const struct command **command, struct cacheblame_error *err)
{
	struct suggestion nearest = { .typed = name };
	int result;

	for (size_t i = 0; (*command = command_at(i)); i++) {
		if (streq((*command)->name, name))
			return 0;
		suggestion_consider(&nearest, (*command)->name);
	}
	result = fail_usage(err, "there is no command '%s'", name);
	if (*nearest.best)
		return with_remedy(err, result, "did you mean '%s'?", nearest.best);
	return with_remedy(err, result, "try: cacheblame --help");
}
