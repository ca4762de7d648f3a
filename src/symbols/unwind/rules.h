/* SPDX-License-Identifier: BSD-2-Clause */
/* The rule for each instruction of one file: from CFI, else from the code; looked up only once. */
#pragma once

#include "base/dict.h"
#include "symbols/symbol_table.h"
#include "symbols/unwind/cfi.h"

/* A place in a file as a stack holds it. */
struct frame_place {
	uint64_t offset;  /* moved back into the call, unless it was interrupted */
	bool interrupted; /* by a sample or a signal */
};

/* A zeroed one is empty. */
struct rules {
	struct cfi cfi;
	struct dict by_place; /* of struct place_facts */
	struct dict distinct; /* the keys are struct unwind_rule */
};

struct place_facts {
	const struct unwind_rule *rule; /* NULL if there is none */
	bool start_checked;
	bool starts_thread;
};

/* Valid until the next call. NULL when out of memory. */
struct place_facts *rules_find(struct rules *rules, const struct elf_file *elf,
			       struct frame_place place);
void rules_free(struct rules *rules);

/* Whether the function at `offset` is the first of its thread, or the one that calls main(). */
bool is_thread_start(const struct elf_file *elf, const struct symbol_table *symbols,
		     uint64_t offset);
