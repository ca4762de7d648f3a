/* SPDX-License-Identifier: BSD-2-Clause */
/* Keeps a recording small enough to be named and written in the memory that is left. */
#pragma once

#include "collect/memory_room.h"
#include "session/recorder.h"

#define DEFAULT_MAX_MEMORY (4096 * MIB)

/* Set the first four, and zero the rest. */
struct memory_budget {
	struct recorder *recorder;
	struct collector *collector;
	uint64_t max_memory;
	bool whole_process; /* all of its memory counts, and not only the recording's */

	struct memory_limits limits;
	uint64_t reviewed_ns;
	uint64_t reviewed_need;
	struct warnings warnings; /* for the profile */
};

/* Sheds detail if that is due. Unless `now` is set, it is cheap enough for every poll. */
int memory_budget_review(struct memory_budget *budget, bool now, struct cacheblame_error *err);
/* After -ENOMEM or -EFBIG in making or encoding a profile. Returns whether there is less now. */
bool memory_budget_halve(struct memory_budget *budget, int failure);
void memory_budget_free(struct memory_budget *budget);
