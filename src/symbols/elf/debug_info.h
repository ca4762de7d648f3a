/* SPDX-License-Identifier: BSD-2-Clause */
/* The DWARF sections of one file, in memory and made fit for libdw. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/elf/image.h"

enum debug_part {
	PART_LINE,
	PART_INFO,
	PART_ABBREV,
	PART_STR,
	PART_LINE_STR,
	PART_ADDR,
	PART_RANGES,
	PART_RNGLISTS,
	PART_STR_OFFSETS,
	PART_LOC,
	PART_LOCLISTS,
	PARTS,
};

struct debug_info {
	struct elf_image image;
	Dwarf *dwarf;
	struct image_part parts[PARTS];
};

/* `info` starts zeroed. Call debug_info_close() even after a failure. */
int debug_info_open(struct debug_info *info, const struct elf_file *elf, size_t limit);
void debug_info_close(struct debug_info *info);
