/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Under sudo, files that the user or a measured program names are opened with the rights of the
 * user who called it. A link that someone has planted then leads nowhere that they could not go.
 */
#pragma once

#include "base/error.h"

/* A zeroed one has changed nothing. */
struct as_caller {
	bool changed;
	gid_t gid;
	gid_t *groups;
	int nr_groups;
};

/* Does nothing without sudo. */
int as_caller_begin(struct as_caller *as, struct cacheblame_error *err);
/* Serves as CLEANUP(as_caller_end). */
void as_caller_end(struct as_caller *as);

/* NULL if it is not known. */
const char *caller_home(void);
/* Opens a regular file, and never a device or a pipe. */
int caller_open(const char *path, FILE **file);
/* Writes a private file, whole or not at all. With no `bytes`, it only checks that it could. */
int caller_write(const char *path, const void *bytes, size_t size, struct cacheblame_error *err);
