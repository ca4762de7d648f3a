/* SPDX-License-Identifier: BSD-2-Clause */
/* The live view: `cacheblame top` on a terminal. */
#pragma once

#include "app/measure_options.h"

#define LIVE_SHORTEST_INTERVAL_NS UINT64_C(100000000)

struct live_request {
	const struct measure_settings *settings;
	char *const *command; /* NULL if none is launched */
	uint64_t interval_ns;
	uint64_t intervals; /* after which it quits; 0 for no limit */
	const char *sort;   /* may be NULL */
	size_t top;	    /* 0 for every row */
};

/* The terminal must be open. `*status` is that of a command that ended by itself, or else 0. */
int live_run(const struct live_request *request, int *status, struct cacheblame_error *err);
