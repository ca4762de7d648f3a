/* SPDX-License-Identifier: BSD-2-Clause */
/* The names of functions and variables that an ELF file holds. */
#pragma once

#include "symbols/elf/reader.h"
#include "symbols/symbol_table.h"

/* Reads .symtab, .dynsym, MiniDebugInfo, PLT stubs and Go's table. A failure keeps the rest. */
int elf_read_symbols(const struct elf_file *elf, struct symbol_table *table);
/* The variables of .symtab, or else of .dynsym. */
int elf_read_variables(const struct elf_file *elf, struct symbol_table *table);
/* Adds NAME@plt for each stub. */
int elf_add_plt_symbols(const struct elf_file *elf, struct symbol_table *table);

/* A symbol section with its strings. */
struct elf_symbols {
	struct section_data entries;
	struct section_data strings;
	size_t count;
	bool wide;
};

int elf_symbols_load(const struct elf_file *elf, const Elf64_Shdr *section, size_t limit,
		     struct elf_symbols *symbols);
/* Returns the name of symbol `index`, which is "" if it has none. */
const char *elf_symbols_get(const struct elf_symbols *symbols, size_t index, Elf64_Sym *symbol);
void elf_symbols_free(struct elf_symbols *symbols);
