/* SPDX-License-Identifier: BSD-2-Clause */
/* What a function or an inlined call inherits from the DWARF entries that it refers to. */
#pragma once

#include <elfutils/libdw.h>

#include "base/util.h"

struct definition {
	const char *name;     /* the linker's, if it has one; NULL if it has neither */
	Dwarf_Attribute file; /* its `cu` is NULL if the place is not known */
	Dwarf_Attribute line; /* likewise */
	bool broken;	      /* a reference led nowhere */
};

struct definition definition_of(Dwarf_Die *function);
/* The entry that an attribute of `die`, or of its origin, refers to. `to` may be `die`. */
bool entry_follow(Dwarf_Die *die, unsigned int name, Dwarf_Die *to);
