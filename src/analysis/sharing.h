/* SPDX-License-Identifier: BSD-2-Clause */
/* The cache lines that loads found modified in another core, and who uses which of their bytes. */
#pragma once

#include "analysis/objects.h"

/* With fewer samples that found a line modified, there is no verdict on it. */
#define LEAST_CONTENDED 10
#define VERDICT_TEXT_SIZE 700

enum sharing_verdict {
	SHARING_UNCLEAR,
	SHARING_FALSE,
	SHARING_TRUE,
};

extern const char *const sharing_verdict_names[SHARING_TRUE + 1];

/* One thread's use of one offset in one function. Has no padding. */
struct line_use_key {
	struct owner owner;
	struct sample_thread thread;
	const char *function;
	uint64_t offset;
};

struct line_use {
	const struct line_use_key *key;
	const struct data_access *access; /* one of its sites', with that site's stack */
	const struct stack *stack;
	uint64_t width; /* 0 if it is not known */
	uint64_t sightings;
	uint64_t writes;   /* of those */
	uint64_t modified; /* samples that found the line so */
	uint64_t first_ns;
	uint64_t last_ns;
};

struct shared_line {
	struct owner owner; /* with the object, that of the use with most samples */
	const struct data_object *object;
	uint64_t position; /* of its first byte: an address, or an offset in shared memory */
	bool in_focus;
	struct sample_sum modified; /* the weight is the primary value's */

	enum sharing_verdict verdict;
	const char *why_unclear;
	const struct line_use *writer; /* these two show the verdict best, unless it is unclear */
	const struct line_use *victim;

	ARRAY(const struct line_use *) uses; /* by offset */
	DICT(struct line_use_key, struct line_use) by_key;
	struct stack_sum sums[]; /* one for each value */
};

struct shared_line_key {
	const char *host;
	uint64_t memory;
	uint64_t number;
};

/* Borrows from the profile. A zeroed one is empty. */
struct shared_lines {
	ARRAY(const struct shared_line *) list; /* those in focus, the most contended first */
	struct sample_sum unplaced;		/* modified, on lines that were not kept */
	uint64_t
		telling_loads; /* in focus, and with a source that says where they found the line */
	DICT(struct shared_line_key, struct shared_line) by_key;
};

/* It stays empty unless the primary value is of loads. A verdict rests on every thread's uses. */
int shared_lines_build(struct shared_lines *lines, const struct weighted_stacks *weighted);
void shared_lines_free(struct shared_lines *lines);

/* sharing_verdict.c */

/* Sets the verdict, once the uses are listed. */
int shared_line_judge(struct shared_line *line);

/* sharing_words.c */

/* "workers[1].hits" or "struct counters.hits"; NULL if neither is known. */
const char *line_use_member(const struct profile *profile, const struct line_use *use,
			    char text[OBJECT_LABEL_SIZE]);
/* The line's variable without a member, or its mapping. Returns `text`. */
const char *shared_line_object(const struct shared_line *line, char text[OBJECT_LABEL_SIZE]);
/* The verdict as a sentence, with raw names. Returns `text`. */
const char *shared_line_sentence(const struct profile *profile, const struct shared_line *line,
				 char text[VERDICT_TEXT_SIZE]);
