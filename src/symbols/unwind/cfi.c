// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/unwind/cfi.h"

#include <dwarf.h>

#include "symbols/unwind/arch.h"
#include "symbols/unwind/cfi_check.h"

bool cfi_sections_from_segments(const struct elf_file *elf, Elf64_Shdr *index, Elf64_Shdr *frames)
{
	const Elf64_Phdr *header = elf_segment(elf, PT_GNU_EH_FRAME);
	uint8_t start[CFI_INDEX_HEADER_SIZE];

	if (!header || elf_read(elf, header->p_offset, start, sizeof(start)) ||
	    !cfi_index_target(start, header->p_vaddr, &frames->sh_addr))
		return false;
	*index = (Elf64_Shdr){ .sh_addr = header->p_vaddr,
			       .sh_offset = header->p_offset,
			       .sh_size = header->p_filesz };
	for (size_t i = 0; i < elf->nr_segments; i++) {
		const Elf64_Phdr *segment = &elf->segments[i];
		uint64_t within = frames->sh_addr - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && within < segment->p_filesz) {
			frames->sh_offset = segment->p_offset + within;
			frames->sh_size = segment->p_filesz - within;
			return true;
		}
	}
	return false;
}

static int load_eh_frame(struct cfi *cfi, const struct elf_file *elf, size_t limit)
{
	struct image_part parts[] = {
		{ .name = ".eh_frame_hdr", .section = elf_section(elf, ".eh_frame_hdr") },
		{ .name = ".eh_frame", .section = elf_section(elf, ".eh_frame") }
	};
	struct image_part *index = &parts[0], *frames = &parts[1];
	Elf64_Shdr sections[2] = {};
	int ret;

	if (!frames->section) {
		if (!cfi_sections_from_segments(elf, &sections[0], &sections[1]))
			return 0;
		index->section = &sections[0];
		frames->section = &sections[1];
	}
	ret = elf_image_build(&cfi->eh_image, elf, parts, ARRAY_SIZE(parts), limit);
	if (ret)
		return ret;
	if (!cfi_index_is_harmless(index, frames)) {
		/* Without the index libdw reads the entries in order. */
		elf_image_free(&cfi->eh_image);
		ret = elf_image_build(&cfi->eh_image, elf, frames, 1, limit);
		if (ret || !cfi_entries_are_harmless(frames, true))
			return ret ? ret : -ENOEXEC;
	}
	cfi->eh_frame = dwarf_getcfi_elf(cfi->eh_image.elf);
	return cfi->eh_frame ? 0 : -ENOEXEC;
}

static int load_debug_frame(struct cfi *cfi, const struct elf_file *elf, size_t limit)
{
	struct image_part frames = { .name = ".debug_frame",
				     .section = elf_section(elf, ".debug_frame") };
	int ret;

	/*
	 * Go's CFI does not restore the frame pointer, nor follow its switches of stacks. Unlike
	 * .eh_frame, this section has whole addresses, which libdw would read as 64 bits long.
	 */
	if (!frames.section || elf_section(elf, ".go.buildinfo") || !elf_is_64_bit(elf))
		return 0;
	ret = elf_image_build(&cfi->debug_image, elf, &frames, 1, limit);
	if (ret)
		return ret;
	if (cfi_entries_are_harmless(&frames, false))
		cfi->debug = dwarf_begin_elf(cfi->debug_image.elf, DWARF_C_READ, NULL);
	return cfi->debug ? 0 : -ENOEXEC;
}

int cfi_load(struct cfi *cfi, const struct elf_file *elf, size_t byte_limit)
{
	int ret;

	cfi->word_size = arch_word_size(elf);
	if (!cfi->word_size)
		return 0;
	ret = load_eh_frame(cfi, elf, byte_limit);
	if (!ret)
		ret = go_table_load(&cfi->go, elf, sub_or_zero(byte_limit, cfi_bytes(cfi)));
	return ret ? ret : load_debug_frame(cfi, elf, sub_or_zero(byte_limit, cfi_bytes(cfi)));
}

