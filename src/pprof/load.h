/* SPDX-License-Identifier: BSD-2-Clause */
/* The profile that a command line names: one file or the sum of several, filtered. */
#pragma once

#include "profile/filter.h"

#define DEFAULT_PROFILE "cacheblame.pb.gz"

/*
 * "-" is standard input, and `filter` may be NULL. Only one file is in memory beside the result.
 * A sum has no pressure, since its parts share no time axis.
 */
int profiles_load(const char *const *paths, size_t nr_paths, const struct profile_filter *filter,
		  struct profile **profile, struct cacheblame_error *err);
