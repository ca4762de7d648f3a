// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/unwind/memory.h"

static bool read_record(const struct stack_memory *memory, uint64_t address, uint64_t *value)
{
	uint64_t record = memory->first_record;

	for (size_t i = 0; i < memory->nr_records; i++) {
		if (address == record || address == record + memory->word_size) {
			*value = memory->records[2 * i + (address != record)];
			return true;
		}
		record = memory->records[2 * i];
	}
	return false;
}

bool stack_read(struct stack_memory *memory, uint64_t address, size_t size, uint64_t *value)
{
	for (size_t i = 0; i < ARRAY_SIZE(memory->copies); i++) {
		const struct stack_copy *copy = &memory->copies[i];

		if (copy->size >= size && address - copy->address <= copy->size - size) {
			*value = 0;
			memcpy(value, copy->bytes + (address - copy->address), size);
			return true;
		}
	}
	if (size == memory->word_size && read_record(memory, address, value))
		return true;
	memory->missed = address;
	return false;
}
