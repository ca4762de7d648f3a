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
	DICT(uint64_t, struct place_facts) by_place;
	SET(struct unwind_rule) distinct;
	bool sought_python;
	bool has_python;
};

/* What the function at a place is to the stack that it runs on. */
enum role {
	ROLE_NONE,
	ROLE_STARTS_THREAD,  /* it is the first of its thread, or the one that calls main() */
	ROLE_GROWS_GO_STACK, /* its goroutine may have gone on elsewhere; then it is the first */
};

struct place_facts {
	const struct unwind_rule *rule; /* NULL if there is none */
	bool switches_stack;		/* `rule` needs the stack pointer from before the switch */

	/* Set by rules_inspect(). */
	bool inspected;
	bool follows_call;	  /* a return address could point here */
	bool keeps_frame_pointer; /* by its code, or by its language's convention */
	bool in_python;		  /* the file holds CPython */
	enum role role;
	uint64_t called; /* the offset that the call leads to, if it is a direct one; else 0 */
	const struct unwind_rule *inferred; /* from the code, if there is no `rule`; may be wrong */
};

/* Valid until the next call. NULL when out of memory. */
struct place_facts *rules_find(struct rules *rules, const struct elf_file *elf,
			       struct frame_place place);
/* Adds the facts that take symbols or a look at the code. Fails only for lack of memory. */
int rules_inspect(struct rules *rules, const struct elf_file *elf,
		  const struct symbol_table *symbols, struct frame_place place,
		  struct place_facts *facts);
void rules_free(struct rules *rules);

enum role role_at(const struct elf_file *elf, const struct symbol_table *symbols, uint64_t offset);
/* 0 if there is none of that name. */
uint64_t address_of_symbol(const struct symbol_table *symbols, const char *name);
