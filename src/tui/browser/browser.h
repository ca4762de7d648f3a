/* SPDX-License-Identifier: BSD-2-Clause */
/* Samples a target, and shows its functions, lines, waits and stacks as they come in. */
#pragma once

#include "app/run.h"
#include "session/session.h"
#include "tui/job.h"

struct browse_request {
	struct cacheblame_session_opts opts;
	struct run run;		    /* its command and its times */
	const struct job *job;	    /* that command, with its output; may be NULL */
	const char *subject;	    /* for people */
	const struct id_list *only; /* leaves out the descendants of these pids; may be NULL */
	const char *path;	    /* where the profile goes at the end; may be NULL */
};

/* Returns when the user goes back. Fails only if sampling could not begin. */
int browse(const struct browse_request *request, struct cacheblame_error *err);
