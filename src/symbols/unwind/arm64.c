// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/unwind/arch.h"

#ifdef __aarch64__

#define REGISTER_PC 32
#define PT_REGS_PSTATE 33
#define PSTATE_32_BIT 0x10
/* x0 in the kernel's struct rt_sigframe: past the siginfo and the ucontext's first fields. */
#define SIGFRAME_REGISTERS 312

#define BTI_C 0xd503245f
#define PACIASP 0xd503233f
#define RET 0xd65f03c0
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

bool arch_signal_return_rule(const uint8_t code[static CODE_WINDOW], struct unwind_rule *rule)
{
	if (instruction_at(code) != MOV_X8_RT_SIGRETURN || instruction_at(code + 4) != SVC_0)
		return false;
	rule->cfa_register = REGISTER_SP;
	rule->pc_register = REGISTER_PC;
	rule->signal_frame = true;
	for (int i = 0; i < NR_REGISTERS; i++)
		rule_save(rule, i, SIGFRAME_REGISTERS + 8 * i);
	return true;
}

/* Without CFI the frame pointer is used, which is wrong wherever the frame is not yet built. */
bool arch_guess_rule(const struct bare_code *code, struct unwind_rule *rule)
{
	uint32_t instruction = instruction_at(code->bytes);
	bool pushes_frame_record = (instruction & 0xffc07fff) == 0xa9807bfd;

	if (!code->interrupted || !(code->in_plt || code->starts_function || pushes_frame_record ||
				    instruction == RET || instruction == PACIASP))
		return false;
	rule->cfa_register = REGISTER_SP;
	rule->pc_register = REGISTER_RA;
	/* The first stub, which calls the dynamic linker, pushes two words. */
	if (code->in_plt && code->section_offset && code->section_offset < 32)
		rule->cfa_offset = 16;
	return true;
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
