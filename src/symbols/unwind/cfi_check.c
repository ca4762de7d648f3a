// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/unwind/cfi_check.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#define REGISTER_LIMIT 256
#define REMEMBERED_LIMIT 64
/* Each lookup runs an entry from its start. */
#define ENTRY_LIMIT (256 << 10)

struct cfi_cursor {
	const uint8_t *at;
	const uint8_t *end;
};

struct checker {
	Elf_Data frames;
	bool is_eh_frame;
	uint64_t bytes_left; /* entries may overlap, which must not make this quadratic */

	/* Of the last CIE that passed. */
	Dwarf_Off cie;
	size_t pointer_size;
	bool augmented;
};

static void skip(struct cfi_cursor *cursor, uint64_t size)
{
	cursor->at += MIN(size, (uint64_t)(cursor->end - cursor->at));
}

/* False if it is too long, since decoders disagree on where such a number ends. */
static bool read_number(struct cfi_cursor *cursor, uint64_t *number)
{
	*number = 0;
	for (unsigned int shift = 0; shift < 70; shift += 7) {
		uint8_t byte = cursor->at < cursor->end ? *cursor->at++ : 0;

		*number |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return true;
	}
	return false;
}

/* r: register, n: number, b: block, p: pointer, digit: bytes. NULL where libdw stops. */
static const char *operands_of(uint8_t opcode)
{
	static const char *const shapes[DW_CFA_advance_loc] = {
		[DW_CFA_nop] = "",
		[DW_CFA_set_loc] = "p",
		[DW_CFA_advance_loc1] = "1",
		[DW_CFA_advance_loc2] = "2",
		[DW_CFA_advance_loc4] = "4",
		[DW_CFA_offset_extended] = "rn",
		[DW_CFA_restore_extended] = "r",
		[DW_CFA_undefined] = "r",
		[DW_CFA_same_value] = "r",
		[DW_CFA_register] = "rr",
		[DW_CFA_remember_state] = "",
		[DW_CFA_restore_state] = "",
		[DW_CFA_def_cfa] = "rn",
		[DW_CFA_def_cfa_register] = "r",
		[DW_CFA_def_cfa_offset] = "n",
		[DW_CFA_def_cfa_expression] = "b",
		[DW_CFA_expression] = "rb",
		[DW_CFA_offset_extended_sf] = "rn",
		[DW_CFA_def_cfa_sf] = "rn",
		[DW_CFA_def_cfa_offset_sf] = "n",
		[DW_CFA_val_offset] = "rn",
		[DW_CFA_val_offset_sf] = "rn",
		[DW_CFA_val_expression] = "rb",
		[DW_CFA_MIPS_advance_loc8] = "8",
		[DW_CFA_GNU_window_save] = "",
		[DW_CFA_GNU_args_size] = "n",
		[DW_CFA_GNU_negative_offset_extended] = "rn",
	};

	if (opcode < ARRAY_SIZE(shapes))
		return shapes[opcode];
	return (opcode & 0xc0) == DW_CFA_offset ? "n" : "";
}

static bool check_operand(const struct checker *checker, struct cfi_cursor *cursor, char shape)
{
	uint64_t number;

	if (shape == 'p' || shape <= '8') {
		skip(cursor, shape == 'p' ? checker->pointer_size : (size_t)(shape - '0'));
		return true;
	}
	if (!read_number(cursor, &number))
		return false;
	if (shape == 'b')
		skip(cursor, number);
	return shape == 'n' || number < REGISTER_LIMIT;
}

static bool check_program(const struct checker *checker, struct cfi_cursor cursor)
{
	int remembered = 0;

	while (cursor.at < cursor.end) {
		uint8_t opcode = *cursor.at++;
		const char *shape = operands_of(opcode);

		if (!shape)
			break;
		remembered += (opcode == DW_CFA_remember_state) - (opcode == DW_CFA_restore_state);
		if (remembered > REMEMBERED_LIMIT)
			return false;
		for (; *shape; shape++) {
			if (!check_operand(checker, &cursor, *shape))
				return false;
		}
	}
	return true;
}

/* 0 for the encodings that no linker uses here. */
static size_t encoded_size(uint8_t encoding)
{
	static const uint8_t sizes[8] = { [DW_EH_PE_absptr] = 8,
					  [DW_EH_PE_udata2] = 2,
					  [DW_EH_PE_udata4] = 4,
					  [DW_EH_PE_udata8] = 8 };

	return (encoding & 0x70) > DW_EH_PE_datarel ? 0 : sizes[encoding & 7];
}

