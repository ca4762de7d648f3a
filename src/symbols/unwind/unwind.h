/* SPDX-License-Identifier: BSD-2-Clause */
/* Turns the user side of a sample into frames, and says why they stop. */
#pragma once

#include "symbols/user_stack.h"

/* The code of the process when the sample was taken. */
struct code_map {
	/* `found->file` is NULL if nothing executable is there. Fails only for lack of memory. */
	int (*find)(void *context, uint64_t address, struct code_address *found);
	void *context;
};

/* 0 if the sample has none. */
uint64_t unwind_leaf_address(const struct user_sample *sample);
int unwind_stack_copy(const struct code_map *map, const struct user_sample *sample,
		      struct user_stack *stack);
/* `depth_limit` is the most frames that the kernel follows. */
int unwind_address_list(const struct code_map *map, const struct user_sample *sample,
			size_t depth_limit, struct user_stack *stack);
