/* SPDX-License-Identifier: BSD-2-Clause */
/* Who held the CPU while each task waited for it. */
#pragma once

#include "collect/rows.h"

struct holder {
	struct owner victim;
	/* Grouped as the victim is; or idle, throttle, or overflow where nobody is known. */
	struct owner owner;
	struct figure delay_ns; /* a victim's add up to its run-queue time */
	double share;		/* of that time */
	uint64_t samples;
	uint64_t runqueue_ns;	   /* the victim's, */
	uint64_t on_cpu_ns;	   /* and how long it ran */
	const struct holder *next; /* of the same victim */
};

/* Borrows from the snapshot. A zeroed one is empty. */
struct delays {
	ARRAY(struct holder) list;				/* longest first */
	DICT(struct owner, const struct holder *) main_holders; /* by victim */
};

/* `by` is process, comm or cgroup. */
int delays_estimate(struct delays *delays, const struct snapshot *snapshot, enum cacheblame_by by);
/* Also serves as CLEANUP(delays_free). */
void delays_free(struct delays *delays);
/* The one that delayed `victim` the most, or NULL. */
const struct holder *delays_main_holder(const struct delays *delays, const struct owner *victim);
