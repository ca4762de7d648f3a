// SPDX-License-Identifier: BSD-2-Clause
/* Knows the start of a thread where CFI does not mark it, or frame pointers do not get that far. */
#include "symbols/unwind/rules.h"

#include "symbols/unwind/arch.h"

/* The size of the dynamic linker's entry code, and of glibc's start_thread(), rounded up. */
#define ENTRY_CODE_SIZE 128
#define START_FUNCTION_SIZE 1024

/* Go's assembly functions have a suffix. */
static bool is_named(const char *name, const char *wanted)
{
	const char *rest = after_prefix(name, wanted);

	return rest && (!*rest || streq(rest, ".abi0"));
}

static enum role role_of_name(const char *name)
{
	static const char *const names[] = {
		"_start",
		"_dl_start_user",
		"__libc_start_main",
		"__libc_start_call_main",
		"libc_start_main_stage2",
		"start_thread",
		"__clone",
		"__start_context",
		"runtime.goexit",
		"runtime.mstart",
		"runtime.mcall",
		"runtime.rt0_go",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (is_named(name, names[i]))
			return ROLE_STARTS_THREAD;
	}
	return is_named(name, "runtime.morestack") ? ROLE_GROWS_GO_STACK : ROLE_NONE;
}

static bool is_dynamic_linker_entry(const struct elf_file *elf, uint64_t address)
{
	return elf->header.e_type == ET_DYN && elf->header.e_entry &&
	       !elf_segment(elf, PT_INTERP) && address - elf->header.e_entry < ENTRY_CODE_SIZE;
}

uint64_t address_of_symbol(const struct symbol_table *symbols, const char *name)
{
	array_for_each(range, &symbols->index.ranges) {
		if (streq(symbol_name(symbols, range), name))
			return range->start;
	}
	return 0;
}

/*
 * A stripped glibc has no names for the functions that call main() and a thread's routine. They
 * are its only callers of _setjmp(), to which pthread_exit() returns.
 */
static bool is_unnamed_glibc_start(const struct elf_file *elf, const struct symbol_table *symbols,
				   uint64_t offset, uint64_t address)
{
	uint8_t code[START_FUNCTION_SIZE];
	uint64_t setjmp_address;

	if (!arch_word_size(elf) || !elf_section(elf, ".gnu.warning.gets"))
		return false;
	setjmp_address = address_of_symbol(symbols, "_setjmp");
	return setjmp_address && !elf_read(elf, offset - sizeof(code), code, sizeof(code)) &&
	       arch_code_calls(code, sizeof(code), address - sizeof(code), setjmp_address);
}

enum role role_at(const struct elf_file *elf, const struct symbol_table *symbols, uint64_t offset)
{
	const char *name;
	uint64_t address;

	if (!elf_address_of(elf, offset, &address))
		return ROLE_NONE;
	name = symbol_table_find(symbols, address);
	if (name)
		return role_of_name(name);
	if (is_dynamic_linker_entry(elf, address) ||
	    is_unnamed_glibc_start(elf, symbols, offset, address))
		return ROLE_STARTS_THREAD;
	return ROLE_NONE;
}
