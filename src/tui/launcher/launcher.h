/* SPDX-License-Identifier: BSD-2-Clause */
/* A form that sets up a recording, and opens it in the browser. */
#pragma once

#include "collect/snapshot.h"

/* From the live view. Each may be NULL. */
struct launcher_hints {
	const struct snapshot *frame; /* orders the lists of processes and cgroups */
	const struct dict *tags;      /* whose values are pids and cgroups' paths, as text */
	const char *hierarchy;	      /* of those cgroups, as --hierarchy takes it */
};

/* Returns when the user goes back. No other session should hold the counters meanwhile. */
void launcher_run(const struct launcher_hints *hints);
