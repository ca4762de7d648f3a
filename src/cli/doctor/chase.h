/* SPDX-License-Identifier: BSD-2-Clause */
/* Work whose misses and faults are known: following pointers that no prefetcher can guess. */
#pragma once

#include "base/error.h"

#define CHASE_LINE 64

/* A zeroed one is empty. */
struct chase {
	char *memory;
	size_t bytes;
	void **at;
};

/* One cycle through every line of `bytes`, which is a power of two. Touches all of it. */
int chase_make(struct chase *chase, size_t bytes, struct cacheblame_error *err);
/* One dependent load for each step, going on from where the last run ended. */
void chase_run(struct chase *chase, size_t steps);
/* Also serves as CLEANUP(chase_free). */
void chase_free(struct chase *chase);

/* Causes one page fault for each of `pages`. */
int touch_fresh_pages(size_t pages, struct cacheblame_error *err);
