/* SPDX-License-Identifier: BSD-2-Clause */
/* A profile with the aggregates that the browser shows of it. */
#pragma once

#include "analysis/findings.h"

/* A function at a source line, of a stack's frame or inlined into it. */
struct place {
	const struct location *location;
	const struct source_line *line;
};

/* The line of a program that its wait sites are listed under. A dict key without padding. */
struct wait_caller_key {
	struct owner owner;
	const char *function; /* the innermost outside the kernel and the C library */
	const char *source;
	const char *call; /* what that function called; NULL if it was preempted */
	uint32_t line;
	uint32_t preempted;
};

struct wait_caller {
	const struct wait_caller_key *key;
	struct stack_sum sums[]; /* one for each value */
};

/* A zeroed one is empty. */
struct profile_index {
	struct profile *profile;
	struct weighted_stacks samples;
	struct weighted_stacks waits;
	struct hotspots functions;
	struct hotspots lines;
	ARRAY(const struct wait_caller *) wait_callers; /* heaviest first */
	DICT(struct wait_caller_key, struct wait_caller) wait_callers_by_key;
	struct findings findings;
};

/* Takes over `profile`. Each sample type is the primary value of its stacks. */
void profile_index_make(struct profile_index *indexed, struct profile *profile,
			struct sample_type of_samples, struct sample_type of_waits);
void profile_index_free(struct profile_index *indexed);

/* Steps outwards from the leaf. Start with a zeroed place, and `*frame` at 0. */
bool place_next(const struct stack *stack, size_t *frame, struct place *place);
/* Whether it is outside the kernel and the C library. */
bool place_is_own(struct place place);
struct wait_caller_key wait_caller_of(const struct site_key *wait);
/* "file.c:12" without the directories, in `text`; NULL if `source` is. */
const char *source_label(const char *source, uint32_t line, char *text, size_t size);
