/* SPDX-License-Identifier: BSD-2-Clause */
/* The frames of a path, in each format. */
#pragma once

#include "analysis/paths.h"
#include "output/table/table.h"

enum path_side {
	SIDE_USER,
	SIDE_KERNEL,
};

struct path_list {
	ARRAY(const struct path *) list;
};

/* The owner's keys, "user" and "kernel". */
json_t *path_to_json(const struct aliases *aliases, const struct path *path);
json_t *frames_to_json(const struct path *path, enum path_side side);
/* For CSV: root first, with ';' between the frames. */
struct cell frames_cell(struct table *table, const struct path *path, enum path_side side);
/* A line for each frame, leaf first. */
void print_path(const struct output *out, const struct path *path);
/* One line of as many frames as fit, from the scheduler's caller up to main(), and then
 * any frame that it takes to tell the path from one of those that are `alike`. */
void print_path_briefly(const struct output *out, const struct path *path, enum path_side side,
			const struct path_list *alike);
