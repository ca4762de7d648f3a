// SPDX-License-Identifier: BSD-2-Clause
/* Capstone's marks of written operands have holes here, so the mnemonic decides. */
#include <elf.h>

#include "symbols/fields/operation.h"

enum {
	FP = 29,
	LR = 30,
	SP = 31,
};

/* Four vector registers. */
#define WIDEST_TRANSFER 64

static uint8_t number_of(unsigned int name)
{
	if (name >= ARM64_REG_X0 && name <= ARM64_REG_X28)
		return name - ARM64_REG_X0;
	if (name >= ARM64_REG_W0 && name <= ARM64_REG_W30)
		return name - ARM64_REG_W0;
	switch (name) {
	case ARM64_REG_X29:
		return FP;
	case ARM64_REG_X30:
		return LR;
	case ARM64_REG_SP:
	case ARM64_REG_WSP:
		return SP;
	case ARM64_REG_INVALID:
	case ARM64_REG_XZR:
	case ARM64_REG_WZR:
		return ZERO;
	default:
		return UNTRACKED;
	}
}

static uint8_t register_in(const cs_arm64_op *op)
{
	return op->type == ARM64_OP_REG ? number_of(op->reg) : UNTRACKED;
}

static uint8_t width_of(const cs_arm64_op *op)
{
	unsigned int name = op->reg;

	if ((name >= ARM64_REG_W0 && name <= ARM64_REG_W30) || name == ARM64_REG_WZR ||
	    (name >= ARM64_REG_S0 && name <= ARM64_REG_S31))
		return 4;
	if (name >= ARM64_REG_Q0 && name <= ARM64_REG_Q31)
		return 16;
	return name >= ARM64_REG_V0 && name <= ARM64_REG_V31 ? WIDEST_TRANSFER : 8;
}

/* What the operand is multiplied by; 0 if it is changed in another way. */
static int64_t scale_of(const cs_arm64_op *op)
{
	if (op->shift.type == ARM64_SFT_INVALID)
		return 1;
	return op->shift.type == ARM64_SFT_LSL && op->shift.value < 32
		       ? INT64_C(1) << op->shift.value
		       : 0;
}

/* ldrb, ldrsh, ldrsw and their kin end in their width. */
static uint8_t transfer_width(const cs_insn *instruction)
{
	switch (instruction->mnemonic[strlen(instruction->mnemonic) - 1]) {
	case 'b':
		return 1;
	case 'h':
		return 2;
	case 'w':
		return 4;
	default:
		return width_of(&instruction->detail->arm64.operands[0]);
	}
}

static void translate_transfer(const cs_insn *instruction, int memory_at,
			       struct operation *operation)
{
	const cs_arm64 *arm64 = &instruction->detail->arm64;
	const cs_arm64_op *ops = arm64->operands, *memory = &ops[memory_at];
	bool loads = after_prefix(instruction->mnemonic, "ld");
	bool stores = after_prefix(instruction->mnemonic, "st");
	/* An exclusive store has its status first. */
	int first = stores && strchr(instruction->mnemonic, 'x');
	uint8_t base = number_of(memory->mem.base), width = transfer_width(instruction);

	operation->gap = GAP_NONE;
	operation->use = loads ? USE_READ : stores ? USE_WRITTEN : USE_EITHER;
	operation->operand = (struct memory_operand){
		base, number_of(memory->mem.index), false, scale_of(memory), memory->mem.disp, width
	};
	for (int i = 0; i < memory_at; i++) {
		if (i < first || (!loads && !stores))
			operation_clobber(operation, register_in(&ops[i]));
		else if (i - first < 2)
			operation_add(operation,
				      (struct step){ loads ? STEP_LOAD : STEP_STORE,
						     loads ? register_in(&ops[i]) : UNTRACKED,
						     register_in(&ops[i]), .width = width,
						     .constant = (int64_t)(i - first) * width });
	}
	if (memory_at + 1 == arm64->op_count && arm64->writeback)
		operation_sum(operation, 8, base, base, ZERO, 0, memory->mem.disp);
	else if (memory_at + 1 < arm64->op_count && memory[1].type == ARM64_OP_IMM)
		operation_sum(operation, 8, base, base, ZERO, 0, memory[1].imm);
	else if (memory_at + 1 < arm64->op_count)
		operation_sum(operation, 8, base, base, register_in(&memory[1]), 1, 0);
}

/* Sets b * scale + constant to the operand, times `sign`. */
static bool add_operand(struct step *step, const cs_arm64_op *op, int sign)
{
	if (op->type == ARM64_OP_IMM)
		return scale_of(op) &&
		       !__builtin_mul_overflow(step->width == 4 ? (int32_t)op->imm : op->imm,
					       sign * scale_of(op), &step->constant);
	step->b = register_in(op);
	step->scale = sign * scale_of(op);
	return step->scale;
}

static bool shift_left(struct step *step, uint8_t from, const cs_arm64_op *by)
{
	if (by->type != ARM64_OP_IMM || by->imm < 0 || by->imm >= 32)
		return false;
	step->b = from;
	step->scale = INT64_C(1) << by->imm;
	return true;
}

