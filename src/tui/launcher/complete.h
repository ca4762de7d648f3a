/* SPDX-License-Identifier: BSD-2-Clause */
/* Completion of paths and commands, as a shell does it. */
#pragma once

#include "tui/launcher/form.h"

/*
 * Lengthens the field as far as all candidates agree, and names them if there are several. `kind`
 * is a directory or a command. Relative paths start at `directory`, unless that is empty.
 */
void complete_path(struct field *field, enum completion kind, const char *directory);
