/* SPDX-License-Identifier: BSD-2-Clause */
/* The mappings of one program in one process, over time: its code, or a layer of its data. */
#pragma once

#include "base/array.h"
#include "symbols/process/proc.h"

#define FOREVER UINT64_MAX

enum backing_kind {
	BACKING_FILE,
	BACKING_VDSO,
	BACKING_ANONYMOUS,
};

/* How memory compares with the text of a file that was mapped there before. */
enum likeness {
	LIKENESS_UNCHECKED,
	LIKENESS_SAME,
	LIKENESS_OTHER,
	LIKENESS_UNKNOWN, /* it had gone, or we may not read it */
	LIKENESSES,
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
	bool is_program;
	bool took_over; /* other code was at its address before */

	struct backing *original; /* held; the file that this may be a copy of, or NULL */
	uint64_t original_start;  /* the address of that file's offset 0 */
	enum likeness likeness;
	struct allocation *allocation; /* owned; only for data */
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
	bool may_have_copies;
	bool forgot_some; /* that were replaced, before their time */
};

/* With one holder. NULL for lack of memory. */
struct backing *backing_new(const struct mapped_range *range, uint64_t seen_ns);
void backing_release(struct backing *backing);
DEFINE_CLEANUP(struct backing *, backing_release)
/* Whether it is anonymous, or of a deleted file such as a memfd or one on hugetlbfs. */
bool mapping_may_be_copy(const struct mapped_range *range);

void address_space_free(struct address_space *space);
/* For a forked child, whose `space` is empty. */
int address_space_copy(struct address_space *space, const struct address_space *parent);
/* Replaces what was there from `time_ns` on. */
int address_space_map(struct address_space *space, const struct mapped_range *range,
		      uint64_t time_ns);
/* The same for data. It leaves the spans for which `stays` is true, which may be NULL. */
int address_space_put(struct address_space *space, struct mapping_span span,
		      bool (*stays)(const struct mapping_span *known,
				    const struct mapping_span *span));
/* Adds a mapping that was there at `seen_ns` where none is known, as valid from `since_ns`. */
int address_space_fill(struct address_space *space, const struct mapped_range *range,
		       uint64_t since_ns, uint64_t seen_ns);
/* Anything may have been mapped since: nothing holds past `time_ns` until a fill confirms it. */
int address_space_doubt(struct address_space *space, uint64_t time_ns);
void address_space_forget_before(struct address_space *space, uint64_t time_ns);
/* Valid until the space changes. NULL if nothing is known to have been there. */
const struct mapping_span *address_space_find(const struct address_space *space, uint64_t address,
					      uint64_t time_ns);
/* The nearest current span that starts above `address`, or the nearest that does not; or NULL. */
const struct mapping_span *address_space_beside(const struct address_space *space, uint64_t address,
						bool above);
