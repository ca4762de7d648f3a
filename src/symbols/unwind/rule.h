/* SPDX-License-Identifier: BSD-2-Clause */
/* How to get from the registers at one instruction to those of its caller. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/unwind/memory.h"

/* Numbered as in DWARF. */
#if defined(__x86_64__)
#define REGISTER_FP 6
#define REGISTER_SP 7
#define REGISTER_RA 16
#define NR_REGISTERS 17
#elif defined(__aarch64__)
#define REGISTER_FP 29
#define REGISTER_RA 30
#define REGISTER_SP 31
#define NR_REGISTERS 33 /* the last is the program counter, for signal frames */
#else
#error "stacks are unwound on x86-64 and arm64 only"
#endif

struct registers {
	uint64_t pc;
	uint64_t known; /* a bit for each of `values` */
	uint64_t values[NR_REGISTERS];
};

/* A DWARF expression, owned by libdw. */
struct expression {
	const Dwarf_Op *ops;
	size_t nr_ops;
};

enum saved_how {
	SAVED_AT_CFA,	   /* in memory, at the CFA plus the offset */
	SAVED_AS_VALUE,	   /* it is the CFA plus the offset */
	SAVED_IN_REGISTER, /* whose number is the offset */
	SAVED_IF_LINKED,   /* as SAVED_AT_CFA if it points into the frame; else unchanged */
};

struct saved_register {
	uint16_t number;
	uint16_t how; /* unless there is a location */
	int32_t offset;
	struct expression location;
};

enum outermost {
	OUTERMOST_NEVER,
	OUTERMOST_ALWAYS,
	OUTERMOST_IN_CHILD, /* where clone() has returned 0, in register 0 */
};

/* Has no padding, so that equal rules can share one copy. */
struct unwind_rule {
	struct expression cfa; /* if empty, a register plus an offset */
	int32_t cfa_offset;
	uint8_t cfa_register;
	uint8_t pc_register; /* holds the caller's program counter, once the others are restored */
	bool signal_frame;   /* the caller was interrupted, and made no call */
	uint8_t outermost;   /* an enum outermost */
	size_t nr_saved;
	struct saved_register saved[NR_REGISTERS]; /* only the first `nr_saved` are stored */
};

static inline void rule_save(struct unwind_rule *rule, uint32_t number, int32_t offset)
{
	rule->saved[rule->nr_saved++] =
		(struct saved_register){ .number = number, .how = SAVED_AT_CFA, .offset = offset };
}

/* The rule of x86 code whose return address is `distance` bytes above the stack pointer. */
static inline void rule_return_above_sp(struct unwind_rule *rule, int32_t distance,
					size_t word_size)
{
	rule->cfa_register = REGISTER_SP;
	rule->cfa_offset = distance + (int32_t)word_size;
	rule->pc_register = REGISTER_RA;
	rule_save(rule, REGISTER_RA, -(int32_t)word_size);
}

/* For x86-64 code that may have built a frame record below its return address. */
static inline void rule_follow_frame_record(struct unwind_rule *rule)
{
	rule->saved[rule->nr_saved++] = (struct saved_register){ .number = REGISTER_FP,
								 .how = SAVED_IF_LINKED,
								 .offset = -16 };
}

/* 32-bit x86 numbers its registers otherwise. They are kept in those that they are the halves of.
 */
static inline uint64_t register_of_dwarf(uint64_t number, size_t word_size)
{
	static const uint8_t of_i386[] = {
		0, 2, 1, 3, REGISTER_SP, REGISTER_FP, 4, 5, REGISTER_RA
	};

	if (word_size == sizeof(uint64_t))
		return number;
	return number < ARRAY_SIZE(of_i386) ? of_i386[number] : NR_REGISTERS;
}

static inline bool register_get(const struct registers *registers, uint64_t number, uint64_t *value)
{
	if (number >= NR_REGISTERS || !(registers->known >> number & 1))
		return false;
	*value = registers->values[number];
	return true;
}

static inline void register_set(struct registers *registers, uint32_t number, uint64_t value)
{
	registers->values[number] = value;
	registers->known |= UINT64_C(1) << number;
}

static inline void register_forget(struct registers *registers, uint32_t number)
{
	registers->known &= ~(UINT64_C(1) << number);
}

/* Sets `is_value` if the result is the register's value rather than where it is stored. */
bool expression_evaluate(struct expression expression, const struct registers *registers,
			 uint64_t cfa, struct stack_memory *stack, uint64_t *result,
			 bool *is_value);
