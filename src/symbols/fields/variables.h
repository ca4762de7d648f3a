/* SPDX-License-Identifier: BSD-2-Clause */
/* What a function's DWARF says of its registers, its frame and its calls. */
#pragma once

#include "symbols/fields/types.h"

/* In place of a register: the canonical frame address. */
#define FRAME_ADDRESS UINT8_MAX

/* A variable, or a piece of one, over a range of instructions. */
struct binding {
	uint64_t start;
	uint64_t end;
	const char *name; /* may be NULL */
	/* In memory, it is the variable's. Otherwise it is what the variable points to. */
	struct data_type *type;
	bool in_memory; /* at base + offset; otherwise that sum is its value */
	uint8_t base;
	int64_t offset;
	uint64_t piece_start; /* within the variable */
	uint64_t piece_size;  /* 0 for all of it */
};

struct callee {
	struct data_type *result; /* what it returns a pointer to, or NULL */
	bool never_returns;
};

/* A zeroed one is empty. */
struct variables {
	ARRAY(struct binding) bindings;	       /* those of outer scopes first */
	DICT(uint64_t, struct callee) callees; /* by return address */
};

void variables_read(struct variables *variables, struct types *types, Dwarf_Die *function);
void variables_free(struct variables *variables);
