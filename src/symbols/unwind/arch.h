/* SPDX-License-Identifier: BSD-2-Clause */
/* What differs between x86-64 and arm64. Only the tool's own architecture is compiled. */
#pragma once

#include "symbols/elf/reader.h"
#include "symbols/unwind/rule.h"

#define PLT_STUB_SIZE 16
#define CODE_WINDOW 16

#ifdef __x86_64__
#define NATIVE_MACHINE EM_X86_64
#define NR_PT_REGS 21
/* The frame record is the top of its frame, so a frame pointer also gives the caller's sp. */
#define FRAME_RECORD_ENDS_FRAME true
#else
#define NATIVE_MACHINE EM_AARCH64
#define NR_PT_REGS 34
#define FRAME_RECORD_ENDS_FRAME false
#endif

/* An instruction that no CFI describes. */
struct bare_code {
	uint8_t before[CODE_WINDOW];
	uint8_t bytes[CODE_WINDOW]; /* from the instruction on; zeroes past the file's end */
	bool interrupted;	    /* and not returned to, so it may be in a prologue */
	bool in_plt;
	uint64_t section_offset;
};

/* Whether the code is at the start of `sequence`, or was interrupted in it or by its last call. */
static inline bool bare_code_is_in(const struct bare_code *code, const void *sequence, size_t size)
{
	for (size_t done = 0; done <= (code->interrupted ? size : 0); done++) {
		if (!memcmp(code->before + CODE_WINDOW - done, sequence, done) &&
		    !memcmp(code->bytes, (const uint8_t *)sequence + done, size - done))
			return true;
	}
	return false;
}

static inline bool arch_is_native(const struct elf_file *elf)
{
	return elf_is_64_bit(elf) && elf->header.e_machine == NATIVE_MACHINE;
}

/* The size of a return address in the file's code, or 0 if that code cannot be unwound here. */
static inline size_t arch_word_size(const struct elf_file *elf)
{
	if (elf->header.e_machine == NATIVE_MACHINE)
		return 8;
	return NATIVE_MACHINE == EM_X86_64 && elf->header.e_machine == EM_386 ? 4 : 0;
}

/* From the kernel's struct pt_regs. Returns the size of the task's pointers. */
size_t arch_load_registers(const uint64_t *pt_regs, struct registers *registers);
/* Removes the signature of pointer authentication. */
uint64_t arch_strip_pointer(uint64_t address);
/* The GOT slot that a PLT stub jumps through, or 0. */
uint64_t arch_plt_slot(const uint8_t *stub, size_t size, uint64_t address);
/* Each fills a zeroed `rule` if it knows the code. */
bool arch_signal_return_rule(const struct bare_code *code, struct unwind_rule *rule);
bool arch_guess_rule(const struct bare_code *code, struct unwind_rule *rule);
/* Whether code loaded at `address` holds a direct call of `target`. */
bool arch_code_calls(const uint8_t *code, size_t size, uint64_t address, uint64_t target);
