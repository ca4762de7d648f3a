// SPDX-License-Identifier: BSD-2-Clause
#include <elf.h>

#include "symbols/fields/operation.h"

enum {
	RAX = 0,
	RDX = 1,
	RCX = 2,
	RSI = 4,
	RDI = 5,
	RBP = 6,
	RSP = 7,
	R11 = 11,
};

#define LETTERED(x)                                                                              \
	{                                                                                        \
		X86_REG_R##x##X, X86_REG_E##x##X, X86_REG_##x##X, X86_REG_##x##L, X86_REG_##x##H \
	}
#define NAMED(x)                                                        \
	{                                                               \
		X86_REG_R##x, X86_REG_E##x, X86_REG_##x, X86_REG_##x##L \
	}
#define NUMBERED(n)                                                             \
	{                                                                       \
		X86_REG_R##n, X86_REG_R##n##D, X86_REG_R##n##W, X86_REG_R##n##B \
	}

/* In DWARF's order, each from its widest part down. */
static const x86_reg parts[][5] = {
	LETTERED(A),  LETTERED(D),  LETTERED(C),  LETTERED(B),	NAMED(SI),    NAMED(DI),
	NAMED(BP),    NAMED(SP),    NUMBERED(8),  NUMBERED(9),	NUMBERED(10), NUMBERED(11),
	NUMBERED(12), NUMBERED(13), NUMBERED(14), NUMBERED(15),
};

static uint8_t find_register(unsigned int name, size_t nr_parts)
{
	if (name == X86_REG_INVALID || name == X86_REG_RIZ)
		return ZERO;
	for (size_t part = 0; part < nr_parts; part++) {
		for (size_t number = 0; number < ARRAY_SIZE(parts); number++) {
			if (parts[number][part] == name)
				return number;
		}
	}
	return UNTRACKED;
}

/* Only the 64-bit and 32-bit names stand for a whole register. */
static uint8_t whole_register(unsigned int name)
{
	return find_register(name, 2);
}

static void clobber(struct operation *operation, unsigned int name)
{
	operation_clobber(operation, find_register(name, ARRAY_SIZE(parts[0])));
}

static bool modifies_first_operand(unsigned int id)
{
	static const x86_insn ids[] = {
		X86_INS_ADC, X86_INS_ADD,     X86_INS_AND,	  X86_INS_BTC,	     X86_INS_BTR,
		X86_INS_BTS, X86_INS_CMPXCHG, X86_INS_CMPXCHG16B, X86_INS_CMPXCHG8B, X86_INS_DEC,
		X86_INS_INC, X86_INS_NEG,     X86_INS_NOT,	  X86_INS_OR,	     X86_INS_ROL,
		X86_INS_ROR, X86_INS_SAL,     X86_INS_SAR,	  X86_INS_SBB,	     X86_INS_SHL,
		X86_INS_SHR, X86_INS_SUB,     X86_INS_XADD,	  X86_INS_XCHG,	     X86_INS_XOR,
	};

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		if (ids[i] == id)
			return true;
	}
	return false;
}

static void read_operand(const cs_insn *instruction, struct operation *operation)
{
	const cs_x86 *x86 = &instruction->detail->x86;

	for (const cs_x86_op *op = x86->operands; op < x86->operands + x86->op_count; op++) {
		if (op->type != X86_OP_MEM)
			continue;
		operation->operand = (struct memory_operand){ whole_register(op->mem.base),
							      whole_register(op->mem.index),
							      false,
							      op->mem.scale,
							      op->mem.disp,
							      op->size };
		operation->modifies = op == x86->operands ? modifies_first_operand(instruction->id)
							  : instruction->id == X86_INS_XCHG;
		if (op != x86->operands)
			operation->use = x86->operands->type == X86_OP_MEM ? USE_EITHER : USE_READ;
		else if (strstr(instruction->mnemonic, "mov") ||
			 strstr(instruction->mnemonic, "stos"))
			operation->use = USE_WRITTEN;
		if (op->mem.base == X86_REG_RIP) {
			operation->operand.base = ZERO;
			operation->operand.in_file = true;
			operation->operand.displacement +=
				(int64_t)(instruction->address + instruction->size);
		}
		operation->gap = op->mem.segment == X86_REG_FS || op->mem.segment == X86_REG_GS
					 ? GAP_THREAD_LOCAL
					 : GAP_NONE;
	}
}

/* movs, cmps, stos, lods and scas. */
static bool is_string_instruction(const cs_x86 *x86)
{
	uint8_t code = x86->opcode[0];

	return x86->op_count == 2 &&
	       ((code >= 0xa4 && code <= 0xa7) || (code >= 0xaa && code <= 0xaf));
}

