/* SPDX-License-Identifier: BSD-2-Clause */
/* Waits by what they were for, which tells those that delay work from those for lack of it. */
#pragma once

#include "analysis/paths.h"

#define WAIT_GROUP_FRAMES 3

enum wait_reason {
	REASON_CPU, /* it was preempted */
	REASON_DISK,
	REASON_LOCK,
	REASON_READER, /* of a full pipe or socket */
	REASON_OTHER,  /* input, a timer or a signal, or nothing that its stack tells */
};

/* Each follows "waited for". */
extern const char *const wait_reason_words[REASON_OTHER + 1];

/* A dict key without padding. */
struct wait_group_key {
	const char *comm;
	uint64_t reason;
	/* Leaf first, from the program's own code if it has any. A preemption has none. */
	const char *functions[WAIT_GROUP_FRAMES];
};

struct wait_group {
	const struct wait_group_key *key;
	struct owner owner; /* only the name, if the waits are of several processes */
	struct stack_sum time;
	struct stack_sum waits;
	struct stack_sum primary; /* the primary value of the weighted stacks */
};

/* Borrows from the profile. A zeroed one is empty. */
struct wait_groups {
	ARRAY(const struct wait_group *) list; /* those that delay work first, the longest first */
	DICT(struct wait_group_key, struct wait_group) by_key;
};

/* Leaves out the sleeps of kernel threads, of idle helpers, and of threads that never woke. */
int wait_groups_build(struct wait_groups *groups, const struct weighted_stacks *waits);
void wait_groups_free(struct wait_groups *groups);

/* Moves the notable waits that delay work to the front, and those of idle threads to the end. */
int wait_paths_order(struct paths *paths, const struct weighted_stacks *waits);

#define WAIT_PLACE_SIZE 512

/* "XLogWrite < XLogFlush", or "". Returns `text`, which holds raw names. */
const char *wait_group_place(const struct wait_group *group, char text[WAIT_PLACE_SIZE]);