void cfi_free(struct cfi *cfi)
{
	dwarf_cfi_end(cfi->eh_frame);
	elf_image_free(&cfi->eh_image);
	dwarf_end(cfi->debug);
	elf_image_free(&cfi->debug_image);
	go_table_free(&cfi->go);
	*cfi = (struct cfi){};
}

static bool read_cfa(Dwarf_Frame *frame, size_t word_size, struct unwind_rule *rule)
{
	Dwarf_Op *ops;
	size_t nr_ops;

	if (dwarf_frame_cfa(frame, &ops, &nr_ops) != 0 || !nr_ops)
		return false;
	if (nr_ops > 1 || ops->atom != DW_OP_bregx) {
		rule->cfa = (struct expression){ ops, nr_ops };
		return true;
	}
	rule->cfa_register = register_of_dwarf(ops->number, word_size);
	rule->cfa_offset = (int32_t)ops->number2;
	return ops->number < NR_REGISTERS && rule->cfa_offset == (int64_t)ops->number2;
}

/* libdw builds the simple rules in a buffer of ours, so those are turned into plain numbers. */
static bool read_register(Dwarf_Frame *frame, uint32_t column, size_t word_size,
			  struct unwind_rule *rule)
{
	uint32_t number = register_of_dwarf(column, word_size);
	struct saved_register *saved = &rule->saved[rule->nr_saved];
	Dwarf_Op buffer[3], *ops;
	size_t nr_ops;

	if (dwarf_frame_register(frame, (int)column, buffer, &ops, &nr_ops) != 0)
		return false;
	if (!nr_ops) {
		/* One that the CFI leaves out is reported as undefined, yet keeps its value. */
		if (number == rule->pc_register && ops)
			rule->outermost = OUTERMOST_ALWAYS;
		return true;
	}
	*saved = (struct saved_register){ .number = number };
	if (ops != buffer) {
		saved->location = (struct expression){ ops, nr_ops };
	} else if (ops->atom == DW_OP_regx) {
		saved->how = SAVED_IN_REGISTER;
		saved->offset = (int32_t)register_of_dwarf(ops->number, word_size);
	} else {
		saved->how =
			ops[nr_ops - 1].atom == DW_OP_stack_value ? SAVED_AS_VALUE : SAVED_AT_CFA;
		if (nr_ops > 1 && ops[1].atom == DW_OP_plus_uconst)
			saved->offset = (int32_t)ops[1].number;
	}
	rule->nr_saved++;
	return true;
}

static bool read_rule(Dwarf_CFI *table, size_t word_size, uint64_t address,
		      struct unwind_rule *rule)
{
	CLEANUP(freep) Dwarf_Frame *frame = NULL;
	int pc_register;

	if (!table || dwarf_cfi_addrframe(table, address, &frame) != 0)
		return false;
	*rule = (struct unwind_rule){};
	pc_register = dwarf_frame_info(frame, NULL, NULL, &rule->signal_frame);
	rule->pc_register = MIN(register_of_dwarf(pc_register, word_size), NR_REGISTERS);
	if (rule->pc_register == NR_REGISTERS || !read_cfa(frame, word_size, rule))
		return false;
	for (uint32_t column = 0; register_of_dwarf(column, word_size) < NR_REGISTERS; column++) {
		if (!read_register(frame, column, word_size, rule))
			return false;
	}
	return true;
}

bool cfi_rule(const struct cfi *cfi, uint64_t address, struct unwind_rule *rule)
{
	if (read_rule(cfi->eh_frame, cfi->word_size, address, rule) ||
	    read_rule(dwarf_getcfi(cfi->debug), cfi->word_size, address, rule))
		return true;
	*rule = (struct unwind_rule){};
	return false;
}
