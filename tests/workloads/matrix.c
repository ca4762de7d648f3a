// SPDX-License-Identifier: BSD-2-Clause
/*
 * matrix rows|columns SIDE
 *
 * Reads a square matrix of doubles once, in either order. By rows, one load in eight starts a new
 * line of 64 bytes. By columns every load does, and with a side that is a power of two those lines
 * compete for a few cache sets.
 */
#include <err.h>

#include "base/util.h"

int main(int argc, char **argv)
{
	size_t side = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;
	size_t outer = side, inner = 1;
	volatile double *matrix;

	if (!side)
		errx(2, "usage: matrix rows|columns SIDE");
	if (streq(argv[1], "columns")) {
		outer = 1;
		inner = side;
	}
	matrix = calloc(side * side, sizeof(*matrix));
	if (!matrix)
		err(1, "calloc");
	for (size_t i = 0; i < side; i++) {
		for (size_t j = 0; j < side; j++)
			(void)matrix[i * outer + j * inner];
	}
	free((void *)matrix);
	return 0;
}
