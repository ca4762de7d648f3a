/* SPDX-License-Identifier: BSD-2-Clause */
/* What a sample holds of its thread's memory. */
#pragma once

#include "base/util.h"

struct stack_copy {
	const uint8_t *bytes;
	uint64_t address;
	size_t size;
};

struct stack_memory {
	struct stack_copy copies[2]; /* of the stack in use, and of the one it switched from */
	const uint64_t *records;     /* pairs of the next record's address and a return address */
	size_t nr_records;
	uint64_t first_record; /* its address */
	size_t word_size;
	uint64_t missed; /* the address of the last read that failed */
};

static inline bool stack_copy_holds(const struct stack_copy *copy, uint64_t address)
{
	return address - copy->address < copy->size;
}

/* Reads a number of at most 8 bytes. */
bool stack_read(struct stack_memory *memory, uint64_t address, size_t size, uint64_t *value);
