// SPDX-License-Identifier: BSD-2-Clause
/*
 * with_capabilities MASK COMMAND [ARGUMENT...]
 *
 * Runs the command as root with only the capabilities whose bits are in MASK.
 */
#include <err.h>
#include <sys/prctl.h>

#include "base/util.h"

int main(int argc, char **argv)
{
	unsigned long long mask;

	if (argc < 3)
		errx(2, "usage: with_capabilities MASK COMMAND [ARGUMENT...]");
	mask = strtoull(argv[1], NULL, 0);
	/* At exec, root gets what is left of its bounding set. */
	for (int capability = 0; prctl(PR_CAPBSET_READ, capability) >= 0; capability++) {
		if (!(mask >> capability & 1) && prctl(PR_CAPBSET_DROP, capability))
			err(1, "cannot drop capability %d", capability);
	}
	execvp(argv[2], argv + 2);
	err(127, "%s", argv[2]);
}
