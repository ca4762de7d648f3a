// SPDX-License-Identifier: BSD-2-Clause
/* The input is a task's registers and stack, which are unwound with the C library's real CFI. */
#include "tests/fuzz/fuzz.h"

#include <dlfcn.h>
#include <fcntl.h>

#include "symbols/code_file.h"
#include "symbols/limits.h"
#include "symbols/unwind/arch.h"
#include "symbols/unwind/unwind.h"

static struct code_file *c_library(void)
{
	static struct allowance allowance = { .tables = ALL_TABLES_LIMIT };
	static struct code_file file = { .kind = CODE_ELF, .allowance = &allowance };
	Dl_info library;

	if (!file.path) {
		require(dladdr(stdin, &library));
		file.path = library.dli_fname;
		require(elf_open(&file.elf, open(file.path, O_RDONLY)) == 0);
	}
	return &file;
}

/* Nearly every number is an address in the library, so that walks go far. */
static int find_in_library(void *context, uint64_t address, struct code_address *found)
{
	struct code_file *file = context;

	*found = (struct code_address){ address >> 56 == 0x80 ? NULL : file,
					address % file->elf.status.st_size };
	return 0;
}

static void require_sound(const struct user_stack *stack)
{
	require(stack->depth <= STACK_DEPTH_LIMIT && stack->end < STACK_ENDS);
	for (size_t i = 1; i < stack->depth; i++)
		require(stack->frames[i].file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct code_map map = { find_in_library, c_library() };
	uint64_t registers[NR_PT_REGS] = {};
	size_t used = MIN(size, sizeof(registers));
	struct user_sample copied = { .registers = registers,
				      .stack = data + used,
				      .stack_size = size - used,
				      .stack_cut = size % 2 };
	struct user_sample listed = { .addresses = registers,
				      .nr_addresses = used / sizeof(*registers),
				      .from_branches = size % 2 };
	static struct user_stack stack;
	struct registers loaded = {};

	memcpy(registers, data, used);
	arch_load_registers(registers, &loaded);
	copied.stack_address = loaded.values[REGISTER_SP];
	require(unwind_stack_copy(&map, &copied, &stack) == 0 && stack.depth >= 1);
	require_sound(&stack);
	require(unwind_address_list(&map, &listed, 16, &stack) == 0);
	require(stack.depth <= listed.nr_addresses);
	require_sound(&stack);
	return 0;
}
