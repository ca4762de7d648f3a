/* SPDX-License-Identifier: BSD-2-Clause */
/* A known number of page faults: one for each first write to a page, with huge pages off. */
#pragma once

#include <err.h>
#include <sys/mman.h>
#include <unistd.h>

/* Pages are given back this often, so that a long run needs little memory. */
#define FRESH_PAGES 256

struct fresh_pages {
	volatile char *memory;
	long page_size;
	long next;
};

static inline struct fresh_pages fresh_pages_map(void)
{
	long size = sysconf(_SC_PAGESIZE);
	void *memory = mmap(NULL, FRESH_PAGES * size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	madvise(memory, FRESH_PAGES * size, MADV_NOHUGEPAGE);
	return (struct fresh_pages){ memory, size, 0 };
}

static inline void fresh_pages_unmap(struct fresh_pages *pages)
{
	munmap((void *)pages->memory, FRESH_PAGES * pages->page_size);
}

/* Inlined, so that the faults happen in the caller. */
static inline __attribute__((always_inline)) void fresh_pages_touch(struct fresh_pages *pages,
								    long count)
{
	for (long i = 0; i < count; i++) {
		if (pages->next == FRESH_PAGES) {
			madvise((void *)pages->memory, FRESH_PAGES * pages->page_size,
				MADV_DONTNEED);
			pages->next = 0;
		}
		pages->memory[pages->next++ * pages->page_size] = 1;
	}
}
