/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A run at a shell's prompt: its signals, its progress line and its exit status.
 *
 * The steps are init, open, measure, and finish, which also follows any step that failed.
 */
#pragma once

#include "app/measure_options.h"
#include "app/run.h"
#include "session/session.h"

struct foreground;

/* Called after each interval, the last one included. */
typedef int report_fn(struct foreground *foreground, void *context, struct cacheblame_error *err);

struct foreground {
	const struct measure_settings *settings;
	char *const *command; /* NULL if none is launched */
	char target[256];     /* for people */
	struct run run;	      /* whose intervals the caller may set */
	struct launch launch;
	struct warnings said; /* for say_warnings() */
	bool shows_progress;

	report_fn *report;
	void *context;
	int signals;
	int stop_signal;       /* the one that ended it, if any */
	bool stop_signal_sent; /* the command has it too */
	unsigned int nr_stop_signals;
};

/* Checks the settings, which it borrows, as it does `operands`: the command to launch, if any. */
int foreground_init(struct foreground *foreground, const struct measure_settings *settings,
		    char *const *operands, struct cacheblame_error *err);
/*
 * Holds the command and opens the session. With `result_on_stdout`, the
 * command's standard output goes to standard error. SIGINT, SIGTERM and SIGHUP are blocked from
 * here on, so that nothing cuts the report short unless its reader has stalled (app/pipe.h).
 */
int foreground_open(struct foreground *foreground, bool result_on_stdout,
		    struct cacheblame_error *err);
/* The same without a session. `argv` stands for the command, and may be NULL. */
int foreground_hold(struct foreground *foreground, char *const *argv, bool result_on_stdout,
		    struct cacheblame_error *err);
/* Sleeps until `deadline_ns`, a signal, or input on `fd`, which may be -1. */
void foreground_sleep(struct foreground *foreground, int fd, uint64_t deadline_ns);
/* Says the session's warnings, and drives the run until it is over. */
int foreground_measure(struct foreground *foreground, report_fn *report, void *context,
		       struct cacheblame_error *err);
/* Closes everything, and returns the exit status. Says `err` if `result` is a failure. */
int foreground_finish(struct foreground *foreground, int result,
		      const struct cacheblame_error *err);
