/* SPDX-License-Identifier: BSD-2-Clause */
/* Tells a program's own code from the kernel's, the language's and that of installed libraries. */
#pragma once

#include "profile/profile.h"

/* The innermost of the location's lines that is the program's own, or -1. It goes by names alone.
 */
int own_line_of(const struct location *location);
