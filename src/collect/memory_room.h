/* SPDX-License-Identifier: BSD-2-Clause */
/* How much more memory this process may take, under the limits that others have set. */
#pragma once

#include "base/array.h"

struct memory_room {
	uint64_t bytes;
	char limit[96]; /* the one that leaves the least, for people */
};

/* A zeroed one is of the running system. */
struct memory_limits {
	const char *root; /* of procfs and the cgroups; may be NULL */
	bool has_cgroups;
	bool is_v1;
	ARRAY(char *) cgroups; /* the directories of our own, and of each above it */
};

/* Takes `limit`, of which `used` is gone, if that leaves less. Its size is added to `name`. */
void memory_room_narrow(struct memory_room *room, const char *name, uint64_t limit, uint64_t used);
/*
 * By ulimit -v and -d, the cgroups and the machine. Swap does not count, and cached files count as
 * free. A limit that cannot be read is none. Also gives the resident bytes of the process.
 */
struct memory_room memory_room_read(struct memory_limits *limits, uint64_t *resident);
void memory_limits_free(struct memory_limits *limits);
