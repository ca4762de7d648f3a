/* SPDX-License-Identifier: BSD-2-Clause */
/* A directory of profiles, cacheblame-TIME.pb.gz, within a size. Other files are left alone. */
#pragma once

#include "base/error.h"

/* Makes the directory if it is missing, and proves that a file can be written there. */
int directory_prepare(const char *path, struct cacheblame_error *err);
/* Removes the oldest until the new profile fits in `limit`, and writes it whole or not at all. */
int directory_store(const char *path, uint64_t limit, uint64_t wall_ns, const void *bytes,
		    size_t size, struct cacheblame_error *err);
