// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/elf/symbols.h"

#include <lzma.h>

#include "symbols/elf/go_table.h"
#include "symbols/limits.h"

/* How far a symbol without a size may reach, if no other follows. */
#define UNSIZED_REACH 4096
#define MINI_DEBUG_INFO_LIMIT (64 * MIB)
#define XZ_MEMORY_LIMIT (128 * MIB)

int elf_symbols_load(const struct elf_file *elf, const Elf64_Shdr *section, size_t limit,
		     struct elf_symbols *symbols)
{
	int ret;

	if (section->sh_link >= elf->nr_sections)
		return -ENOEXEC;
	ret = elf_section_load(elf, section, limit, &symbols->entries);
	if (ret)
		return ret;
	symbols->wide = elf_is_64_bit(elf);
	symbols->count =
		symbols->entries.size / (symbols->wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym));
	return elf_section_load(elf, &elf->sections[section->sh_link], limit, &symbols->strings);
}

const char *elf_symbols_get(const struct elf_symbols *symbols, size_t index, Elf64_Sym *symbol)
{
	Elf32_Sym narrow;

	*symbol = (Elf64_Sym){};
	if (index >= symbols->count)
		return "";
	if (symbols->wide) {
		memcpy(symbol, symbols->entries.bytes + index * sizeof(*symbol), sizeof(*symbol));
	} else {
		memcpy(&narrow, symbols->entries.bytes + index * sizeof(narrow), sizeof(narrow));
		*symbol = (Elf64_Sym){ .st_name = narrow.st_name,
				       .st_info = narrow.st_info,
				       .st_shndx = narrow.st_shndx,
				       .st_value = narrow.st_value,
				       .st_size = narrow.st_size };
	}
	return symbol->st_name < symbols->strings.size ? symbols->strings.bytes + symbol->st_name
						       : "";
}

void elf_symbols_free(struct elf_symbols *symbols)
{
	section_data_free(&symbols->entries);
	section_data_free(&symbols->strings);
}

/* Among aliases, the one that a programmer would write: malloc, not __libc_malloc. */
static uint32_t rank_of(const Elf64_Sym *symbol, const char *name, size_t length)
{
	uint32_t sized = symbol->st_size != 0;
	uint32_t exported = ELF64_ST_BIND(symbol->st_info) != STB_LOCAL;
	uint32_t plain = name[0] != '_' ? 2 : name[1] != '_';
	uint32_t strong = ELF64_ST_BIND(symbol->st_info) != STB_WEAK;

	return sized << 20 | exported << 19 | plain << 17 | strong << 16 | (uint32_t)length;
}

static const Elf64_Shdr *code_section_of(const struct elf_file *elf, const Elf64_Sym *symbol)
{
	int type = ELF64_ST_TYPE(symbol->st_info);
	const Elf64_Shdr *section;

	if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
	    symbol->st_shndx >= elf->nr_sections)
		return NULL;
	section = &elf->sections[symbol->st_shndx];
	return section->sh_flags & SHF_EXECINSTR ? section : NULL;
}

static bool has_local_functions(const struct elf_symbols *symbols)
{
	Elf64_Sym symbol;

	for (size_t i = 0; i < symbols->count; i++) {
		elf_symbols_get(symbols, i, &symbol);
		if (symbol.st_info == ELF64_ST_INFO(STB_LOCAL, STT_FUNC))
			return true;
	}
	return false;
}

static int add_symbol(struct symbol_table *table, struct range range, const Elf64_Sym *symbol,
		      const char *name)
{
	size_t length = strnlen(name, SYMBOL_NAME_LIMIT);
	const char *version = memchr(name + 1, '@', length - 1);

	if (version)
		length = version - name;
	range.rank = rank_of(symbol, name, length);
	return symbol_table_add(table, range, name, length);
}

static int add_symbols(const struct elf_file *elf, const char *section_name,
		       struct symbol_table *table)
{
	const Elf64_Shdr *section = elf_section(elf, section_name);
	CLEANUP(elf_symbols_free) struct elf_symbols symbols = {};
	int ret = section ? elf_symbols_load(elf, section, table->byte_limit, &symbols) : 0;
	/* Where functions were stripped, a symbol without a size would cover its neighbours. */
	bool lists_all = !ret && has_local_functions(&symbols);

