/* SPDX-License-Identifier: BSD-2-Clause */
/* The browser's tables. Each fills a zeroed grid. */
#pragma once

#include "tui/browser/call_tree.h"
#include "tui/browser/study.h"
#include "tui/widgets/grid.h"

/* What a grid borrows. Free `rows` with array_free(). */
struct list {
	const struct weighted_stacks *weighted;
	ARRAY(const void *) rows; /* struct hotspot, struct wait_caller or struct call_row */
	uint32_t hidden_depth;	  /* of a tree's indentation */
};

/* These two leave out the rows whose names do not hold `filter`. */
void list_hotspots(struct grid *grid, struct list *list, const struct study *study,
		   enum hotspot_by by, const char *filter);
void list_wait_callers(struct grid *grid, struct list *list, const struct study *study,
		       const char *filter);
void list_calls(struct grid *grid, struct list *list, const struct call_tree *tree, size_t cursor);
