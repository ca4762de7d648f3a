/* SPDX-License-Identifier: BSD-2-Clause */
/* The vendors' names for the running CPU's events, from libpfm4, which starts on first use. */
#pragma once

#include "events/pmu.h"

struct vendor_event {
	struct event_code code;
	const char *meaning; /* static */
	bool uncore;
};

/* Encodes a name such as "MEM_LOAD_RETIRED.L3_MISS". Returns -ENOENT for an unknown event. */
int vendor_encode(const char *name, struct vendor_event *event, struct cacheblame_error *err);
/* Visits every event of the core PMU, once for each of its unit masks. */
int vendor_for_each(name_visitor *visit, void *context);