/* The register that holds an operand, after a load if need be. ZERO for a constant. */
static uint8_t fetch(struct operation *operation, const cs_x86_op *op)
{
	if (op->type != X86_OP_MEM)
		return op->type == X86_OP_REG ? whole_register(op->reg) : ZERO;
	operation_add(operation, (struct step){ STEP_LOAD, SCRATCH, .width = op->size });
	return SCRATCH;
}

static int64_t constant_of(const cs_x86_op *op, uint8_t width)
{
	if (op->type != X86_OP_IMM)
		return 0;
	return width == sizeof(int32_t) ? (int32_t)op->imm : op->imm;
}

/* The step of an instruction that computes its first operand; false for any other. */
static bool compute(csh handle, const cs_insn *instruction, struct operation *operation,
		    struct step *step)
{
	const cs_x86 *x86 = &instruction->detail->x86;
	const cs_x86_op *first = &x86->operands[0], *second = &x86->operands[1],
			*last = &x86->operands[x86->op_count - 1];
	int64_t constant = constant_of(last, first->size);
	int sign = instruction->id == X86_INS_SUB || instruction->id == X86_INS_DEC ? -1 : 1;

	switch (instruction->id) {
	case X86_INS_MOV:
	case X86_INS_MOVABS:
	case X86_INS_MOVSXD:
		step->a = fetch(operation, second);
		step->constant = constant;
		step->width = instruction->id == X86_INS_MOVSXD ? sizeof(int32_t) : step->width;
		return true;
	case X86_INS_LEA:
		step->kind = STEP_ADDRESS;
		return true;
	case X86_INS_ADD:
	case X86_INS_SUB:
		step->a = fetch(operation, first);
		step->b = fetch(operation, second);
		step->scale = sign;
		step->constant = sign * constant;
		return true;
	case X86_INS_INC:
	case X86_INS_DEC:
		step->a = fetch(operation, first);
		step->constant = sign;
		return true;
	case X86_INS_NEG:
		step->b = fetch(operation, first);
		step->scale = -1;
		return true;
	case X86_INS_SHL:
	case X86_INS_SAL:
		if (last->type != X86_OP_IMM || constant < 0 || constant >= 32)
			return false;
		step->b = fetch(operation, first);
		step->scale = INT64_C(1) << constant;
		return true;
	case X86_INS_IMUL:
		if (x86->op_count == 1)
			return false;
		step->kind = x86->op_count == 2 ? STEP_PRODUCT : STEP_SUM;
		step->b = fetch(operation, second);
		step->c = whole_register(first->reg);
		step->scale = constant;
		return true;
	case X86_INS_AND:
	case X86_INS_OR:
		if (last->type != X86_OP_IMM)
			return false;
		step->kind = instruction->id == X86_INS_AND ? STEP_AND : STEP_OR;
		step->a = fetch(operation, first);
		step->constant = constant;
		return true;
	case X86_INS_XOR:
		return first->type == X86_OP_REG && second->type == X86_OP_REG &&
		       first->reg == second->reg;
	default:
		if (!cs_insn_group(handle, instruction, X86_GRP_CMOV) || x86->op_count != 2)
			return false;
		step->kind = STEP_EITHER;
		step->a = fetch(operation, first);
		step->b = fetch(operation, second);
		return true;
	}
}

static bool translate_arithmetic(csh handle, const cs_insn *instruction,
				 struct operation *operation)
{
	const cs_x86 *x86 = &instruction->detail->x86;
	const cs_x86_op *first = &x86->operands[0];
	struct step step = { STEP_SUM, SCRATCH, ZERO, ZERO, ZERO, first->size, 0, 0 };

	if (!x86->op_count || first->type == X86_OP_IMM || first->size < sizeof(int32_t))
		return false;
	if (first->type == X86_OP_REG)
		step.to = whole_register(first->reg);
	if (step.to > SCRATCH || !compute(handle, instruction, operation, &step))
		return false;
	/* A plain store keeps its register, whose type the target may tell. */
	if (step.to == SCRATCH && instruction->id == X86_INS_MOV && step.a != ZERO) {
		operation_add(operation,
			      (struct step){ STEP_STORE, .a = step.a, .width = first->size });
		return true;
	}
	operation_add(operation, step);
	if (step.to == SCRATCH)
		operation_add(operation,
			      (struct step){ STEP_STORE, .a = SCRATCH, .width = first->size });
	return true;
}

/* Capstone's lists of written registers have holes, so the first operand always counts. */
static void translate_unknown(csh handle, const cs_insn *instruction, struct operation *operation)
{
	const cs_x86 *x86 = &instruction->detail->x86;
	const cs_x86_op *first = &x86->operands[0];
	uint8_t nr_read, nr_written;
	cs_regs read, written;

	if (cs_regs_access(handle, instruction, read, &nr_read, written, &nr_written))
		operation->clobbers = ~(UINT32_C(1) << RSP);
	else
		while (nr_written)
			clobber(operation, written[--nr_written]);
	if (x86->op_count > 1 && first->type == X86_OP_REG)
		clobber(operation, first->reg);
	if (x86->op_count && first->type == X86_OP_MEM)
		operation_add(operation,
			      (struct step){ STEP_STORE, .a = UNTRACKED, .width = first->size });
}

