/* SPDX-License-Identifier: BSD-2-Clause */
/* The comparison of two profiles. docs/diff.md describes it. */
#pragma once

#include "base/error.h"
#include "output/diff/change.h"
#include "output/output.h"

enum diff_by {
	DIFF_BY_FUNCTION,
	DIFF_BY_STACK,
	DIFF_BY_PROCESS,
	DIFF_BY_CGROUP,
	DIFF_BY_LINE,
	DIFF_BY_FIELD,
	DIFF_GROUPINGS,
};

extern const char *const diff_by_names[DIFF_GROUPINGS];

struct diff_request {
	const struct profile *profiles[SIDES];
	const char *paths[SIDES];
	enum diff_by by;
	const char *value; /* as for sample_type_find() */
	bool normalise;
	double fail_over; /* percent; negative for no limit */
};

/* A warning of a profile opens with its path or with this, and a colon. */
#define BOTH_PROFILES "both profiles"

/* A zeroed one is empty. */
struct diff_outcome {
	struct warnings warnings; /* of both profiles, and of the comparison */
	char over_limit[512];	  /* what passed the limit, for people; empty if nothing did */
};

int diff_write(const struct diff_request *request, const struct output *out,
	       struct diff_outcome *outcome, struct cacheblame_error *err);
