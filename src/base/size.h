/* SPDX-License-Identifier: BSD-2-Clause */
/* Sizes in bytes, as people write them. */
#pragma once

#include "base/error.h"

/* "4096", "48K", "32MiB", "2G", in powers of two. One that is too large for `*bytes` fills it. */
int size_parse(const char *text, uint64_t *bytes, struct cacheblame_error *err);
