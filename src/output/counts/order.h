/* SPDX-License-Identifier: BSD-2-Clause */
/* The order of a tally's rows, and which of them a table of limited length shows. */
#pragma once

#include "output/counts/columns.h"

/*
 * Sorts by `column`, or by the first count if that is NULL. Cgroups form a tree: each follows its
 * parent, and only siblings are sorted.
 */
int tally_sort(struct tally *tally, const struct columns *columns, const struct column *column);
/*
 * Marks the best `limit` rows of a sorted tally in `shown`, which has a zeroed flag for each. In a
 * tree, a cgroup brings its ancestors along.
 */
int tally_choose(const struct tally *tally, const struct columns *columns,
		 const struct column *column, size_t limit, bool *shown);

/* 0 for the root, and for a row that has no path. */
size_t cgroup_depth(const char *path);
/* The last component; the whole of the root, or of a name that is no path. */
const char *cgroup_leaf(const char *path);
