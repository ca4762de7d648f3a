// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/unwind/arch.h"
#include "symbols/unwind/instruction.h"

#ifdef __aarch64__

#define REGISTER_PC 32
#define PT_REGS_PSTATE 33
#define PSTATE_32_BIT 0x10
/* x0 in the kernel's struct rt_sigframe: past the siginfo and the ucontext's first fields. */
#define SIGFRAME_REGISTERS 312

#define BTI_C 0xd503245f
#define MOV_X8_RT_SIGRETURN 0xd2801168
#define SVC_0 0xd4000001

static uint32_t instruction_at(const uint8_t *code)
{
	uint32_t instruction;

	memcpy(&instruction, code, sizeof(instruction));
	return instruction;
}

static uint64_t sign_extend(uint64_t value, unsigned int bits)
{
	uint64_t sign = UINT64_C(1) << (bits - 1);

	return (value ^ sign) - sign;
}

size_t arch_load_registers(const uint64_t *pt_regs, struct registers *registers)
{
	registers->pc = pt_regs[REGISTER_PC];
	/* 32-bit Arm has no single frame layout, so its stacks end at the leaf. */
	if (pt_regs[PT_REGS_PSTATE] & PSTATE_32_BIT)
		return 4;
	for (uint32_t i = 0; i < NR_REGISTERS; i++)
		register_set(registers, i, pt_regs[i]);
	return 8;
}

uint64_t arch_strip_pointer(uint64_t address)
{
	register uint64_t link __asm__("x30") = address;

	/* xpaclri, which does nothing on a CPU without pointer authentication */
	__asm__("hint #7" : "+r"(link));
	return link;
}

/* [bti c] adrp x16, page; ldr x17, [x16, offset] */
uint64_t arch_plt_slot(const uint8_t *stub, size_t size, uint64_t address)
{
	size_t at = instruction_at(stub) == BTI_C ? 4 : 0;
	uint32_t adrp, ldr;
	uint64_t pages;

	if (at + 8 > size)
		return 0;
	adrp = instruction_at(stub + at);
	ldr = instruction_at(stub + at + 4);
	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return 0;
	pages = sign_extend((adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), 21);
	return ((address + at) & ~UINT64_C(0xfff)) + (pages << 12) +
	       UINT64_C(8) * (ldr >> 10 & 0xfff);
}

bool arch_signal_return_rule(const struct bare_code *code, struct unwind_rule *rule)
{
	static const uint32_t trampoline[] = { MOV_X8_RT_SIGRETURN, SVC_0 };

	if (!bare_code_is_in(code, trampoline, sizeof(trampoline)))
		return false;
	rule->cfa_register = REGISTER_SP;
	rule->pc_register = REGISTER_PC;
	rule->signal_frame = true;
	for (int i = 0; i < NR_REGISTERS; i++)
		rule_save(rule, i, SIGFRAME_REGISTERS + 8 * i);
	return true;
}

/* Code that does not return by itself, so that following it would tell nothing. */
bool arch_guess_rule(const struct bare_code *code, struct unwind_rule *rule)
{
	if (!code->interrupted || !code->in_plt)
		return false;
	rule->cfa_register = REGISTER_SP;
	rule->pc_register = REGISTER_RA;
	/* The first stub, which calls the dynamic linker, pushes two words. */
	if (code->section_offset && code->section_offset < 32)
		rule->cfa_offset = 16;
	return true;
}

static void decode_flow(uint32_t word, struct instruction *instruction)
{
	if ((word & 0x7c000000) == 0x14000000) {
		instruction->flow = word >> 31 ? FLOW_CALL : FLOW_JUMP;
		instruction->distance = 4 * sign_extend(word & 0x3ffffff, 26) - 4;
	} else if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) {
		instruction->flow = FLOW_BRANCH;
		instruction->distance = 4 * sign_extend(word >> 5 & 0x7ffff, 19) - 4;
	} else if ((word & 0x7e000000) == 0x36000000) {
		instruction->flow = FLOW_BRANCH;
		instruction->distance = 4 * sign_extend(word >> 5 & 0x3fff, 14) - 4;
	} else if ((word & 0xfe9f0000) == 0xd61f0000) {
		static const enum flow through_register[] = { FLOW_INDIRECT, FLOW_CALL, FLOW_RETURN,
							      FLOW_STOP };

		instruction->flow = through_register[word >> 21 & 3];
	} else if (word >> 16 == 0 || word >> 21 == 0xd42 >> 1) {
		instruction->flow = FLOW_STOP; /* udf, brk */
	}
}

static void decode_arithmetic(uint32_t word, struct instruction *instruction)
{
	uint32_t to = word & 31, from = word >> 5 & 31;
	int32_t amount = (int32_t)(word >> 10 & 0xfff) << (word >> 22 & 1 ? 12 : 0);

	if (word >> 30 & 1)
		amount = -amount;
	if ((word & 0xbf800000) == 0x91000000)
		instruction_add(instruction, to, from, amount);
	else if ((word & 0xbfe00000) == 0x8b200000 || (word & 0xff800000) == 0x92000000)
		instruction_overwrite(instruction, to); /* add or sub of a register; and */
}

/* Loads and stores relative to sp: of a pair, with an index, and with a plain offset. */
static void decode_transfer(uint32_t word, struct instruction *instruction)
{
	bool is_pair = (word & 0x3a000000) == 0x28000000, is_vector = word >> 26 & 1;
	enum transfer_kind kind = word >> 22 & 1 ? TRANSFER_LOAD : TRANSFER_SAVE;
	bool moves_sp = true, moves_first = word >> 11 & 1;
	int32_t offset = (int32_t)sign_extend(word >> 12 & 0x1ff, 9);

	if ((word >> 5 & 31) != REGISTER_SP)
		return;
	if (is_pair) {
		offset = (int32_t)sign_extend(word >> 15 & 0x7f, 7) *
			 (4 << (word >> (31 - is_vector)));
		moves_sp = word >> 23 & 1;
		moves_first = word >> 24 & 1;
	} else if ((word & 0xff800000) == 0xf9000000) {
		offset = 8 * (int32_t)(word >> 10 & 0xfff);
		moves_sp = false;
	} else if ((word & 0x3b200400) != 0x38000400) {
		return;
	}
	if (moves_sp)
		instruction->sp_change = offset;
	if (moves_sp && !moves_first)
		offset = 0;
	if (is_vector)
		return;
	instruction_transfer(instruction, kind, word & 31, offset);
	if (is_pair)
		instruction_transfer(instruction, kind, word >> 10 & 31, offset + 8);
}

struct instruction arch_decode(const uint8_t code[static CODE_WINDOW], UNUSED size_t word_size)
{
	struct instruction instruction = { .size = sizeof(uint32_t) };

	decode_flow(instruction_at(code), &instruction);
	decode_arithmetic(instruction_at(code), &instruction);
	decode_transfer(instruction_at(code), &instruction);
	return instruction;
}

bool arch_code_calls(const uint8_t *code, size_t size, uint64_t address, uint64_t target)
{
	for (size_t at = -address % 4; at + 4 <= size; at += 4) {
		uint32_t instruction = instruction_at(code + at);

		if (instruction >> 26 == 0x25 &&
		    address + at + 4 * sign_extend(instruction & 0x3ffffff, 26) == target)
			return true;
	}
	return false;
}

#endif
