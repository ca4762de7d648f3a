/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Interrupts and softirqs run on the time and the counters of whichever task they find on the CPU.
 * A sample's kernel stack shows when it was taken in one.
 */
#pragma once

#include "collect/figure.h"
#include "profile/profile.h"

/* Of one event's samples. */
struct interrupt_sum {
	struct sample_sum all;
	struct sample_sum inside;
	uint64_t readable;   /* samples in the kernel whose stack tells either way */
	uint64_t unreadable; /* and those whose stack has no names, or was not kept */
};

/* Borrows from the profile. A zeroed one is empty. */
struct interrupts {
	const struct profile *profile;
	struct interrupt_sum whole[EVENT_LIMIT];
	DICT(struct owner, struct interrupt_sum) owners; /* by process; one for each event */
};

struct interrupt_share {
	enum figure_state state; /*  an estimate, a lower bound, or unknown */
	double share;		 /* of the sampled weight */
	struct interrupt_sum sum;
};

int interrupts_build(struct interrupts *interrupts, const struct profile *profile);
/* Also serves as CLEANUP(interrupts_free). */
void interrupts_free(struct interrupts *interrupts);

/* `owner` is a process, or NULL for the whole profile. */
struct interrupt_share interrupt_share_of(const struct interrupts *interrupts,
					  const struct owner *owner, size_t event);
