/* SPDX-License-Identifier: BSD-2-Clause */
/* Each command defines its `const struct command` in its own file; stat.c is a model. */
#pragma once

#include "app/command.h"

#define COMMANDS(X) \
	X(top)      \
	X(stat) X(record) X(report) X(trial) X(diff) X(bench) X(history) X(serve) X(list) X(doctor)

#define DECLARE_COMMAND(name) extern const struct command name##_command;
COMMANDS(DECLARE_COMMAND)

/* The commands in the order of --help; NULL past the last. */
const struct command *command_at(size_t index);
int command_find(const char *name, const struct command **command, struct cacheblame_error *err);
