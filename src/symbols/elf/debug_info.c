// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/elf/debug_info.h"

#include "symbols/elf/line_program.h"
#include "symbols/elf/split_unit.h"

int debug_info_open(struct debug_info *info, const struct elf_file *elf, size_t limit)
{
	static const char *const names[PARTS] = {
		[PART_LINE] = ".debug_line",
		[PART_INFO] = ".debug_info",
		[PART_ABBREV] = ".debug_abbrev",
		[PART_STR] = ".debug_str",
		[PART_LINE_STR] = ".debug_line_str",
		[PART_ADDR] = ".debug_addr",
		[PART_RANGES] = ".debug_ranges",
		[PART_RNGLISTS] = ".debug_rnglists",
		[PART_STR_OFFSETS] = ".debug_str_offsets",
		[PART_LOC] = ".debug_loc",
		[PART_LOCLISTS] = ".debug_loclists",
	};
	static const Elf64_Shdr one_byte = { .sh_size = 1 };
	int ret;

	for (size_t i = 0; i < PARTS; i++)
		info->parts[i] = (struct image_part){ .name = names[i],
						      .section = elf_section(elf, names[i]) };
	/* dwz may share strings alone, and libdw opens no file that has only those. */
	if (!info->parts[PART_INFO].section && !info->parts[PART_LINE].section)
		info->parts[PART_LINE].section = &one_byte;
	ret = elf_image_build(&info->image, elf, info->parts, PARTS, limit);
	if (ret)
		return ret;
	cut_long_strings(&info->parts[PART_STR]);
	cut_long_strings(&info->parts[PART_LINE_STR]);
	skeletons_prepare(&info->parts[PART_ABBREV]);
	info->dwarf = dwarf_begin_elf(info->image.elf, DWARF_C_READ, NULL);
	return info->dwarf ? 0 : -ENOEXEC;
}

void debug_info_close(struct debug_info *info)
{
	dwarf_end(info->dwarf);
	elf_image_free(&info->image);
}
