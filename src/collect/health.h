/* SPDX-License-Identifier: BSD-2-Clause */
/* Looks at a finished snapshot for every sign that a figure is not what it seems. */
#pragma once

#include "collect/snapshot.h"

/* What is known of an event's sampler, beyond its sums. */
struct sampler_health {
	uint64_t slack;		 /* how far its weight may fall short for lack of a last sample */
	uint64_t handler_events; /* that taking one sample adds to the count */
	uint64_t throttles;
	bool cap_is_too_low;
	bool precise;
	bool maskable;
};

/*
 * Adds a warning for each, sets sampling[].lost, and takes back the count of an event that cannot
 * be true. `samplers` is by event.
 */
int health_check(struct snapshot *snapshot, const struct sampler_health *samplers);
int health_warn_of_loss(struct warnings *warnings, enum loss loss);
