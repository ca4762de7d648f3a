/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A command that is forked and held just before its exec, so that counting can be set up around
 * its pid. It gets the limits and signals that the tool itself was started with.
 */
#pragma once

#include "app/options.h"
#include "base/clock.h"
#include "base/shell.h"

struct launch_settings {
	const char *user; /* NULL for the user who called sudo, or else the tool's own */
	const char *directory;
	struct text_list environment; /* NAME=VALUE sets a variable, and a bare NAME removes it */
	/* If not NULL, the child's last step before it is held. It is given `context`. */
	int (*prepare)(const void *context, struct cacheblame_error *err);
	const void *context;
};

/* Fills a struct launch_settings: --user, --env and --cwd. */
extern const struct option_group launch_options;

/* A zeroed one holds nothing. */
struct launch {
	char *const *argv;
	pid_t pid;
	int channel; /* to the child, while it is held */
	bool held;
	bool ended;
	bool never_ran;
	bool terminated; /* by launch_terminate() */
	/* In the end: its exit status, 128 plus its signal, or 126 or 127 if it never ran. */
	int status;
};

/* Notes what commands are to inherit. Call it once, before anything changes a limit or signal. */
void launch_remember_origin(void);

/*
 * `argv` must outlive `launch`. `streams` may be NULL; otherwise it has the command's standard
 * input, output and error, with -1 for the tool's own.
 */
int launch_hold(struct launch *launch, char *const *argv, const struct launch_settings *settings,
		const int streams[3], struct cacheblame_error *err);
/* Returns once the exec has succeeded, or failed. */
int launch_release(struct launch *launch, struct cacheblame_error *err);
/* Whether it has ended. Its pid stays taken until launch_close(). */
bool launch_ended(struct launch *launch);
/* Whether it was released, and has not ended. */
bool launch_runs(struct launch *launch);
/* Blocks until it ends, and returns its status. */
int launch_wait(struct launch *launch);
/* As a terminal would: to the command, and to its descendants in the tool's process group. */
void launch_signal(const struct launch *launch, int signal);
/*
 * The same with SIGTERM, once, if it runs. Never SIGKILL: a server that is slow to shut down may be
 * saving its data.
 */
void launch_terminate(struct launch *launch);

/* Sleeps until `deadline_ns` at the latest, and wakes soon after the command has ended. */
typedef void launch_sleep_fn(void *context, uint64_t deadline_ns);
/* Gives a command that runs this long to end. */
void launch_await(struct launch *launch, uint64_t grace_ns, launch_sleep_fn *sleep_fn,
		  void *context);
/* Terminates it, and gives it a few seconds. Fails if it still runs then. */
int launch_end(struct launch *launch, launch_sleep_fn *sleep_fn, void *context,
	       struct cacheblame_error *err);
/* Ends a command that is still held, and leaves a running one alone. Serves as CLEANUP(). */
void launch_close(struct launch *launch);
