/* SPDX-License-Identifier: BSD-2-Clause */
/* `diff` of two files that `bench --format json` wrote. */
#pragma once

#include "base/error.h"
#include "base/warnings.h"
#include "output/output.h"

struct bench_diff_request {
	const char *old_path;
	const char *new_path;
	const char *events; /* the only ones to compare, with commas between; or NULL */
	double fail_over;   /* percent; negative for no limit */
};

enum bench_diff_outcome {
	BENCH_DIFF_DONE,
	BENCH_DIFF_OVER_LIMIT,
	BENCH_DIFF_OTHER_FILES, /* neither file is JSON; nothing was taken from them, or written */
};

/*
 * Writes the comparison as a table, JSON, CSV or HTML, and adds to `warnings` what is to be said
 * on standard error. Returns an outcome, or -errno.
 */
int bench_diff(const struct bench_diff_request *request, const struct output *out,
	       struct warnings *warnings, struct cacheblame_error *err);
