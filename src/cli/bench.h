/* SPDX-License-Identifier: BSD-2-Clause */
/* What `bench` and `history` share. */
#pragma once

#include "base/error.h"

/* Refuses an -o that would replace the database. Either may be NULL. */
int spare_database(const char *database, const char *output, struct cacheblame_error *err);
