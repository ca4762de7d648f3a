/* SPDX-License-Identifier: BSD-2-Clause */
#pragma once

#include "base/util.h"

/* The words, quoted for a shell where they need it. Returns `text`, cut with "..." to fit. */
const char *command_line_format(char *const *argv, char *text, size_t size);
