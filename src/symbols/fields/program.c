// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/fields/program.h"

#include "symbols/elf/symbols.h"
#include "symbols/limits.h"

/* Linkers put nothing lower, so smaller constants need no search. */
#define LOWEST_FIXED_ADDRESS 0x10000

bool program_global(struct typed_program *program, int64_t address, struct object *object)
{
	struct global *global = unit_index_find_global(&program->units, address);

	if (!global)
		return false;
	*object =
		(struct object){ dwarf_diename(&global->die),
				 type_of(&program->types, &global->die), (int64_t)global->address };
	return object->type && address - global->address < object->type->size;
}

static void read_got(struct typed_program *program)
{
	const struct instruction_set *set = program->disassembler.set;
	const struct elf_file *elf = program->elf;
	const Elf64_Shdr *got = elf_section(elf, ".got"), *rela = elf_section(elf, ".rela.dyn"),
			 *dynsym = elf_section(elf, ".dynsym");
	CLEANUP(section_data_free) struct section_data data = {};
	CLEANUP(elf_symbols_free) struct elf_symbols symbols = {};

	if (!got || !rela || !dynsym || elf_section_load(elf, rela, SYMBOL_BYTES_LIMIT, &data) ||
	    elf_symbols_load(elf, dynsym, SYMBOL_BYTES_LIMIT, &symbols))
		return;
	for (size_t i = 0; i < data.size / sizeof(Elf64_Rela) && !program->effort.spent; i++) {
		const Elf64_Rela *entry = (const Elf64_Rela *)data.bytes + i;
		uint32_t kind = ELF64_R_TYPE(entry->r_info);
		Elf64_Sym symbol = {};
		uint64_t *slot;

		if (entry->r_offset - got->sh_addr >= got->sh_size)
			continue;
		if (kind == set->got_relocation && ELF64_R_SYM(entry->r_info) < symbols.count)
			elf_symbols_get(&symbols, ELF64_R_SYM(entry->r_info), &symbol);
		if (kind != set->relative_relocation && symbol.st_shndx == SHN_UNDEF)
			continue;
		slot = effort_keep(&program->effort, dict_get(&program->got, &entry->r_offset));
		if (slot)
			*slot = symbol.st_value + entry->r_addend;
	}
}

uint64_t program_got_entry(struct typed_program *program, uint64_t slot)
{
	const uint64_t *address;

	if (!program->has_got)
		read_got(program);
	program->has_got = true;
	address = dict_find(&program->got, &slot);
	return address ? *address : 0;
}

struct value program_constant(struct typed_program *program, int64_t constant)
{
	struct object object;
	bool is_address = program->elf->header.e_type == ET_EXEC &&
			  constant >= LOWEST_FIXED_ADDRESS &&
			  program_global(program, constant, &object);

	return value_at(is_address ? VALUE_GLOBAL : VALUE_NUMBER, constant);
}

struct value program_pointer(struct typed_program *program, struct data_type *type,
			     struct pointer_origin origin)
{
	struct value pointer = { VALUE_POINTER, .type = type };

	if (type->kind != TYPE_STRUCT && (origin.variable || origin.owner))
		pointer.origin =
			effort_check(&program->effort, dict_intern(&program->origins, &origin));
	return pointer;
}

void program_free(struct typed_program *program)
{
	disassembler_close(&program->disassembler);
	types_free(&program->types);
	unit_index_free(&program->units);
	dict_free(&program->origins);
	dict_free(&program->got);
}
