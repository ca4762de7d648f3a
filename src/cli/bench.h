/* SPDX-License-Identifier: BSD-2-Clause */
/* What `bench` and `history` share. */
#pragma once

#include "app/destination.h"
#include "base/warnings.h"

/* Refuses an -o that would replace the database. Either may be NULL. */
int spare_database(const char *database, const char *output, struct cacheblame_error *err);
/* A table that is kept in a file must not be parted from its warnings. */
int commit_with_warnings(struct destination *destination, const struct warnings *warnings,
			 struct cacheblame_error *err);
