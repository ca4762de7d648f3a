/* SPDX-License-Identifier: BSD-2-Clause */
/* For the tests that use the library as a program would: through its public header alone. */
#pragma once

#include "tests/unit/unit.h"

#include <cacheblame.h>
#include <dirent.h>

#include "base/util.h"
#include "tests/workloads/fresh_pages.h"

#define assert_ok(call) assert_int_equal((call), 0)

static inline void fault(long count)
{
	struct fresh_pages pages = fresh_pages_map();

	fresh_pages_touch(&pages, count);
	fresh_pages_unmap(&pages);
}

/* The sanitizer's shadow memory, and code that runs for the first time, fault too. */
#define assert_faults(value, expected) assert_in_range((value), (expected), (expected) + 400)

static inline int count_descriptors(void)
{
	DIR *directory = opendir("/proc/self/fd");
	int count = 0;

	while (directory && readdir(directory))
		count++;
	if (directory)
		closedir(directory);
	return count;
}
