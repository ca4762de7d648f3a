/* SPDX-License-Identifier: BSD-2-Clause */
/* A session that is looked after between keys, from its start to its end. */
#pragma once

#include "session/session.h"
#include "tui/job.h"

enum watch_phase {
	WATCH_CLOSED,
	WATCH_DELAYED,
	WATCH_MEASURING,
	WATCH_OVER,
};

/* The caller fills the first part, and leaves the rest zeroed. */
struct watch {
	struct job *job; /* it ends with this command, which it releases; may be NULL */
	bool of_job;	 /* which is also the target */
	uint64_t delay_ns;
	uint64_t duration_ns; /* 0 for no limit */
	uint64_t interval_ns;
	/* Takes in the figures: after each interval, and when it is over. */
	int (*harvest)(void *context, struct cacheblame_error *err);
	void *context;

	enum watch_phase phase;
	struct cacheblame_session *session;
	struct cacheblame_error failure; /* that ended it, if its code is not 0 */
	char ending[48];		 /* why it is over */
	uint64_t began_ns;
	uint64_t harvested_ns;
	struct chore chore;
};

int watch_open(struct watch *watch, struct cacheblame_session_opts opts,
	       struct cacheblame_error *err);
/* Ends it early, with a last harvest. */
void watch_stop(struct watch *watch, const char *ending);
/* It can then be opened again. */
void watch_close(struct watch *watch);

/* The tool's own CPU time as a share of the machine's, such as "cost 0.12%". Returns `text`. */
const char *cost_text(const struct snapshot *snapshot, char text[32]);