static void use_stack(struct operation *operation, struct step step, int change)
{
	if (operation->gap == GAP_NO_ACCESS) {
		operation->gap = GAP_STACK;
		operation->operand =
			(struct memory_operand){ RSP, ZERO, false, 0, MIN(change, 0), 8 };
		operation_add(operation, step);
	}
	operation_sum(operation, sizeof(uint64_t), RSP, RSP, ZERO, 0, change);
}

static bool translate_control(csh handle, const cs_insn *instruction, struct operation *operation)
{
	const cs_x86_op *first = &instruction->detail->x86.operands[0];

	if (cs_insn_group(handle, instruction, CS_GRP_CALL))
		operation->flow = FLOW_CALL;
	else if (cs_insn_group(handle, instruction, CS_GRP_RET))
		operation->flow = FLOW_RETURN;
	else if (!cs_insn_group(handle, instruction, CS_GRP_JUMP))
		return false;
	else if (first->type != X86_OP_IMM)
		operation->flow = FLOW_INDIRECT;
	else
		operation->flow = instruction->id == X86_INS_JMP ? FLOW_JUMP : FLOW_BRANCH;
	if (first->type == X86_OP_IMM)
		operation->target = first->imm;
	if (operation->gap == GAP_NO_ACCESS &&
	    (operation->flow == FLOW_CALL || operation->flow == FLOW_RETURN))
		operation->gap = GAP_STACK;
	return true;
}

static void translate(csh handle, const cs_insn *instruction, struct operation *operation)
{
	const cs_x86 *x86 = &instruction->detail->x86;
	const cs_x86_op *first = &x86->operands[0];
	uint8_t named = first->type == X86_OP_REG ? whole_register(first->reg) : UNTRACKED;

	read_operand(instruction, operation);
	switch (instruction->id) {
	case X86_INS_NOP:
	case X86_INS_INT3:
		operation->is_padding = true;
		operation->gap = GAP_NO_ACCESS;
		return;
	case X86_INS_UD2:
	case X86_INS_HLT:
		operation->flow = FLOW_STOP;
		return;
	case X86_INS_CMP:
	case X86_INS_TEST:
		operation->fuses = true;
		return;
	case X86_INS_BT:
		return;
	case X86_INS_CDQE:
		operation_sum(operation, sizeof(int32_t), RAX, RAX, ZERO, 0, 0);
		return;
	case X86_INS_PUSH:
		use_stack(operation, (struct step){ STEP_STORE, .a = named, .width = 8 }, -8);
		return;
	case X86_INS_POP:
		use_stack(operation, (struct step){ STEP_LOAD, named, .width = 8 }, 8);
		return;
	case X86_INS_LEAVE:
		operation->gap = GAP_STACK;
		operation_sum(operation, sizeof(uint64_t), RSP, RBP, ZERO, 0, 8);
		operation_clobber(operation, RBP);
		return;
	case X86_INS_ADD:
	case X86_INS_SUB:
	case X86_INS_AND:
		operation->fuses = first->type == X86_OP_REG;
		break;
	case X86_INS_LEA:
		operation->gap = GAP_NO_ACCESS;
		break;
	case X86_INS_SYSCALL:
		operation->clobbers = 1 << RAX | 1 << RCX | 1 << R11;
		break;
	case X86_INS_CMPXCHG:
		operation_clobber(operation, RAX);
		break;
	case X86_INS_XCHG:
	case X86_INS_XADD:
		if (x86->operands[1].type == X86_OP_REG)
			clobber(operation, x86->operands[1].reg);
		break;
	default:
		break;
	}
	if (operation->gap != GAP_NO_ACCESS && is_string_instruction(x86)) {
		operation->gap = GAP_BLOCK;
		operation->clobbers = 1 << RAX | 1 << RCX | 1 << RSI | 1 << RDI;
	} else if (!translate_control(handle, instruction, operation) &&
		   !translate_arithmetic(handle, instruction, operation)) {
		translate_unknown(handle, instruction, operation);
	}
}

const struct instruction_set x86_64_instructions = {
	.machine = EM_X86_64,
	.arch = CS_ARCH_X86,
	.mode = CS_MODE_64,
	.sp = RSP,
	.entry_sp = -8,
	.results = 1 << RAX | 1 << RDX,
	.arguments = { RDI, RSI },
	.got_relocation = R_X86_64_GLOB_DAT,
	.relative_relocation = R_X86_64_RELATIVE,
	.translate = translate,
};
