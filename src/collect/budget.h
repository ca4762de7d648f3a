/* SPDX-License-Identifier: BSD-2-Clause */
/* Keeping the tool's cost inside --max-overhead by sampling less. duty_cycle.h counts less. */
#pragma once

#include "base/util.h"

#define GREATEST_SLOWDOWN 256

struct cost {
	uint64_t counting_ns;
	uint64_t sampling_ns;
	uint64_t loader_ns;
};

enum budget_verdict {
	BUDGET_KEPT,
	BUDGET_KEPT_BY_SLOWING,
	BUDGET_PASSED_BY_COUNTING, /* which stays exact all the same */
	BUDGET_PASSED,		   /* with sampling as slow as it goes */
};

/*
 * Judges what was `spent` while `allowed_ns` was allowed, and adjusts `slowdown`, the factor of 1
 * or more by which sampling rates are divided. That aims at a `share` of what was allowed.
 */
enum budget_verdict budget_review(const struct cost *spent, double allowed_ns, double share,
				  double *slowdown);
