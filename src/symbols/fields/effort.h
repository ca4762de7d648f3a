/* SPDX-License-Identifier: BSD-2-Clause */
/* What the fields of one file may cost. Every loop over the file's contents asks this. */
#pragma once

#include "base/clock.h"

struct effort_limit {
	uint64_t deadline_ns; /* on the thread's CPU clock */
	size_t bytes_left;
	unsigned int steps;
	bool spent; /* whatever is found from now on may rest on half of the facts */
};

static inline bool effort_goes_on(struct effort_limit *effort)
{
	if (++effort->steps % 4096 == 0 && clock_ns(CLOCK_THREAD_CPUTIME_ID) > effort->deadline_ns)
		effort->spent = true;
	return !effort->spent;
}

static inline void *effort_note(struct effort_limit *effort, void *allocated, size_t bytes)
{
	effort->bytes_left = sub_or_zero(effort->bytes_left, bytes);
	effort->spent |= !allocated || !effort->bytes_left;
	return allocated;
}

/* Passes on an entry that was just added to something lasting, or the NULL in its place. */
#define effort_keep(effort, entry) \
	((__typeof__(entry))effort_note((effort), (void *)(entry), sizeof(__typeof__(*(entry)))))
/* The same for one that is soon freed. */
#define effort_check(effort, entry) ((__typeof__(entry))effort_note((effort), (void *)(entry), 0))
