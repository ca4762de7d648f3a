/* SPDX-License-Identifier: BSD-2-Clause */
/* The file system as a process sees it, kept reachable for a while after the process has gone. */
#pragma once

#include <limits.h>

#include "base/dict.h"

struct root {
	int fd;
	int namespace_fd; /* keeps the mounts below in place; only while there are residents */
	unsigned int holders;
	unsigned int residents;
	struct roots *set;
};

struct roots {
	DICT(struct root_identity, struct root) by_identity;
	struct root *own;
	size_t limit;
};

enum links {
	FOLLOW_LINKS, /* within the root */
	REFUSE_LAST_LINK,
};

int roots_init(struct roots *roots, size_t limit);
void roots_free(struct roots *roots);

/* The root of a live task, with one more resident. NULL if it cannot be had. */
struct root *roots_enter(struct roots *roots, int tid);
/* These accept NULL. A file holds its root; a process also resides in it. */
struct root *root_hold(struct root *root);
void root_release(struct root *root);
struct root *root_enter(struct root *root);
void root_leave(struct root *root);

/* Returns an O_PATH descriptor, which opens nothing, or -errno. No path leads out of the root. */
int root_locate(const struct root *root, const char *path, enum links links);
/* Closes `path_fd`, which may be -errno, and opens its file for reading if it is regular. */
int open_regular(int path_fd);
