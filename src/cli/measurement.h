/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A session from its start to its end: the time is up, the target is gone, or a signal says so.
 *
 * The steps are init, open, start, wait until `over`, stop, the caller's report, and finish, which
 * also follows any step that failed.
 */
#pragma once

#include "app/measure_options.h"
#include "session/session.h"

struct measurement {
	const struct measure_settings *settings;
	char *const *command; /* NULL if none is launched */
	char target[256];     /* for people */
	struct cacheblame_session *session;
	struct launch launch;
	struct warnings said; /* for say_warnings() */
	bool shows_progress;
	bool over;

	int signals;
	int stop_signal;       /* the one that ended it, if any */
	bool stop_signal_sent; /* the command has it too */
	uint64_t began_ns;
};

/* Checks the settings, which it borrows, as it does `operands`: the command to launch, if any. */
int measurement_init(struct measurement *measurement, const struct measure_settings *settings,
		     char *const *operands, struct cacheblame_error *err);
/*
 * Holds the command and opens the session. With `result_on_stdout`, the
 * command's standard output goes to standard error. SIGINT, SIGTERM and SIGHUP are blocked from
 * here on, so that nothing cuts the report short unless its reader has stalled (app/pipe.h).
 */
int measurement_open(struct measurement *measurement, bool result_on_stdout,
		     struct cacheblame_error *err);
/* Says the session's warnings, lets the command run, and starts counting after any delay. */
int measurement_start(struct measurement *measurement, struct cacheblame_error *err);
/* Keeps the session up to date until it is `over`, or until `until_ns` after its start. */
int measurement_wait(struct measurement *measurement, uint64_t until_ns,
		     struct cacheblame_error *err);
/* Stops counting, and asks a command that still runs to end. */
int measurement_stop(struct measurement *measurement, struct cacheblame_error *err);
/* Closes everything, and returns the exit status. Says `err` if `result` is a failure. */
int measurement_finish(struct measurement *measurement, int result,
		       const struct cacheblame_error *err);
