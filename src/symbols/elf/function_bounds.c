// SPDX-License-Identifier: BSD-2-Clause
/* libdw tells where a row of CFI starts, but not where its entry does. */
#include "symbols/elf/function_bounds.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/dict.h"
#include "symbols/unwind/cfi.h"

#define FORMAT_BITS 0x07
#define RELATIVE_BITS 0x70

struct fde_walk {
	const struct elf_file *elf;
	struct section_data frames;
	uint64_t address; /* of `frames` */
	/* the offset of a CIE -> how its entries store addresses */
	DICT(Dwarf_Off, uint8_t) encodings;
};

/* 0 for the encodings that no linker uses here. */
static size_t encoded_size(const struct fde_walk *walk, uint8_t encoding)
{
	switch (encoding & FORMAT_BITS) {
	case DW_EH_PE_absptr:
		return elf_is_64_bit(walk->elf) ? 8 : 4;
	case DW_EH_PE_udata4:
		return 4;
	case DW_EH_PE_udata8:
		return 8;
	default:
		return 0;
	}
}

static uint8_t address_encoding(const struct fde_walk *walk, const Dwarf_CIE *cie)
{
	size_t at = 0;

	if (cie->augmentation[0] != 'z' || !strchr(cie->augmentation, 'R'))
		return DW_EH_PE_absptr;
	for (const char *letter = cie->augmentation + 1; at < cie->augmentation_data_size;
	     letter++) {
		if (*letter == 'R')
			return cie->augmentation_data[at];
		if (*letter == 'P')
			at += encoded_size(walk, cie->augmentation_data[at]);
		at += *letter == 'P' || *letter == 'L';
	}
	return DW_EH_PE_omit;
}

static bool read_bounds(const struct fde_walk *walk, const Dwarf_FDE *fde, struct range *range)
{
	const uint8_t *encoding = dict_find(&walk->encodings, &fde->CIE_pointer);
	size_t size = encoding ? encoded_size(walk, *encoding) : 0;
	uint64_t start = 0, length = 0;

	if (!size || fde->end - fde->start < 2 * (ptrdiff_t)size ||
	    (*encoding & RELATIVE_BITS) > DW_EH_PE_pcrel)
		return false;
	memcpy(&start, fde->start, size);
	memcpy(&length, fde->start + size, size);
	if (size == 4 && *encoding & DW_EH_PE_signed)
		start = (int32_t)start;
	if (*encoding & DW_EH_PE_pcrel)
		start += walk->address + ((const char *)fde->start - walk->frames.bytes);
	*range = (struct range){ .start = start, .end = start + length };
	return true;
}

static int note_cie(struct fde_walk *walk, Dwarf_Off offset, const Dwarf_CIE *cie)
{
	uint8_t *encoding = dict_get(&walk->encodings, &offset);

	if (encoding)
		*encoding = address_encoding(walk, cie);
	return encoding ? 0 : -ENOMEM;
}

static int read_entries(struct fde_walk *walk, size_t byte_limit, struct range_index *bounds)
{
	const size_t bytes_per_cie = 128;
	Elf_Data data = { .d_buf = walk->frames.bytes, .d_size = walk->frames.size };
	Dwarf_CFI_Entry entry;
	int ret = 0;

	for (Dwarf_Off at = 0, next; !ret && at < data.d_size; at = next) {
		int status =
			dwarf_next_cfi(walk->elf->header.e_ident, &data, true, at, &next, &entry);
		struct range range;

		if (status)
			return status > 0 ? 0 : -ENOEXEC;
		if (range_index_bytes(bounds) + dict_len(&walk->encodings) * bytes_per_cie >
		    byte_limit)
			return -EFBIG;
		if (dwarf_cfi_cie_p(&entry))
			ret = note_cie(walk, at, &entry.cie);
		else
			ret = read_bounds(walk, &entry.fde, &range) ? range_index_add(bounds, range)
								    : -ENOEXEC;
	}
	return ret;
}

int elf_read_function_bounds(const struct elf_file *elf, size_t byte_limit,
			     struct range_index *bounds)
{
	const Elf64_Shdr *section = elf_section(elf, ".eh_frame");
	struct fde_walk walk = { .elf = elf };
	Elf64_Shdr index, frames = {};
	int ret;

	if (!section && !cfi_sections_from_segments(elf, &index, &frames))
		return 0;
	section = section ?: &frames;
	walk.address = section->sh_addr;
	ret = elf_section_load(elf, section, byte_limit, &walk.frames)
		      ?: read_entries(&walk, byte_limit, bounds);
	range_index_seal(bounds);
	section_data_free(&walk.frames);
	dict_free(&walk.encodings);
	return ret;
}
