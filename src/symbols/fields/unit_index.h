/* SPDX-License-Identifier: BSD-2-Clause */
/* What one unit needs from the others: global variables, and types that it only declares. */
#pragma once

#include <elfutils/libdw.h>

#include "base/array.h"
#include "base/dict.h"
#include "symbols/fields/effort.h"

#define TYPE_NAME_SIZE 512

struct global {
	uint64_t address;
	Dwarf_Die die;
};

/* Set the first two, and zero the rest. All units are read at the first need. */
struct unit_index {
	struct effort_limit *effort;
	Dwarf *dwarf;
	bool is_read;
	ARRAY(struct global) globals;		   /* by address */
	DICT(char, struct known_type) definitions; /* by qualified name */
};

void unit_index_free(struct unit_index *units);

/* The last variable that starts at or before `address`, or NULL. */
struct global *unit_index_find_global(struct unit_index *units, uint64_t address);
/* Moves from a C++ class's declaration to its definition, unless several differ. */
bool unit_index_find_definition(struct unit_index *units, Dwarf_Die *die);
/* With its namespaces and the classes around it. Returns `name`. */
const char *qualified_name(struct effort_limit *effort, Dwarf_Die *die, char name[TYPE_NAME_SIZE]);
