/* SPDX-License-Identifier: BSD-2-Clause */
/* What goes into the unwinder, and what comes out. */
#pragma once

#include "symbols/frame.h"

#define STACK_DEPTH_LIMIT 1024

/* The user side of a sample or wait. Pids are in the tool's namespace; times are now_ns()'s. */
struct user_sample {
	int pid;
	uint64_t time_ns;

	/* Either addresses, leaf first, from frame pointers or branch records... */
	const uint64_t *addresses;
	size_t nr_addresses;
	bool from_branches; /* callers are call instructions, not return addresses */
	bool leaf_only;	    /* nothing more was asked for */

	/* ...or the kernel's struct pt_regs of user mode, and a copy of the stack. */
	const uint64_t *registers;
	const void *stack;
	uint64_t stack_address; /* of stack[0]; above sp if sp's own page was absent */
	size_t stack_size;
	bool stack_cut; /* the last copy stopped at its limit */

	/* Pairs of words may follow the registers: the records that the frame pointer leads to. */
	size_t nr_register_words;
	/* A copy of the stack that the thread switched from may follow the first copy. */
	uint64_t second_address;
	size_t second_size;
	bool left_goroutine; /* that one starts a word below a goroutine's saved stack pointer */
};

struct user_stack {
	enum stack_end end;
	bool skips_callers; /* it is complete, but its frame pointers passed over some */
	size_t depth;
	struct code_address frames[STACK_DEPTH_LIMIT]; /* leaf first */
};
