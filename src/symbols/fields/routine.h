/* SPDX-License-Identifier: BSD-2-Clause */
/* A function's instructions, in basic blocks, with the variables that live at each. */
#pragma once

#include "symbols/elf/reader.h"
#include "symbols/fields/operation.h"
#include "symbols/fields/variables.h"

#define NO_BLOCK UINT32_MAX

struct disassembler {
	const struct instruction_set *set;
	csh handle;
	cs_insn *instruction;
};

/* False for a machine that is neither x86-64 nor arm64. Close it in any case. */
bool disassembler_open(struct disassembler *disassembler, const struct elf_file *elf);
void disassembler_close(struct disassembler *disassembler);
/* One that cannot be decoded has GAP_UNDECODED, and a size of 0 unless all sizes are alike. */
void disassemble(const struct disassembler *disassembler, const uint8_t *bytes, size_t size,
		 uint64_t address, struct operation *operation);

struct decoded {
	struct operation operation;
	uint32_t block;
	ARRAY(const struct binding *) bindings;
};

struct block {
	uint32_t first, end; /* in `code` */
	uint32_t next[2];    /* or NO_BLOCK */
	uint32_t rank;	     /* in `order` */
	bool is_case;	     /* no direct jump leads here, so a switch or an exception must */
};

/*
 * One block has no code, and stands between the jumps of all switches and all cases, since their
 * tables are not read. A zeroed one is empty.
 */
struct routine {
	struct variables variables;
	ARRAY(struct decoded) code; /* by address */
	ARRAY(struct block) blocks;
	ARRAY(uint32_t) order; /* reverse postorder from the entry, and then the other blocks */
	size_t nr_reachable;
	uint32_t dispatcher;
};

/* Free it even after a failure. */
enum field_gap routine_read(struct routine *routine, const struct disassembler *disassembler,
			    const struct elf_file *elf, struct types *types, Dwarf_Die *function);
void routine_free(struct routine *routine);

/* The index of the first instruction at or after `address`. */
size_t routine_seek(const struct routine *routine, uint64_t address);
/* The instruction that starts at `address`, or NULL. */
struct decoded *routine_find(const struct routine *routine, uint64_t address);
/* Steps through a block's successors, from a `cursor` of 0 until it returns NO_BLOCK. */
uint32_t routine_successor(const struct routine *routine, uint32_t block, uint32_t *cursor);
/* Fills `blocks` and `order`. */
bool routine_connect(struct routine *routine, uint64_t entry, uint8_t sp);
