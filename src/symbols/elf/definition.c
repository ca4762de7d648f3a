// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/elf/definition.h"

#include <dwarf.h>

/* References may form a loop. */
#define REFERENCE_LIMIT 16

static bool follow(Dwarf_Attribute *reference, Dwarf_Die *die, bool *broken)
{
	/* libdw seeks the target of the standard form in the wrong file. */
	if (reference->form == DW_FORM_ref_sup4)
		reference->form = DW_FORM_GNU_ref_alt;
	if (dwarf_formref_die(reference, die))
		return true;
	*broken = true;
	return false;
}

/* As dwarf_attr_integrate(). */
static Dwarf_Attribute *inherited(Dwarf_Die die, unsigned int name, Dwarf_Attribute *found,
				  bool *broken)
{
	for (int i = 0; i < REFERENCE_LIMIT; i++) {
		Dwarf_Attribute origin;

		if (dwarf_attr(&die, name, found))
			return found;
		if ((!dwarf_attr(&die, DW_AT_abstract_origin, &origin) &&
		     !dwarf_attr(&die, DW_AT_specification, &origin)) ||
		    !follow(&origin, &die, broken))
			break;
	}
	*found = (Dwarf_Attribute){};
	return NULL;
}

bool entry_follow(Dwarf_Die *die, unsigned int name, Dwarf_Die *to)
{
	Dwarf_Attribute reference;
	bool broken;

	return inherited(*die, name, &reference, &broken) && follow(&reference, to, &broken);
}

/* gcc gives a lambda no place, but does give one to the class that its `this` points to. */
static bool move_to_class(Dwarf_Die *die, bool *broken)
{
	unsigned int name = DW_AT_object_pointer;
	Dwarf_Attribute next;

	for (int i = 0; i < REFERENCE_LIMIT; i++, name = DW_AT_type) {
		if (!inherited(*die, name, &next, broken) || !follow(&next, die, broken))
			break;
		if (dwarf_tag(die) == DW_TAG_structure_type || dwarf_tag(die) == DW_TAG_class_type)
			return true;
	}
	return false;
}

struct definition definition_of(Dwarf_Die *function)
{
	static const unsigned int names[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name,
					      DW_AT_name };
	struct definition found = {};
	Dwarf_Die die = *function;
	Dwarf_Attribute name;

	for (size_t i = 0; !found.name && i < ARRAY_SIZE(names); i++) {
		const char *text = dwarf_formstring(inherited(die, names[i], &name, &found.broken));

		found.name = text && *text ? text : NULL;
	}
	if (inherited(die, DW_AT_decl_file, &found.file, &found.broken) ||
	    (move_to_class(&die, &found.broken) &&
	     inherited(die, DW_AT_decl_file, &found.file, &found.broken)))
		inherited(die, DW_AT_decl_line, &found.line, &found.broken);
	return found;
}
