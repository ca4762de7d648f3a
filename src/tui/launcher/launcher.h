/* SPDX-License-Identifier: BSD-2-Clause */
/* A form that sets up a recording, and opens it in the browser. */
#pragma once

#include "collect/snapshot.h"

/* From the live view. Each may be NULL. */
/* From a row's identity to its pid or cgroup, as text. */
DEFINE_DICT(tag_dict, uint64_t, char);

struct launcher_hints {
	const struct snapshot *frame; /* orders the lists of processes and cgroups */
	const struct tag_dict *tags;
	const char *hierarchy; /* of those cgroups, as --hierarchy takes it */
	const char *pod_logs;
};

/* Returns when the user goes back. No other session should hold the counters meanwhile. */
void launcher_run(const struct launcher_hints *hints);
