// SPDX-License-Identifier: BSD-2-Clause
/* The input is a mapped file: its headers, symbols, CFI and DWARF are all read. */
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>

#include "symbols/code_file.h"
#include "symbols/fields/resolver.h"
#include "symbols/limits.h"
#include "symbols/unwind/arch.h"
#include "symbols/unwind/unwind.h"

/* The seeds have their code within this many bytes. */
#define CODE_SIZE 1536

static int find_in_file(void *file, uint64_t address, struct code_address *found)
{
	*found = (struct code_address){ file, address % CODE_SIZE };
	return 0;
}

static void unwind_from(struct code_file *file, uint64_t offset)
{
	const struct code_map map = { find_in_file, file };
	uint64_t registers[NR_PT_REGS], words[32];
	struct user_sample sample = { .registers = registers,
				      .stack = words,
				      .stack_address = offset,
				      .stack_size = sizeof(words) };
	static struct user_stack stack;

	for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
		registers[i] = offset;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = offset + 8 * i;
	require(unwind_stack_copy(&map, &sample, &stack) == 0 && stack.depth >= 1);
}

static void resolve_fields(struct code_file *file)
{
	CLEANUP(field_resolver_freep)
	struct field_resolver *resolver = field_resolver_new(file, true);

	require(resolver);
	for (uint64_t offset = 0; offset < CODE_SIZE; offset++) {
		struct data_field field =
			field_resolver_find(resolver, offset, offset % 7 % FIELD_USES);
		const struct data_member *member = data_field_member(&field);

		require(field.gap < FIELD_GAPS && !field.gap == !!field.layout);
		require(!member || (field.member < field.layout->nr_members &&
				    member->offset + member->size <= field.layout->size));
	}
}

static char folder[] = "/tmp/cacheblame-fuzz-XXXXXX";
static struct root root = { .fd = -1, .holders = 1 };

static void remove_root(void)
{
	unlinkat(root.fd, "input.dwp", 0);
	rmdir(folder);
}

/* A root whose only file is the input again, as its own package of split DWARF. */
static struct root *root_with_package(const uint8_t *data, size_t size)
{
	CLEANUP(closep) int fd = -1;

	if (root.fd < 0) {
		require(mkdtemp(folder));
		root.fd = open(folder, O_PATH | O_CLOEXEC);
		atexit(remove_root);
	}
	fd = openat(root.fd, "input.dwp", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	require(fd >= 0 && write(fd, data, size) == (ssize_t)size);
	return root_hold(&root);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct allowance allowance = { .tables = 64 * MIB, .dwarf = 64 * MIB };
	struct code_file file = { .kind = CODE_ELF, .path = "/input", .allowance = &allowance };
	struct source_line lines[INLINE_DEPTH_LIMIT];
	bool opened = elf_open(&file.elf, file_of(data, size)) == 0;

	if (elf_section(&file.elf, ".debug_info.dwo"))
		file.root = root_with_package(data, size);
	for (uint64_t offset = 0; opened && offset < CODE_SIZE; offset += 24) {
		size_t count = code_file_describe(&file, offset, NULL, lines);

		require(count >= 1 && count <= INLINE_DEPTH_LIMIT);
		for (size_t i = 0; i < count; i++) {
			require(lines[i].system_name ? strlen(lines[i].system_name) < 64 * MIB
						     : i == count - 1);
			require(!lines[i].source || strlen(lines[i].source) < 64 * MIB);
		}
		require(code_file_function_start(&file, offset) <= offset);
		unwind_from(&file, offset);
	}
	if (opened)
		resolve_fields(&file);
	code_file_clear(&file);
	require(allowance.tables >= 64 * MIB && allowance.dwarf >= 64 * MIB);
	return 0;
}
