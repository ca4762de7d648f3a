/* SPDX-License-Identifier: BSD-2-Clause */
#pragma once

#include "base/error.h"

struct privilege_needs {
	bool profiles;
	const char *const *files; /* that will be read again; any may be NULL */
	size_t nr_files;
};

/*
 * Gives up, for good, every capability that a running server can do without. Call it before any
 * thread starts. `kept` receives the names of those that remain.
 */
int privileges_drop(const struct privilege_needs *needs, char *kept, size_t size,
		    struct cacheblame_error *err);
/* One of the files that the process has no right to read now, or NULL. */
const char *privileges_first_denied(const struct privilege_needs *needs);
