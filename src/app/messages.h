/* SPDX-License-Identifier: BSD-2-Clause */
/* What the tool says on standard error, always escaped, and how it exits. */
#pragma once

#include "base/error.h"
#include "base/warnings.h"

enum exit_status {
	STATUS_DONE = 0,
	STATUS_FAILED = 1,
	STATUS_BAD_USAGE = 2,
	STATUS_OVER_LIMIT = 3,
	/* With a launched command, whose own status is passed on: */
	STATUS_TOOL_FAILED = 125,
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNALLED = 128, /* plus the signal */
};

/* "cacheblame: ..." */
PRINTF_LIKE(1) void say(const char *format, ...);
/* The message, then each line of the remedy. Returns STATUS_BAD_USAGE or STATUS_FAILED. */
int say_error(const struct cacheblame_error *err);
/* Those that are not yet in `said`, which remembers them and may be NULL. */
void say_warnings(const struct warnings *warnings, struct warnings *said);

/* A line that is rewritten in place, on a terminal only. Every message clears it first. */
#define say_progress(...) say_progress_at(false, __VA_ARGS__)
/* The same at the right margin, leaving the cursor to a command that shares the terminal. */
#define say_progress_aside(...) say_progress_at(true, __VA_ARGS__)
PRINTF_LIKE(2) void say_progress_at(bool aside, const char *format, ...);
void clear_progress(void);

/* Shows the end of what a failed program wrote. */
void show_tail(FILE *file);
