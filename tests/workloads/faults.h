/* SPDX-License-Identifier: BSD-2-Clause */
/* Page faults at will, for workloads whose stacks are known by construction. */
#pragma once

#include <sys/mman.h>

#include "base/util.h"

/* A function that keeps its name and its frame, at any level of optimisation. */
#ifdef __clang__
#define FRAME __attribute__((noinline, used, disable_tail_calls))
#else
#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

#define INLINED static inline __attribute__((always_inline))

#define check(condition)                    \
	do {                                \
		if (!(condition)) {         \
			perror(#condition); \
			exit(1);            \
		}                           \
	} while (0)

/* A page whose next use will fault. */
INLINED void *absent_page(void)
{
	static void *page;

	if (!page)
		page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	check(page != MAP_FAILED && madvise(page, 1, MADV_DONTNEED) == 0);
	return page;
}

INLINED void cause_faults(long count)
{
	while (count-- > 0)
		*(volatile char *)absent_page() = 1;
}
