/* SPDX-License-Identifier: BSD-2-Clause */
/* --help, written from the tables of commands and options. */
#pragma once

#include "cli/commands.h"

void print_overview(FILE *file);
void print_command_help(FILE *file, const struct command *command);