static bool read_augmentation(struct checker *checker, const Dwarf_CIE *cie)
{
	const char *letter = cie->augmentation;
	size_t at = 0;

	checker->pointer_size = sizeof(uint64_t);
	checker->augmented = *letter == 'z';
	if (!checker->augmented)
		return !*letter;
	for (letter++; *letter && strchr("LPR", *letter); letter++) {
		size_t size;

		if (at >= cie->augmentation_data_size)
			return false;
		size = encoded_size(cie->augmentation_data[at++]);
		if (!size && *letter != 'L')
			return false;
		if (*letter == 'P')
			at += size;
		if (*letter == 'R')
			checker->pointer_size = size;
	}
	return at <= cie->augmentation_data_size && !letter[strspn(letter, "SBG")];
}

/* As dwarf_next_cfi(): 0 for an entry, 1 at the end, -1 for an error. */
static int read_entry(struct checker *checker, Dwarf_Off offset, Dwarf_Off *next,
		      Dwarf_CFI_Entry *entry)
{
	static const unsigned char ident[EI_NIDENT] = {
		[EI_CLASS] = ELFCLASS64, [EI_DATA] = ELFDATA2LSB
	};
	int ret;

	if (offset >= checker->frames.d_size)
		return 1;
	ret = dwarf_next_cfi(ident, &checker->frames, checker->is_eh_frame, offset, next, entry);
	if (ret)
		return ret;
	if (*next - offset > MIN(ENTRY_LIMIT, checker->bytes_left))
		return -1;
	checker->bytes_left -= *next - offset;
	return 0;
}

static bool check_cie(struct checker *checker, Dwarf_Off offset)
{
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	if (offset == checker->cie)
		return true;
	checker->cie = offset;
	return !read_entry(checker, offset, &next, &entry) && dwarf_cfi_cie_p(&entry) &&
	       read_augmentation(checker, &entry.cie) &&
	       check_program(checker, (struct cfi_cursor){ entry.cie.initial_instructions,
							   entry.cie.initial_instructions_end });
}

static bool check_fde(struct checker *checker, const Dwarf_FDE *fde)
{
	struct cfi_cursor cursor = { fde->start, fde->end };

	if (!check_cie(checker, fde->CIE_pointer))
		return false;
	skip(&cursor, 2 * checker->pointer_size);
	return (!checker->augmented || check_operand(checker, &cursor, 'b')) &&
	       check_program(checker, cursor);
}

static struct checker checker_for(const struct image_part *frames, bool is_eh_frame)
{
	return (struct checker){
		.frames = { .d_buf = frames->bytes, .d_size = frames->size },
		.is_eh_frame = is_eh_frame,
		.bytes_left = 4 * frames->size,
		.cie = DW_CIE_ID_64,
	};
}

bool cfi_entries_are_harmless(const struct image_part *frames, bool is_eh_frame)
{
	struct checker checker = checker_for(frames, is_eh_frame);
	Dwarf_CFI_Entry entry;
	Dwarf_Off offset = 0;
	int ret;

	while (!(ret = read_entry(&checker, offset, &offset, &entry))) {
		if (dwarf_cfi_cie_p(&entry) ? !read_augmentation(&(struct checker){}, &entry.cie)
					    : !check_fde(&checker, &entry.fde))
			return false;
	}
	return ret > 0;
}

static int32_t word_at(const uint8_t *bytes)
{
	int32_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

bool cfi_index_target(const uint8_t index[static CFI_INDEX_HEADER_SIZE], uint64_t index_address,
		      uint64_t *address)
{
	static const uint8_t layout[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					  DW_EH_PE_datarel | DW_EH_PE_sdata4 };

	*address = index_address + sizeof(layout) + word_at(index + sizeof(layout));
	return memcmp(index, layout, sizeof(layout)) == 0;
}

bool cfi_index_is_harmless(const struct image_part *index, const struct image_part *frames)
{
	struct checker checker = checker_for(frames, true);
	uint64_t start, count;

	if (index->size < CFI_INDEX_HEADER_SIZE ||
	    !cfi_index_target(index->bytes, index->section->sh_addr, &start) ||
	    start != frames->section->sh_addr)
		return false;
	count = (uint32_t)word_at(index->bytes + 8);
	if (!count || count > (index->size - CFI_INDEX_HEADER_SIZE) / 8)
		return false;
	for (size_t i = 0; i < count; i++) {
		const uint8_t *pair = index->bytes + CFI_INDEX_HEADER_SIZE + 8 * i;
		Dwarf_Off offset = index->section->sh_addr + word_at(pair + 4) - start, next;
		Dwarf_CFI_Entry entry;

		if (read_entry(&checker, offset, &next, &entry) || dwarf_cfi_cie_p(&entry) ||
		    !check_fde(&checker, &entry.fde))
			return false;
	}
	return true;
}
