// SPDX-License-Identifier: BSD-2-Clause
/*
 * three_paths ROUNDS UNIT: each round takes 6, 3 and 1 UNITs of page faults in one function, called
 * through path_sixty(), path_thirty() and path_ten(). With a UNIT of 10, a round is 100 faults.
 */
#include <stdlib.h>

#include "fresh_pages.h"

#define NOINLINE __attribute__((noinline))

static struct fresh_pages pages;

static NOINLINE void fault(long count)
{
	fresh_pages_touch(&pages, count);
}

static NOINLINE void path_sixty(long unit)
{
	fault(6 * unit);
}

static NOINLINE void path_thirty(long unit)
{
	fault(3 * unit);
}

static NOINLINE void path_ten(long unit)
{
	fault(unit);
}

int main(int argc, char **argv)
{
	long unit;

	if (argc != 3)
		errx(2, "usage: three_paths ROUNDS UNIT");
	unit = strtol(argv[2], NULL, 10);
	pages = fresh_pages_map();
	for (long rounds = strtol(argv[1], NULL, 10); rounds > 0; rounds--) {
		path_sixty(unit);
		path_thirty(unit);
		path_ten(unit);
	}
	return 0;
}
