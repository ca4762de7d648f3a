/* SPDX-License-Identifier: BSD-2-Clause */
/* Whether counters that claim to run really count. A hypervisor or firmware may leave some dead. */
#pragma once

#include "events/probe.h"

struct chased {
	bool had_counter;
	uint64_t loads;
	uint64_t count;
};

/* Counts the event on one kind of CPU during loads from memory, until it moves or is given up. */
struct chased liveness_chase(const struct machine *machine, const struct event_spec *spec,
			     int kind);
/* False only if the event had a counter, and loads from memory did not move it. */
bool liveness_of_misses(const struct machine *machine, const struct event_spec *spec);

/*
 * Fills every free counter at once for at least `span_ns`: the first with the calling thread's
 * cycles, which may have a fixed one, and the others with its instructions, which must agree.
 */
void liveness_compare_counters(const struct machine *machine, int kind, uint64_t span_ns,
			       struct copies *copies);
/* How many counters move at once, where more than that claim to run. Otherwise 0. */
int liveness_counter_limit(const struct machine *machine);
