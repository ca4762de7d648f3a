// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/unwind/arch.h"

#ifdef __x86_64__

#define PT_REGS_CS 17
#define USER32_CS 0x23
#define UCONTEXT_REGISTERS 40

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define starts_with(code, bytes) (memcmp(code, bytes, sizeof(bytes) - 1) == 0)
#define is_in(code, bytes) bare_code_is_in(code, bytes, sizeof(bytes) - 1)

size_t arch_load_registers(const uint64_t *pt_regs, struct registers *registers)
{
	/* rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, rip */
	static const uint8_t slots[NR_REGISTERS] = { 10, 12, 11, 5, 13, 14, 4, 19, 9,
						     8,	 7,  6,	 3, 2,	1,  0, 16 };
	bool is_32_bit = (uint16_t)pt_regs[PT_REGS_CS] == USER32_CS;

	for (uint32_t i = 0; i < NR_REGISTERS; i++)
		register_set(registers, i,
			     is_32_bit ? (uint32_t)pt_regs[slots[i]] : pt_regs[slots[i]]);
	registers->pc = registers->values[REGISTER_RA];
	return is_32_bit ? 4 : 8;
}

uint64_t arch_strip_pointer(uint64_t address)
{
	return address;
}

/* The target of the instruction whose last four bytes are at `operand` and which ends at `next`. */
static uint64_t relative_target(const uint8_t *operand, uint64_t next)
{
	int32_t distance;

	memcpy(&distance, operand, sizeof(distance));
	return next + distance;
}

/* [endbr64] [bnd] jmp *slot(%rip) */
uint64_t arch_plt_slot(const uint8_t *stub, size_t size, uint64_t address)
{
	size_t at = starts_with(stub, ENDBR64) ? 4 : 0;

	at += stub[at] == 0xf2;
	if (at + 6 > size || !starts_with(stub + at, "\xff\x25"))
		return 0;
	return relative_target(stub + at + 2, address + at + 6);
}

/* mov $__NR_rt_sigreturn, %rax; syscall. The stack pointer is at the ucontext. */
bool arch_signal_return_rule(const struct bare_code *code, struct unwind_rule *rule)
{
	static const uint8_t order[NR_REGISTERS] = { 8, 9, 10, 11, 12, 13, 14, 15, 5,
						     4, 6, 3,  1,  0,  2,  7,  16 };

	if (!is_in(code, "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05") &&
	    !is_in(code, "\xb8\x0f\x00\x00\x00\x0f\x05"))
		return false;
	rule->cfa_register = REGISTER_SP;
	rule->pc_register = REGISTER_RA;
	rule->signal_frame = true;
	for (int i = 0; i < NR_REGISTERS; i++)
		rule_save(rule, order[i], UCONTEXT_REGISTERS + 8 * i);
	return true;
}

static bool pushed_words(struct unwind_rule *rule, int count)
{
	rule_return_above_sp(rule, 8 * count, 8);
	return true;
}

/* A lazy stub pushes its number and jumps to the first one, which pushes a word more. */
static int words_pushed_in_plt(const struct bare_code *code)
{
	if (starts_with(code->bytes, "\xff\x35") || code->bytes[0] == 0xe9 ||
	    starts_with(code->bytes, "\xf2\xe9"))
		return 1;
	return code->section_offset == 6 ? 2 : 0;
}

/* glibc ends the CFI of clone() before the system call: syscall; test %rax, %rax; jl; jz; ret */
static bool is_in_glibc_clone(const uint8_t *bytes)
{
	const uint8_t *test = starts_with(bytes, "\x0f\x05") ? bytes + 2 : bytes;

	return starts_with(test, "\x48\x85\xc0\x7c") && starts_with(test + 5, "\x74\x01\xc3");
}

static bool guess_clone(const struct bare_code *code, struct unwind_rule *rule)
{
	/* Go's: mov $__NR_clone, %eax; syscall; cmp $0, %rax */
	if (!is_in_glibc_clone(code->bytes) &&
	    !is_in(code, "\xb8\x38\x00\x00\x00\x0f\x05\x48\x83\xf8\x00"))
		return false;
	rule->outermost = OUTERMOST_IN_CHILD;
	return pushed_words(rule, 0);
}

/* Code that does not return by itself, so that following it would tell nothing. */
bool arch_guess_rule(const struct bare_code *code, struct unwind_rule *rule)
{
	return code->interrupted &&
	       (guess_clone(code, rule) ||
		(code->in_plt && pushed_words(rule, words_pushed_in_plt(code))));
}

bool arch_code_calls(const uint8_t *code, size_t size, uint64_t address, uint64_t target)
{
	for (size_t at = 0; at + 5 <= size; at++) {
		if (code[at] == 0xe8 && relative_target(code + at + 1, address + at + 5) == target)
			return true;
	}
	return false;
}

#endif
