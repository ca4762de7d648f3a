/* SPDX-License-Identifier: BSD-2-Clause */
/* A directory of profiles, cacheblame-TIME.pb.gz, within limits. Other files are left alone. */
#pragma once

#include "base/error.h"

struct directory_limits {
	uint64_t bytes;
	uint64_t age_ns; /* 0 for none */
};

/* Makes the directory if it is missing, and proves that a file can be written there. */
int directory_prepare(const char *path, struct cacheblame_error *err);
/* Removes the oldest until the rest are within the limits at `wall_ns`. */
int directory_trim(const char *path, struct directory_limits limits, uint64_t wall_ns,
		   struct cacheblame_error *err);
/* Makes room for the new profile in that way, and writes it whole or not at all. */
int directory_store(const char *path, struct directory_limits limits, uint64_t wall_ns,
		    const void *bytes, size_t size, struct cacheblame_error *err);
