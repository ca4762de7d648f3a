/* SPDX-License-Identifier: BSD-2-Clause */
/* Samples a target, and shows its functions, lines, waits and stacks as they come in. */
#pragma once

#include "tui/watch.h"

struct browse_request {
	struct cacheblame_session_opts opts;
	struct watch watch;	    /* its job and its times */
	const char *subject;	    /* for people */
	const struct id_list *only; /* leaves out the descendants of these pids; may be NULL */
	const char *path;	    /* where the profile goes at the end; may be NULL */
};

/* Returns when the user goes back. Fails only if sampling could not begin. */
int browse(const struct browse_request *request, struct cacheblame_error *err);
