/* SPDX-License-Identifier: BSD-2-Clause */
/* From the contexts and calls of callgrind's dumps to the stacks of a profile. */
#pragma once

#include "profile/profile.h"
#include "simulate/dump.h"
#include "symbols/symbolizer.h"

#define SIMULATED_DEPTH_LIMIT 256

/* The caller fills the first part, and leaves the rest zeroed. */
struct stack_builder {
	struct profile *profile;
	struct symbolizer *symbolizer;
	size_t max_depth;
	struct dump_counts total; /* of all dumps */

	struct dump_counts unknown; /* in code of no known file */
	struct dump_counts guessed; /* divided among calls from different inlined functions */
	DICT(struct loaded_file_key, struct code_file *) files;
	struct named_code locations;
	struct code_name name;
};

/*
 * Uses up the counts of the dump's calls. Its files must not have changed since `program_ns`.
 * Fails only for lack of memory.
 */
int stack_builder_add(struct stack_builder *builder, struct dump *dump, struct owner owner,
		      uint64_t program_ns);
void stack_builder_free(struct stack_builder *builder);
