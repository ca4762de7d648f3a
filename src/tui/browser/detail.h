/* SPDX-License-Identifier: BSD-2-Clause */
/* What stands behind one row of the browser: its source code, and the stacks that lead to it. */
#pragma once

#include "output/output.h"
#include "tui/browser/profile_index.h"

struct detail {
	const struct weighted_stacks *weighted;
	/* One of these two. A key with no line stands for a whole function. */
	const struct hotspot_key *hotspot;
	const struct wait_caller_key *wait_caller;
	size_t brief_rows; /* if not 0, only this many: the source, or else the heaviest stack */
};

/* A page_writer_fn for a detail. */
void detail_print(const struct output *out, const void *context);
