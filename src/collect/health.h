/* SPDX-License-Identifier: BSD-2-Clause */
/* Looks at a finished snapshot for every sign that a figure is not what it seems. */
#pragma once

#include "collect/snapshot.h"

/*
 * Adds a warning for each, sets sampling[].lost, and takes back the count of an event that cannot
 * be true. `slack` gives, by event, how far sampled weight may fall short for lack of a last
 * sample.
 */
int health_check(struct snapshot *snapshot, const uint64_t *slack);
int health_warn_of_loss(struct warnings *warnings, enum loss loss);
