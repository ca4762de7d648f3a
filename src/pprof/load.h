/* SPDX-License-Identifier: BSD-2-Clause */
/* The profile that a command line names: one file or the sum of several, filtered. */
#pragma once

#include "profile/filter.h"

#define DEFAULT_PROFILE "cacheblame.pb.gz"

/*
 * "-" is standard input, and `filter` may be NULL. At most two files are in memory beside the
 * result. A sum has no pressure, since its parts share no time axis.
 */
int profiles_load(const char *const *paths, size_t nr_paths, const struct profile_filter *filter,
		  struct profile **profile, struct cacheblame_error *err);

/* Sets `*part`, or leaves it NULL after the last one. `*path` must outlast the loading. */
typedef int next_profile_fn(void *context, struct profile **part, const char **path,
			    struct cacheblame_error *err);

/* The same for what `next` gives. If that is nothing, `*profile` stays as it is. */
int profiles_load_from(next_profile_fn *next, void *context, const struct profile_filter *filter,
		       struct profile **profile, struct cacheblame_error *err);
/* One file as it is. */
int profile_read(const char *path, struct profile **profile, struct cacheblame_error *err);
