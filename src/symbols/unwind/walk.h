/* SPDX-License-Identifier: BSD-2-Clause */
/* The state of unwinding a copied stack, and the two ways of stepping to a caller. */
#pragma once

#include "symbols/unwind/rules.h"
#include "symbols/unwind/unwind.h"

struct walk {
	const struct code_map *map;
	struct registers registers;
	struct stack_memory memory;
	bool interrupted; /* `pc` is no return address */
	bool cut;
	bool left_goroutine;   /* Go's system stack is the first copy, and else the second */
	uint64_t goroutine_sp; /* on the system stack: where the goroutine left off, or 0 */
	int switches;	       /* of stacks, by frame pointer */
	enum stack_end end;    /* why the last step failed */
	int failure;	       /* lack of memory, which ends the walk */
};

static inline bool walk_stop(struct walk *walk, enum stack_end end)
{
	walk->end = end;
	return false;
}

/* Each moves the walk to the caller, or sets `end` and leaves the registers alone. */
bool step_by_rule(struct walk *walk, const struct unwind_rule *rule);
bool step_by_frame_pointer(struct walk *walk);

/* For code that has no rule. `facts` are inspected; `callee` is NULL for the leaf. */
bool step_without_rule(struct walk *walk, struct code_address *code,
		       const struct code_address *callee, const struct place_facts *facts);
