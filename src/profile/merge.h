/* SPDX-License-Identifier: BSD-2-Clause */
/* Adding profiles up. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* Fails, with the reason, unless the same figure means the same thing in both profiles. */
int profile_check_events(const struct profile *a, const char *name_a, const struct profile *b,
			 const char *name_b, struct cacheblame_error *err);
/* The same, and both must also hold the same kinds of samples, or their sum would mislead. */
int profile_check_mergeable(const struct profile *a, const char *name_a, const struct profile *b,
			    const char *name_b, struct cacheblame_error *err);

/* An empty profile that `model` can be merged into, or NULL. */
struct profile *profile_new_like(const struct profile *model);
/* Adds what `filter` lets through, as snapshot_merge() does. The two must be mergeable. */
int profile_merge(struct profile *into, const struct profile *from, owner_filter_fn *filter,
		  void *context);
