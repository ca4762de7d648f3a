/* SPDX-License-Identifier: BSD-2-Clause */
/* What a report or a comparison says about a profile, beside its rows. */
#pragma once

#include "analysis/weighted_stacks.h"
#include "output/json.h"

#define RELOAD_MARKS "~ is an estimate, >= a lower bound, and - unknown for lack of samples."

/* Adds how the profile was measured, its "recording", and "warnings": its own and the caveats. */
void json_put_profile(json_t **object, const struct profile *profile,
		      const struct warnings *caveats);
/* What a reader of the primary value's weights must know. */
void add_stack_caveats(struct warnings *caveats, const struct weighted_stacks *weighted);
/* For a snapshot without them. */
const char *why_no_waits(const struct snapshot *snapshot);
