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
