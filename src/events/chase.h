/* SPDX-License-Identifier: BSD-2-Clause */
/* Work whose misses and faults are known: following pointers that no prefetcher can guess. */
#pragma once

#include <sys/mman.h>

#include "base/error.h"

#define CHASE_LINE 64
/* The nops behind the load. Where a sample lands among them tells its skid. */
#define CHASE_NOPS 64
#ifdef __x86_64__
#define CHASE_NOP_BYTES 1
#else
#define CHASE_NOP_BYTES 4
#endif

/* A zeroed one is empty. */
struct chase {
	char *memory;
	size_t bytes;
	void **at;
	const char *load; /* once it has run: the instruction that misses, */
	const char *nops; /* and the first nop */
	const char *end;
};

/* One cycle through every line of `bytes`, which is a power of two. `sharing` is as for mmap(). */
int chase_make(struct chase *chase, size_t bytes, int sharing, struct cacheblame_error *err);
/* Takes its lines out of every cache. */
void chase_evict(const struct chase *chase);
/* Makes the next loads of a MAP_SHARED one fault. */
void chase_unmap(const struct chase *chase);
/* One dependent load for each step, going on from where the last run ended. */
void chase_run(struct chase *chase, size_t steps);
/* Also serves as CLEANUP(chase_free). */
void chase_free(struct chase *chase);

/* Causes one page fault for each of `pages`. */
int touch_fresh_pages(size_t pages, struct cacheblame_error *err);