	for (size_t i = 0; !ret && i < symbols.count; i++) {
		Elf64_Sym symbol;
		const char *name = elf_symbols_get(&symbols, i, &symbol);
		const Elf64_Shdr *code = code_section_of(elf, &symbol);
		struct range range = { .start = symbol.st_value,
				       .end = symbol.st_value + symbol.st_size };

		/* The local symbols of each source file follow its name, and the others come last.
		 */
		if (ELF64_ST_TYPE(symbol.st_info) == STT_FILE)
			ret = symbol_table_start_source(table, name);
		else if (ELF64_ST_BIND(symbol.st_info) != STB_LOCAL)
			ret = symbol_table_start_source(table, "");
		/* Arm marks code and data with "$x" and "$d". */
		if (ret || !code || !name[0] || (name[0] == '$' && !symbol.st_size))
			continue;
		if (!symbol.st_size) {
			range.end = MIN(range.start + (lists_all ? UNSIZED_REACH : 1),
					code->sh_addr + code->sh_size);
			range.open_ended = true;
		}
		ret = add_symbol(table, range, &symbol, name);
	}
	return ret ? ret : symbol_table_start_source(table, "");
}

static int open_mini_debug_info(const struct section_data *packed, struct elf_file *inner)
{
	/* Only the pages that the decoder writes cost memory. */
	CLEANUP(freep) uint8_t *bytes = malloc(MINI_DEBUG_INFO_LIMIT);
	uint64_t memory_limit = XZ_MEMORY_LIMIT;
	size_t used = 0, size = 0;
	lzma_ret ret;

	if (!bytes)
		return -ENOMEM;
	ret = lzma_stream_buffer_decode(&memory_limit, 0, NULL, (const uint8_t *)packed->bytes,
					&used, packed->size, bytes, &size, MINI_DEBUG_INFO_LIMIT);
	if (ret != LZMA_OK)
		return ret == LZMA_BUF_ERROR || ret == LZMA_MEMLIMIT_ERROR ? -EFBIG : -ENOEXEC;
	return elf_open_memory(inner, take(bytes), size);
}

static int add_mini_debug_info(const struct elf_file *elf, struct symbol_table *table)
{
	const Elf64_Shdr *section = elf_section(elf, ".gnu_debugdata");
	CLEANUP(section_data_free) struct section_data packed = {};
	CLEANUP(elf_close) struct elf_file inner = { .fd = -1 };
	int ret;

	if (!section)
		return 0;
	ret = elf_section_load(elf, section, MINI_DEBUG_INFO_LIMIT, &packed);
	if (!ret)
		ret = open_mini_debug_info(&packed, &inner);
	return ret ? ret : add_symbols(&inner, ".symtab", table);
}

static int add_go_functions(const struct elf_file *elf, struct symbol_table *table)
{
	CLEANUP(go_table_free) struct go_table go = {};
	int ret = elf_section(elf, ".symtab") ? 0 : go_table_load(&go, elf, table->byte_limit);

	return ret ? ret : go_table_add_symbols(&go, table);
}

int elf_read_symbols(const struct elf_file *elf, struct symbol_table *table)
{
	int first = elf->damaged ? -ENOEXEC : 0;

	keep_first_failure(&first, add_symbols(elf, ".symtab", table));
	keep_first_failure(&first, add_symbols(elf, ".dynsym", table));
	keep_first_failure(&first, add_mini_debug_info(elf, table));
	keep_first_failure(&first, elf_add_plt_symbols(elf, table));
	keep_first_failure(&first, add_go_functions(elf, table));
	range_index_seal(&table->index);
	return first;
}

int elf_read_variables(const struct elf_file *elf, struct symbol_table *table)
{
	const Elf64_Shdr *section = elf_section(elf, ".symtab") ?: elf_section(elf, ".dynsym");
	CLEANUP(elf_symbols_free) struct elf_symbols symbols = {};
	int ret = section ? elf_symbols_load(elf, section, table->byte_limit, &symbols) : 0;

	for (size_t i = 0; !ret && i < symbols.count; i++) {
		Elf64_Sym symbol;
		const char *name = elf_symbols_get(&symbols, i, &symbol);
		struct range range = { .start = symbol.st_value,
				       .end = symbol.st_value + symbol.st_size };

		if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && name[0] &&
		    range.start < range.end && symbol.st_shndx != SHN_UNDEF)
			ret = add_symbol(table, range, &symbol, name);
	}
	range_index_seal(&table->index);
	return ret;
}
