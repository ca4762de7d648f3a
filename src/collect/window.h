/* SPDX-License-Identifier: BSD-2-Clause */
/* One cache's users over one window of slots, and the contrasts between them. */
#pragma once

#include "collect/contrast.h"

/* The window before comes first, since what a victim misses depends on who ran since it last did.
 */
#define SPAN_SLOTS (2 * WINDOW_SLOTS)

/* In each window and cache, only those with the most misses are compared. */
#define WINDOW_VICTIMS 64
#define WINDOW_NEIGHBOURS 9

struct user_slots {
	struct owner owner;
	bool is_outside; /* the target, at least in part */
	struct activity all[SPAN_SLOTS];
	struct activity in_target[SPAN_SLOTS];
};

struct window {
	DICT(struct owner, struct user_slots) users;
	bool spoilt[SPAN_SLOTS]; /* the slot's counts are incomplete, or belong to other slots too
				  */
};

/* Adds the window's sums, without their moments, under keys that are `key` but for their owners. */
int window_compare(const struct window *window, struct contrast_key key, struct contrasts *into);
