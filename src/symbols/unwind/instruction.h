/* SPDX-License-Identifier: BSD-2-Clause */
/* What one instruction does to the flow of control and to the stack. */
#pragma once

#include "symbols/unwind/arch.h"

enum flow {
	FLOW_NEXT,
	FLOW_CALL,
	FLOW_JUMP,
	FLOW_BRANCH,   /* a jump that may not be taken */
	FLOW_INDIRECT, /* a jump through a register or memory */
	FLOW_RETURN,
	FLOW_STOP, /* a trap, or bytes that are not understood */
};

enum assignment {
	ASSIGN_NOTHING,
	ASSIGN_OTHER, /* sp gets the frame pointer's value, or the frame pointer that of sp */
	ASSIGN_UNKNOWN,
};

enum transfer_kind {
	TRANSFER_NONE,
	TRANSFER_SAVE,
	TRANSFER_LOAD,
};

/* The registers that hold something of the caller. x86 has no link register. */
enum tracked {
	TRACKED_FP,
	TRACKED_LINK,
	NR_TRACKED,
};

/* The effects come about in the order of the fields. */
struct instruction {
	size_t size;
	bool addresses_by_fp;
	enum assignment sp;
	struct transfer {
		enum transfer_kind kind;
		int32_t offset; /* from sp */
	} transfers[NR_TRACKED];
	int64_t sp_change;
	enum assignment fp;
	int32_t fp_change;
	enum flow flow;
	uint64_t distance; /* of a direct jump, from the next instruction */
};

struct instruction arch_decode(const uint8_t code[static CODE_WINDOW], size_t word_size);

/* For the decoders. Registers have the numbers of rule.h, and any others are ignored. */

static inline void instruction_overwrite(struct instruction *instruction, uint32_t to)
{
	if (to == REGISTER_SP)
		instruction->sp = ASSIGN_UNKNOWN;
	else if (to == REGISTER_FP)
		instruction->fp = ASSIGN_UNKNOWN;
}

static inline void instruction_add(struct instruction *instruction, uint32_t to, uint32_t from,
				   int32_t amount)
{
	if (to == REGISTER_SP && (from == REGISTER_SP || from == REGISTER_FP)) {
		instruction->sp = from == REGISTER_FP ? ASSIGN_OTHER : ASSIGN_NOTHING;
		instruction->sp_change = amount;
	} else if (to == REGISTER_FP && from == REGISTER_SP) {
		instruction->fp = ASSIGN_OTHER;
		instruction->fp_change = amount;
	} else {
		instruction_overwrite(instruction, to);
	}
}

static inline void instruction_transfer(struct instruction *instruction, enum transfer_kind kind,
					uint32_t number, int32_t offset)
{
	if (number == REGISTER_FP || number == REGISTER_RA)
		instruction->transfers[number == REGISTER_FP ? TRACKED_FP : TRACKED_LINK] =
			(struct transfer){ kind, offset };
}
