/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A stretch of time that was counted in windows, at about one coverage. Each is scaled by itself,
 * or a storm that is seen for a tenth of the time would weigh a tenth of the calm before it.
 *
 * Windows give only each thread's rate of events. How long it ran, how long it was queued and how
 * often it switched are the scheduler's own sums, which go on in the gaps.
 */
#pragma once

#include "base/array.h"
#include "bpf/shared.h"
#include "collect/snapshot.h"

struct stratum_part {
	struct usage *row;  /* of the snapshot, to which `seen` has been added */
	struct usage *seen; /* in the windows, but for waits, which span the gaps */
	enum cacheblame_kind kind;
	bool of_cpu;
	struct sched_sums kernel; /* of a thread */
};

/* A zeroed one is empty. */
struct stratum {
	ARRAY(struct stratum_part) parts;
};

struct stratum_facts {
	uint64_t duration_ns;
	uint64_t gap_ns;
	double stretch;	    /* the time of slices, for each nanosecond of the scheduler's runtime */
	double switch_ns;   /* what the programs added to a switch */
	bool shares_slices; /* see bpf/sharing.h */
};

/* Takes over part.seen, which may be NULL for lack of memory. Returns 0 or -ENOMEM. */
int stratum_add(struct stratum *stratum, struct stratum_part part);
/* Adds what happened in the gaps to the rows, and empties the stratum. Returns 0 or -ENOMEM. */
int stratum_close(struct stratum *stratum, const struct stratum_facts *facts,
		  struct snapshot *snapshot);
void stratum_free(struct stratum *stratum);
