/* SPDX-License-Identifier: BSD-2-Clause */
/* What an instruction does with addresses, in terms that x86-64 and arm64 share. */
#pragma once

#include <capstone/capstone.h>

#include "symbols/data_field.h"
#include "symbols/unwind/instruction.h"

/* General registers have their numbers in DWARF. These follow them. */
enum {
	GENERAL_REGISTERS = 32,
	SCRATCH = GENERAL_REGISTERS, /* holds an operand that comes from memory */
	TRACKED_REGISTERS,
	ZERO = TRACKED_REGISTERS,
	UNTRACKED, /* a vector register, or a part of a general one */
};

enum step_kind {
	STEP_SUM,     /* to = a + b * scale + constant */
	STEP_PRODUCT, /* to = a + b * c */
	STEP_AND,     /* to = a & constant */
	STEP_OR,      /* to = a | constant */
	STEP_EITHER,  /* to = a or b */
	STEP_ADDRESS, /* to = the operand's address */
	STEP_LOAD,    /* to = the bytes at that address plus constant */
	STEP_STORE,   /* those bytes = a */
};

struct step {
	uint8_t kind;
	uint8_t to, a, b, c;
	uint8_t width; /* in bytes */
	int64_t scale;
	int64_t constant;
};

struct memory_operand {
	uint8_t base, index;
	bool in_file; /* the displacement is an address in the file, as from the program counter */
	int64_t scale;
	int64_t displacement;
	uint8_t width;
};

#define STEP_LIMIT 3
#define LONGEST_INSTRUCTION 15

struct operation {
	uint64_t address;
	uint64_t target; /* of a direct jump */
	uint8_t size;
	uint8_t nr_steps;
	bool is_padding;
	bool fuses;    /* with a conditional jump that follows, into one operation of the CPU */
	bool modifies; /* it reads its operand in memory and writes it back; only known on x86 */
	enum flow flow;
	enum field_gap gap; /* why `operand` is not what it accesses */
	enum field_use use;
	uint32_t clobbers; /* a bit for each register that is unknown after the steps */
	struct memory_operand operand;
	struct step steps[STEP_LIMIT];
};

struct instruction_set {
	uint16_t machine;
	cs_arch arch;
	cs_mode mode;
	uint8_t sp;
	uint8_t fixed_size; /* of every instruction; 0 if they differ */
	int entry_sp;	    /* at a function's start, from its canonical frame address */
	uint32_t results;   /* the registers in which a call returns; the first is number 0 */
	uint8_t arguments[2];
	uint32_t got_relocation, relative_relocation;
	/* `operation` starts as one that accesses nothing and goes on to the next. */
	void (*translate)(csh handle, const cs_insn *instruction, struct operation *operation);
};

extern const struct instruction_set x86_64_instructions, arm64_instructions;

static inline void operation_add(struct operation *operation, struct step step)
{
	operation->steps[operation->nr_steps++] = step;
}

static inline void operation_sum(struct operation *operation, uint8_t width, uint8_t to, uint8_t a,
				 uint8_t b, int64_t scale, int64_t constant)
{
	operation_add(operation, (struct step){ STEP_SUM, to, a, b, ZERO, width, scale, constant });
}

static inline void operation_clobber(struct operation *operation, uint8_t number)
{
	if (number < GENERAL_REGISTERS)
		operation->clobbers |= UINT32_C(1) << number;
}
