// SPDX-License-Identifier: BSD-2-Clause
/*
 * PLT stubs have no symbols. Each jumps through a GOT slot whose relocation names the target.
 * Decoding the jump works with every linker's layout, which counting entries does not.
 */
#include "symbols/elf/symbols.h"

#include "symbols/limits.h"
#include "symbols/unwind/arch.h"

#define PLT_LIMIT (16 * MIB)
#define RELOCATIONS_LIMIT (64 * MIB)

static int find_stubs(const struct elf_file *elf, const char *name, struct range_index *slots,
		      struct range_index *stubs)
{
	const Elf64_Shdr *section = elf_section(elf, name);
	CLEANUP(section_data_free) struct section_data code = {};
	int ret = section ? elf_section_load(elf, section, PLT_LIMIT, &code) : 0;
	size_t size;

	if (ret || !section)
		return ret;
	size = section->sh_entsize == 8 ? 8 : PLT_STUB_SIZE;
	for (size_t at = 0; !ret && at + size <= code.size; at += size) {
		uint64_t address = section->sh_addr + at;
		uint64_t slot = arch_plt_slot((const uint8_t *)code.bytes + at, size, address);

		if (!slot)
			continue;
		ret = range_index_add(slots, (struct range){ .start = slot,
							     .end = slot + 1,
							     .value = stubs->ranges.len });
		if (!ret)
			ret = range_index_add(
				stubs, (struct range){ .start = address, .end = address + size });
	}
	return ret;
}

static int name_stubs(const struct elf_file *elf, const char *name, const struct range_index *slots,
		      const struct range_index *stubs, struct symbol_table *table)
{
	const Elf64_Shdr *section = elf_section(elf, name), *dynsym = elf_section(elf, ".dynsym");
	CLEANUP(section_data_free) struct section_data data = {};
	CLEANUP(elf_symbols_free) struct elf_symbols symbols = {};
	Elf64_Rela relocation;
	int ret;

	if (!section || !dynsym || section->sh_size > RELOCATIONS_LIMIT)
		return 0;
	ret = elf_section_load(elf, section, RELOCATIONS_LIMIT, &data);
	if (!ret)
		ret = elf_symbols_load(elf, dynsym, table->byte_limit, &symbols);
	for (size_t at = 0; !ret && at + sizeof(relocation) <= data.size;
	     at += sizeof(relocation)) {
		char text[SYMBOL_NAME_LIMIT];
		const struct range *slot;
		const char *target;
		Elf64_Sym symbol;

		memcpy(&relocation, data.bytes + at, sizeof(relocation));
		target = elf_symbols_get(&symbols, ELF64_R_SYM(relocation.r_info), &symbol);
		slot = target[0] ? range_index_find(slots, relocation.r_offset) : NULL;
		if (!slot)
			continue;
		snprintf(text, sizeof(text), "%.4000s@plt", target);
		ret = symbol_table_add(table, stubs->ranges.at[slot->value], text, sizeof(text));
	}
	return ret;
}

int elf_add_plt_symbols(const struct elf_file *elf, struct symbol_table *table)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got" };
	CLEANUP(range_index_free) struct range_index slots = {};
	CLEANUP(range_index_free) struct range_index stubs = {};
	int ret = 0;

	if (!arch_is_native(elf))
		return 0;
	for (size_t i = 0; !ret && i < ARRAY_SIZE(sections); i++)
		ret = find_stubs(elf, sections[i], &slots, &stubs);
	if (ret || !stubs.ranges.len)
		return ret;
	range_index_seal(&slots);
	ret = name_stubs(elf, ".rela.plt", &slots, &stubs, table);
	if (!ret && elf_section(elf, ".plt.got"))
		ret = name_stubs(elf, ".rela.dyn", &slots, &stubs, table);
	return ret;
}
