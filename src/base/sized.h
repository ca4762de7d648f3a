/* SPDX-License-Identifier: BSD-2-Clause */
/* Public structs open with their size, so that a caller's may be shorter or longer than ours. */
#pragma once

#include "base/error.h"

/* Fills `ours` from the caller's options, which may be NULL. Refuses options that we lack. */
int sized_import(void *ours, size_t our_size, const void *theirs, struct cacheblame_error *err);
/* Fills as much of the caller's struct as both sides know, and zeroes the rest. */
int sized_export(void *theirs, const void *ours, size_t our_size, struct cacheblame_error *err);
