// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/fields/access.h"

#include "symbols/fields/routine.h"

struct memory_access memory_access_at(struct code_address instruction)
{
	CLEANUP(disassembler_close) struct disassembler disassembler = {};
	const struct code_file *file = instruction.file;
	uint8_t bytes[LONGEST_INSTRUCTION];
	struct operation operation;

	if (!file || file->kind != CODE_ELF || !disassembler_open(&disassembler, &file->elf) ||
	    elf_read(&file->elf, instruction.offset, bytes, sizeof(bytes)))
		return (struct memory_access){};
	disassemble(&disassembler, bytes, sizeof(bytes), instruction.offset, &operation);
	if (operation.gap && operation.gap != GAP_THREAD_LOCAL)
		return (struct memory_access){};
	return (struct memory_access){ operation.operand.width, operation.modifies };
}
