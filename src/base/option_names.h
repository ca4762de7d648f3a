/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The library's messages name an option by its field in backquotes: "raise `max_tasks`". A program
 * whose users know the options by other names has those put in, in every error and warning.
 */
#pragma once

#include "base/util.h"

struct option_name {
	const char *field; /* with its backquotes */
	const char *name;
};

/* `names` ends with a zeroed one. Call it before any thread starts. */
void option_names_use(const struct option_name *names);
/* Rewrites `text`, which is cut to `size` bytes if it grows. */
void option_names_apply(char *text, size_t size);
