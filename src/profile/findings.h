/* SPDX-License-Identifier: BSD-2-Clause */
/* The few things about a profile that can be said in a sentence, and that its data supports. */
#pragma once

#include "profile/tally.h"

/*
 * Adds to `findings`, whose codes are "reload", "pressure" and "function". Their texts hold raw
 * names. `functions` is of `weighing`, which is of samples unless the profile has only waits.
 */
int findings_collect(struct warnings *findings, size_t event, const struct weighing *weighing,
		     const struct tallies *functions);
