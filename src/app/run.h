/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The one driver of a session, from its delay to its end, on the library's public interface.
 *
 * Open it, start it, and have an event loop dispatch its `source` until it is RUN_OVER.
 */
#pragma once

#include "app/launch.h"
#include "app/poll_source.h"

enum run_phase {
	RUN_CLOSED,
	RUN_DELAYED,
	RUN_MEASURING,
	RUN_OVER,
};

/* The caller fills the first part, and leaves the rest zeroed. */
struct run {
	struct launch *command; /* the run releases it, and ends with it; may be NULL */
	bool targets_command;
	bool outlives_target; /* it goes on when the last of its pids has exited */
	uint64_t delay_ns;
	uint64_t duration_ns;	 /* 0 for no limit */
	uint64_t interval_ns;	 /* 0 for one long interval; it may change at any time */
	uint64_t interval_count; /* 0 for no limit */
	/* Takes in the figures after each interval. At the last one, the phase is RUN_OVER. */
	int (*on_interval)(void *context, struct cacheblame_error *err);
	void *context;

	struct poll_source source;
	enum run_phase phase;
	struct cacheblame_session *session;
	struct cacheblame_error failure; /* that ended it, if its code is not 0 */
	char ending[48];		 /* why it is over */
	bool saw_whole_command;		 /* from its start until it ended by itself */
	uint64_t began_ns;
	uint64_t interval_began_ns;
	uint64_t intervals;
	uint64_t target_check_ns;
};

int run_open(struct run *run, struct cacheblame_session_opts opts, struct cacheblame_error *err);
/* Releases the command, and starts counting now or after the delay. */
int run_start(struct run *run, struct cacheblame_error *err);
/* Ends it early, with a last interval. The command gets SIGTERM. */
void run_stop(struct run *run, const char *ending);
/* The same because of a signal. The command gets `signal`, unless that is 0. */
void run_interrupt(struct run *run, int signal);
/* It can then be opened again. */
void run_close(struct run *run);

/* Copies its failure to `err`, which may be NULL, and returns the code; 0 if there was none. */
int run_result(const struct run *run, struct cacheblame_error *err);
