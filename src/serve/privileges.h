/* SPDX-License-Identifier: BSD-2-Clause */
#pragma once

#include "base/error.h"

/*
 * Gives up, for good, every capability that a running server can do without. Call it before any
 * thread starts. `kept` receives the names of those that remain.
 */
int privileges_drop(bool takes_profiles, char *kept, size_t size, struct cacheblame_error *err);
