/* SPDX-License-Identifier: BSD-2-Clause */
/* The browser's tables. Each fills an empty one, whose context is then its weighted stacks. */
#pragma once

#include "tui/browser/call_tree.h"
#include "tui/browser/profile_index.h"
#include "tui/widgets/grid.h"

/* These two leave out the rows whose names do not hold `filter`. */
void list_hotspots(struct grid *grid, const struct profile_index *indexed, enum hotspot_by by,
		   const char *filter);
void list_wait_callers(struct grid *grid, const struct profile_index *indexed, const char *filter);
void list_calls(struct grid *grid, const struct call_tree *tree, size_t cursor);
