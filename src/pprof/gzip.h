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

struct gzip_writer;

/* Gives its bytes to gzip_write(), and the same again if it is called twice. */
typedef int gzip_source_fn(const void *context, struct gzip_writer *writer);

/* The same, for bytes that need never be in memory together. */
int gzip_compress_from(gzip_source_fn *source, const void *context, void **packed,
		       size_t *packed_size);
/* Fails with -EFBIG past the size that gzip_expand() takes. */
int gzip_write(struct gzip_writer *writer, const void *bytes, size_t size);

/* A message in `err` does not name the file. */
int gzip_expand(const void *packed, size_t packed_size, void **bytes, size_t *size,
		struct cacheblame_error *err);
