/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Scaling counts up to the time that their counter missed. That happens once, for each entry of a
 * snapshot's `tasks`, and every row and total is a sum of those. Scaling each sum by its own
 * coverage would let a part exceed the whole.
 */
#pragma once

#include "collect/snapshot.h"

/* What one event's estimates draw on. Borrows from the snapshot. A zeroed one is empty. */
struct scaling {
	DICT(struct pool_key, struct pool) pools;
};

int scaling_prepare(struct scaling *scaling, const struct snapshot *snapshot, size_t event);
/* Also serves as CLEANUP(scaling_free). */
void scaling_free(struct scaling *scaling);

/* Call it once for each entry, in the snapshot's order: it carries fractions from one to the next.
 */
uint64_t scaling_next(struct scaling *scaling, const struct owner *owner,
		      const struct count *count);

/* By its own coverage alone; 0 if it has none. */
uint64_t count_scaled_alone(const struct count *count);
