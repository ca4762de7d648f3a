/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The process that does all the pausing. It grants each pause as a lease, so whatever happens to
 * the tool, nothing stays paused for longer than that.
 */
#pragma once

#include "base/clock.h"
#include "trial/suspect.h"

#define LEASE_NS (800 * NS_PER_MS)

/* A zeroed one is closed. */
struct guard {
	pid_t pid;
	int channel;
	struct suspect *suspects;
	size_t nr_suspects;
	unsigned int paused; /* a bit for each suspect that is paused, or may be */
};

struct guard_reply {
	bool lapsed; /* the last lease ran out, and all were resumed */
	unsigned int
		late; /* a bit for each suspect that had not stopped when the wait for it ended */
	struct cacheblame_error err;
};

/* Forks it. From here on it is the guard that checks and locks the suspects' new members. */
int guard_open(struct guard *guard, struct suspect *suspects, size_t nr_suspects,
	       struct cacheblame_error *err);
/* Pauses the suspects whose bits are set, and resumes the others. A failure is in `reply->err`. */
int guard_pause(struct guard *guard, unsigned int suspects, struct guard_reply *reply);
/* Returns once everything runs again. */
void guard_close(struct guard *guard);
