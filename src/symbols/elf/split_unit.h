/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A unit of split DWARF. Its entries are in one file and their addresses in another, and libdw
 * joins the two only if it opened both by itself. So it reads the entries, and the addresses are
 * read here.
 */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "symbols/elf/image.h"

enum split_part {
	SPLIT_INFO,
	SPLIT_ABBREV,
	SPLIT_STR,
	SPLIT_STR_OFFSETS,
	SPLIT_RNGLISTS,
	SPLIT_PARTS,
};

extern const char *const split_part_names[SPLIT_PARTS];

/* What the program keeps of the unit. It borrows from the program's DWARF. */
struct skeleton {
	uint64_t id;
	const char *file;
	const char *directory;
	uint64_t base;		     /* the address that range lists count from */
	struct image_part addresses; /* .debug_addr, from this unit's first entry on */
	struct image_part ranges;    /* .debug_ranges likewise, before version 5 */
};

struct split_unit {
	struct skeleton skeleton;
	struct image_part range_lists;
	struct elf_image view;
	Dwarf *dwarf;
	Dwarf_Die die;
	Dwarf_Half version;
	uint8_t address_size;
	uint8_t offset_size;
};

/* Call it on a program's .debug_abbrev before libdw reads that. */
void skeletons_prepare(const struct image_part *abbreviations);
/* False if the unit is not split. The parts are the program's whole sections. */
bool skeleton_read(Dwarf_Die *unit_die, const struct image_part *addresses,
		   const struct image_part *ranges, struct skeleton *skeleton);

/* Borrows the bytes of `parts`. SPLIT_FILE_MISSING if they hold no unit with the skeleton's id. */
int split_unit_open(const struct image_part parts[static SPLIT_PARTS],
		    const struct skeleton *skeleton, struct split_unit **unit);
void split_unit_free(struct split_unit *unit);

/* A walk through the address ranges of an entry. A zeroed one is at the start. */
struct range_walk {
	ptrdiff_t at; /* negative after an error */
	Dwarf_Addr base;
	Dwarf_Addr start;
	Dwarf_Addr end;
};

/* Returns what dwarf_ranges() would: the next `at`, 0 at the end, or -1. */
ptrdiff_t split_unit_next_range(const struct split_unit *unit, Dwarf_Die *die,
				struct range_walk *walk);
/*
 * Before version 5, gcc writes an empty range at the very start of a unit as two zeroes, which end
 * a list. For a walk of any unit that has ended at once, this goes on after them.
 */
bool range_walk_skip_false_end(Dwarf_Die *die, struct range_walk *walk);
