/* SPDX-License-Identifier: BSD-2-Clause */
/* How well some recordings cover a range of time. */
#pragma once

#include "base/moment.h"
#include "base/warnings.h"

/* Zero it, and set `range`. */
struct coverage {
	struct time_range range;
	ARRAY(struct time_range) inside; /* the recordings that touch it */
	ARRAY(uint64_t) ends;		 /* of all recordings, which tell how often they come */
	uint64_t before_ns, after_ns;	 /* the nearest outside it, or 0 */
};

/* A span without length is known only by its end. Returns 1 if it is inside, 0 or -ENOMEM. */
int coverage_add(struct coverage *coverage, struct time_range span);
/* For a range with nothing inside. Says where the nearest recordings are. */
int coverage_fail_empty(const struct coverage *coverage, struct cacheblame_error *err);
/* For any other. Sorts `inside`, and gives the range with both its ends in `closed`. */
int coverage_warn(struct coverage *coverage, struct time_range *closed, struct warnings *warnings);
void coverage_free(struct coverage *coverage);
