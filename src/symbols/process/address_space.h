/* SPDX-License-Identifier: BSD-2-Clause */
/* The executable mappings of one program in one process, over time. */
#pragma once

#include "base/array.h"
#include "symbols/process/proc.h"

#define FOREVER UINT64_MAX

enum backing_kind {
	BACKING_FILE,
	BACKING_VDSO,
	BACKING_ANONYMOUS,
};

/* What one mmap() mapped. Its pieces, and forked children, share it. */
struct backing {
	unsigned int holders;
	enum backing_kind kind;
	struct inode_id id;
	uint64_t seen_ns;	/* when the mapping is known to have held this inode */
	struct code_file *file; /* held; NULL until it is found */
	bool searched;		/* with full effort, for a sample */
	bool deleted;
	char path[];
};

struct mapping_span {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	uint64_t since_ns;
	uint64_t until_ns;
	struct backing *backing; /* held */
};

struct span_list {
	ARRAY(struct mapping_span) spans;
};

/* A zeroed one is empty. */
struct address_space {
	struct span_list current; /* by address */
	struct span_list replaced;
	struct span_list doubted; /* current before a gap in the side band */
};

void address_space_free(struct address_space *space);
/* For a forked child, whose `space` is empty. */
int address_space_copy(struct address_space *space, const struct address_space *parent);
/* Replaces what was there from `time_ns` on. */
int address_space_map(struct address_space *space, const struct mapped_range *range,
		      uint64_t time_ns);
/* Adds a mapping that was there at `seen_ns` where none is known, as valid from `since_ns`. */
int address_space_fill(struct address_space *space, const struct mapped_range *range,
		       uint64_t since_ns, uint64_t seen_ns);
/* Anything may have been mapped since: nothing holds past `time_ns` until a fill confirms it. */
int address_space_doubt(struct address_space *space, uint64_t time_ns);
void address_space_forget_before(struct address_space *space, uint64_t time_ns);
/* Valid until the space changes. NULL if nothing is known to have been there. */
const struct mapping_span *address_space_find(const struct address_space *space, uint64_t address,
					      uint64_t time_ns);
