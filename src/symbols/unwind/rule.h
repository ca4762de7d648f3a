/* SPDX-License-Identifier: BSD-2-Clause */
/* How to get from the registers at one instruction to those of its caller. */
#pragma once

#include <elfutils/libdw.h>

#include "base/util.h"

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

struct stack_copy {
	const uint8_t *bytes;
	uint64_t address;
	size_t size;
	uint64_t missed; /* the address of the last read that fell outside */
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

/* Reads a number of at most 8 bytes. */
static inline bool stack_read(struct stack_copy *stack, uint64_t address, size_t size,
			      uint64_t *value)
{
	if (stack->size < size || address - stack->address > stack->size - size) {
		stack->missed = address;
		return false;
	}
	*value = 0;
	memcpy(value, stack->bytes + (address - stack->address), size);
	return true;
}

/* Sets `is_value` if the result is the register's value rather than where it is stored. */
bool expression_evaluate(struct expression expression, const struct registers *registers,
			 uint64_t cfa, struct stack_copy *stack, uint64_t *result, bool *is_value);
