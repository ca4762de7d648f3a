/* SPDX-License-Identifier: BSD-2-Clause */
/* The line tables of a file's units: which source line an address or an entry stands for. */
#pragma once

#include <elfutils/libdw.h>

#include "base/dict.h"
#include "symbols/elf/image.h"
#include "symbols/frame.h"

/* A zeroed one is empty. */
struct line_tables {
	DICT(uint64_t[2], struct line_table) tables; /* by the place of their program */
	struct string_set paths;		     /* those that were joined to a directory */
	size_t bytes;
	unsigned int nr_bad;
};

struct line_table;

/* `*table` is NULL if the unit has none, or if it could not be read. A failure is returned once. */
int line_tables_get(struct line_tables *tables, const struct image_part *programs,
		    Dwarf_Die *unit_die, struct line_table **table);
void line_tables_free(struct line_tables *tables);

/* These accept a NULL table. Each sets `source`, `line` and `column`. */
struct source_line line_table_place_of_code(struct line_table *table, uint64_t address);
struct source_line line_table_place_of_call(struct line_table *table, Dwarf_Die *call);
/* The path of the file that an attribute such as DW_AT_decl_file names, or NULL. */
const char *line_table_file(struct line_table *table, Dwarf_Attribute *number);

/* 0 if `attribute` is NULL or no number. */
uint32_t attribute_number(Dwarf_Attribute *attribute);