/* The step of an instruction that computes its first operand; false for any other. */
static bool compute(const cs_insn *instruction, struct operation *operation, struct step *step)
{
	const cs_arm64_op *ops = instruction->detail->arm64.operands;

	switch (instruction->id) {
	case ARM64_INS_MOV:
	case ARM64_INS_MOVZ:
		return add_operand(step, &ops[1], 1);
	case ARM64_INS_SXTW:
		step->width = 4;
		return add_operand(step, &ops[1], 1);
	case ARM64_INS_NEG:
		return add_operand(step, &ops[1], -1);
	case ARM64_INS_ADD:
	case ARM64_INS_SUB:
		step->a = register_in(&ops[1]);
		return add_operand(step, &ops[2], instruction->id == ARM64_INS_SUB ? -1 : 1);
	case ARM64_INS_LSL:
	case ARM64_INS_SBFIZ:
		return shift_left(step, register_in(&ops[1]), &ops[2]);
	case ARM64_INS_UBFIZ:
		/* With fewer bits it masks too, which leaves only the factor. */
		return shift_left(step, ops[3].imm >= 32 ? register_in(&ops[1]) : UNTRACKED,
				  &ops[2]);
	case ARM64_INS_MADD:
	case ARM64_INS_SMADDL:
	case ARM64_INS_UMADDL:
		step->a = register_in(&ops[3]);
		/* fallthrough */
	case ARM64_INS_MUL:
	case ARM64_INS_SMULL:
	case ARM64_INS_UMULL:
		step->kind = STEP_PRODUCT;
		step->b = register_in(&ops[1]);
		step->c = register_in(&ops[2]);
		return true;
	case ARM64_INS_AND:
	case ARM64_INS_ORR:
		step->kind = instruction->id == ARM64_INS_AND ? STEP_AND : STEP_OR;
		step->a = register_in(&ops[1]);
		return ops[2].type == ARM64_OP_IMM && add_operand(step, &ops[2], 1);
	case ARM64_INS_CSEL:
		step->kind = STEP_EITHER;
		step->a = register_in(&ops[1]);
		step->b = register_in(&ops[2]);
		return true;
	case ARM64_INS_ADR:
	case ARM64_INS_ADRP:
		step->kind = STEP_ADDRESS;
		operation->operand = (struct memory_operand){ ZERO, ZERO, true, 0, ops[1].imm, 0 };
		return true;
	default:
		return false;
	}
}

static enum flow flow_of(const cs_insn *instruction)
{
	arm64_cc condition = instruction->detail->arm64.cc;

	switch (instruction->id) {
	case ARM64_INS_B:
		return condition == ARM64_CC_INVALID ? FLOW_JUMP : FLOW_BRANCH;
	case ARM64_INS_CBZ:
	case ARM64_INS_CBNZ:
	case ARM64_INS_TBZ:
	case ARM64_INS_TBNZ:
		return FLOW_BRANCH;
	case ARM64_INS_BL:
	case ARM64_INS_BLR:
	case ARM64_INS_SVC:
		return FLOW_CALL;
	case ARM64_INS_BR:
		return FLOW_INDIRECT;
	case ARM64_INS_RET:
		return FLOW_RETURN;
	case ARM64_INS_BRK:
		return FLOW_STOP;
	default:
		return FLOW_NEXT;
	}
}

static bool only_compares(const cs_insn *instruction)
{
	static const char *const mnemonics[] = { "cmp", "cmn", "tst", "ccmp", "ccmn" };

	for (size_t i = 0; i < ARRAY_SIZE(mnemonics); i++) {
		if (streq(instruction->mnemonic, mnemonics[i]))
			return true;
	}
	return false;
}

static void translate(UNUSED csh handle, const cs_insn *instruction, struct operation *operation)
{
	const cs_arm64 *arm64 = &instruction->detail->arm64;
	const cs_arm64_op *ops = arm64->operands;
	struct step step = { STEP_SUM, register_in(ops), ZERO, ZERO, ZERO, width_of(ops), 0, 0 };

	operation->flow = flow_of(instruction);
	operation->is_padding = instruction->id == ARM64_INS_NOP;
	if (!arm64->op_count || only_compares(instruction))
		return;
	if (operation->flow != FLOW_NEXT) {
		if (ops[arm64->op_count - 1].type == ARM64_OP_IMM)
			operation->target = ops[arm64->op_count - 1].imm;
		return;
	}
	for (int i = 0; i < arm64->op_count; i++) {
		if (ops[i].type == ARM64_OP_MEM) {
			translate_transfer(instruction, i, operation);
			return;
		}
	}
	if (instruction->id == ARM64_INS_DC)
		operation->gap = GAP_BLOCK;
	else if (after_prefix(instruction->mnemonic, "ldr"))
		operation->gap = GAP_UNNAMED_GLOBAL;
	if (step.to < GENERAL_REGISTERS && compute(instruction, operation, &step))
		operation_add(operation, step);
	else
		operation_clobber(operation, step.to);
}

const struct instruction_set arm64_instructions = {
	.machine = EM_AARCH64,
	.arch = CS_ARCH_ARM64,
	.mode = CS_MODE_ARM,
	.sp = SP,
	.fixed_size = 4,
	.results = 1 << 0 | 1 << 1,
	.arguments = { 0, 1 },
	.got_relocation = R_AARCH64_GLOB_DAT,
	.relative_relocation = R_AARCH64_RELATIVE,
	.translate = translate,
};
