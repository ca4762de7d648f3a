// SPDX-License-Identifier: BSD-2-Clause
#include "collect/steal.h"

#include "base/sysfile.h"

/* The columns of the line "cpu". */
enum {
	USER,
	NICE,
	SYSTEM,
	IDLE,
	IOWAIT,
	IRQ,
	SOFTIRQ,
	STEAL,
	COLUMNS
};

/* Fewer ticks may be a matter of rounding. */
#define FEWEST_TICKS 5

struct steal steal_read(const char *root)
{
	uint64_t ticks[COLUMNS] = {};
	char text[256], *at = text + strlen("cpu ");

	/* The file is longer than this, and its start is all that is wanted. */
	sysfile_read(text, sizeof(text), "%s/proc/stat", root);
	for (int column = 0; after_prefix(text, "cpu ") && column < COLUMNS; column++)
		ticks[column] = strtoull(at, &at, 10);
	return (struct steal){ ticks[STEAL], ticks[USER] + ticks[NICE] + ticks[SYSTEM] +
						     ticks[IRQ] + ticks[SOFTIRQ] };
}

bool steal_is_heavy(struct steal before, struct steal after)
{
	uint64_t stolen = sub_or_zero(after.stolen, before.stolen);

	return stolen >= FEWEST_TICKS && stolen > sub_or_zero(after.busy, before.busy) / 10;
}
