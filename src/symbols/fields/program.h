/* SPDX-License-Identifier: BSD-2-Clause */
/* What all functions of a file share, and what an address means in it. */
#pragma once

#include "symbols/fields/routine.h"
#include "symbols/fields/value.h"
#include "symbols/symbol_table.h"

struct typed_program {
	const struct elf_file *elf;
	const struct symbol_table *symbols;
	struct effort_limit effort;
	struct disassembler disassembler;
	struct unit_index units;
	struct types types;
	SET(struct pointer_origin) origins;
	DICT(uint64_t, uint64_t) got; /* the address in each slot that leads into this file */
	bool has_got;
};

/* A variable with an address: a global one, or one in the frame. */
struct object {
	const char *name;
	struct data_type *type;
	int64_t start;
};

/* The global variable that holds `address`. */
bool program_global(struct typed_program *program, int64_t address, struct object *object);
/* The address that a slot of the global offset table holds, or 0. */
uint64_t program_got_entry(struct typed_program *program, uint64_t slot);
/* A constant in the code, which is an address if the program's place in memory is fixed. */
struct value program_constant(struct typed_program *program, int64_t constant);
struct value program_pointer(struct typed_program *program, struct data_type *type,
			     struct pointer_origin origin);
void program_free(struct typed_program *program);
