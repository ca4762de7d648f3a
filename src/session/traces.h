/* SPDX-License-Identifier: BSD-2-Clause */
/* Stacks that are unwound but not yet named, and the compact form in which they are kept. */
#pragma once

#include "base/array.h"
#include "base/dict.h"
#include "bpf/shared.h"
#include "symbols/user_stack.h"

#define LONGEST_TRACE (1 + MAX_FRAMES + STACK_DEPTH_LIMIT)

/* Has no padding, since it is part of a key. */
#define TRACE_HEAD                                                                        \
	uint16_t end; /* enum stack_end */                                                \
	uint8_t skips_callers;                                                            \
	uint8_t has_exact_leaf; /* on top of the frames of the interrupt that followed */ \
	uint16_t nr_kernel;                                                               \
	uint16_t nr_user

struct trace {
	TRACE_HEAD;
	struct code_address frames[]; /* leaf first */
};

/* Interned, so equal traces are equal pointers. */
struct kept_trace {
	TRACE_HEAD;
	uint8_t numbers[]; /* of its addresses, as varints */
};

enum trace_use {
	TRACE_UNUSED,
	TRACE_USED,   /* until the next sweep */
	TRACE_PINNED, /* for good */
};

/* A zeroed one is empty. */
struct traces {
	DICT(struct kept_trace, enum trace_use) kept;
	DICT(struct code_address, uint32_t) numbers;
	ARRAY(const struct code_address *) addresses; /* by number; NULL where one is free */
	size_t first_free;			      /* no number below this is */
	size_t nr_frames;			      /* of all that are kept */
};

/* With room for LONGEST_TRACE frames. The caller frees it. */
struct trace *trace_new(void);

/* NULL when out of memory. */
const struct kept_trace *traces_keep(struct traces *traces, const struct trace *trace);
/* Returns `into`, which is from trace_new(). */
struct trace *traces_expand(const struct traces *traces, const struct kept_trace *kept,
			    struct trace *into);
/* Accepts NULL. */
void traces_mark(struct traces *traces, const struct kept_trace *kept, enum trace_use use);
/* Frees those that were not marked since the last sweep, with the addresses that only they had. */
void traces_sweep(struct traces *traces);
void traces_free(struct traces *traces);
