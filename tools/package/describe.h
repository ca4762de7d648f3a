/* SPDX-License-Identifier: BSD-2-Clause */
/* Each prints the part of a file that comes from the tables of commands and options. */
#pragma once

#include "cli/commands.h"

void describe_for_manual(void);
void describe_for_bash(void);
void describe_for_zsh(void);

/* "-e", "--event" and any alias. */
struct spellings {
	char at[3][64];
	size_t len;
};

struct spellings spellings_of(const struct option_spec *option);
/* Puts a backslash before each character that is in `special`. */
void print_escaped(const char *text, const char *special);
