/* SPDX-License-Identifier: BSD-2-Clause */
/* The few things about a profile that can be said in a sentence, and that its data supports. */
#pragma once

#include "analysis/hotspots.h"

/*
 * Adds to `findings`, whose codes are "reload", "pressure", "interrupts" and "function". Their
 * texts hold raw names. `functions` is of `weighted`, which is of samples; both may be empty.
 */
int findings_collect(struct warnings *findings, const struct snapshot *snapshot, size_t event,
		     const struct weighted_stacks *weighted, const struct hotspots *functions);
