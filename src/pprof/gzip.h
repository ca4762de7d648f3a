/* SPDX-License-Identifier: BSD-2-Clause */
/* gzip in memory, with a bound on how far a file may expand. The caller frees what comes out. */
#pragma once

#include "base/error.h"

static inline bool gzip_detect(const void *bytes, size_t size)
{
	return size >= 2 && memcmp(bytes, "\x1f\x8b", 2) == 0;
}

/* What this writes is always within the bound of gzip_expand(). */
int gzip_compress(const void *bytes, size_t size, void **packed, size_t *packed_size);
/* A message in `err` does not name the file. */
int gzip_expand(const void *packed, size_t packed_size, void **bytes, size_t *size,
		struct cacheblame_error *err);
