// SPDX-License-Identifier: BSD-2-Clause
/*
 * jitter FILE PAGES SPREAD
 *
 * Faults on PAGES pages, and up to SPREAD more. FILE holds the state of the generator that decides
 * how many more, so that a series of runs is noisy and yet the same for the same first state.
 */
#include "base/util.h"
#include "fresh_pages.h"

int main(int argc, char **argv)
{
	CLEANUP(fclosep) FILE *file = argc == 4 ? fopen(argv[1], "r+") : NULL;
	struct fresh_pages pages = fresh_pages_map();
	unsigned long long state;

	if (!file || fscanf(file, "%llu", &state) != 1)
		errx(2, "usage: jitter FILE PAGES SPREAD, with a number in FILE");
	state = state * 6364136223846793005ULL + 1442695040888963407ULL;
	rewind(file);
	fprintf(file, "%020llu", state);
	fresh_pages_touch(&pages, strtol(argv[2], NULL, 10) +
					  (long)(state >> 33) % (strtol(argv[3], NULL, 10) + 1));
	return 0;
}
