// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/fields/unit_index.h"

#include <dwarf.h>

#include "base/append.h"

#define SCOPE_DEPTH_LIMIT 32

struct known_type {
	Dwarf_Die die;
	bool differs; /* between units */
};

static bool is_class(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/* In C a tag may mean another type in each unit, and no code looks into one that it lacks. */
static bool has_one_definition_rule(Dwarf_Die *die)
{
	Dwarf_Die unit;
	int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;

	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
	       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

static void add_scope(char name[TYPE_NAME_SIZE], Dwarf_Die *die)
{
	const char *own = dwarf_diename(die);

	if (own)
		append(name, TYPE_NAME_SIZE, "%s%s", *name ? "::" : "", own);
}

/* Entries do not know their parents, but each lies between its parent and that one's sibling. */
const char *qualified_name(struct effort_limit *effort, Dwarf_Die *die, char name[TYPE_NAME_SIZE])
{
	Dwarf_Die scope, next;

	*name = '\0';
	if (!dwarf_diecu(die, &scope, NULL, NULL))
		return name;
	while (dwarf_child(&scope, &scope) == 0 && effort_goes_on(effort)) {
		while (dwarf_siblingof(&scope, &next) == 0 && next.addr <= die->addr &&
		       effort_goes_on(effort))
			scope = next;
		if (scope.addr >= die->addr)
			break;
		if (dwarf_tag(&scope) == DW_TAG_namespace || is_class(dwarf_tag(&scope)))
			add_scope(name, &scope);
	}
	add_scope(name, die);
	return name;
}

static bool address_of(Dwarf_Die *variable, uint64_t *address)
{
	Dwarf_Attribute location, indexed;
	size_t nr_ops;
	Dwarf_Op *ops;

	if (!dwarf_attr(variable, DW_AT_location, &location) ||
	    dwarf_getlocation(&location, &ops, &nr_ops) || !nr_ops)
		return false;
	if (ops->atom == DW_OP_addr)
		*address = ops->number;
	else if (ops->atom != DW_OP_addrx || dwarf_getlocation_attr(&location, ops, &indexed) ||
		 dwarf_formaddr(&indexed, address))
		return false;
	/* Linkers move what they discard to 0. clang merges globals on arm64. */
	if (*address && nr_ops == 2 && ops[1].atom == DW_OP_plus_uconst)
		*address += ops[--nr_ops].number;
	return *address && nr_ops == 1;
}

static void add_global(struct unit_index *units, Dwarf_Die *die)
{
	struct global *global;
	uint64_t address;

	if (!address_of(die, &address))
		return;
	global = effort_keep(units->effort, array_push(&units->globals));
	if (global)
		*global = (struct global){ address, *die };
}

static void add_definition(struct unit_index *units, Dwarf_Die *die, const char *name)
{
	struct known_type *known = effort_check(units->effort, dict_get(&units->definitions, name));

	if (known && !known->die.addr) {
		effort_note(units->effort, known, sizeof(*known) + strlen(name));
		known->die = *die;
	} else if (known) {
		known->differs |= dwarf_bytesize(die) != dwarf_bytesize(&known->die);
	}
}

/* `name` is that of the scope, or NULL where types are of no use to other units. */
static void read_scope(struct unit_index *units, Dwarf_Die *scope, char *name, int depth)
{
	size_t length = name ? strlen(name) : 0;
	Dwarf_Die die;

	for (int end = depth < SCOPE_DEPTH_LIMIT ? dwarf_child(scope, &die) : 1;
	     !end && effort_goes_on(units->effort); end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		bool named = name && (tag == DW_TAG_namespace || is_class(tag)) &&
			     dwarf_hasattr(&die, DW_AT_name);

		if (named)
			add_scope(name, &die);
		if (tag == DW_TAG_variable)
			add_global(units, &die);
		else if (named && is_class(tag) && !dwarf_hasattr(&die, DW_AT_declaration))
			add_definition(units, &die, name);
		if (named || tag == DW_TAG_namespace || tag == DW_TAG_lexical_block ||
		    (tag == DW_TAG_subprogram && !dwarf_hasattr(&die, DW_AT_declaration)))
			read_scope(units, &die, named ? name : NULL, depth + 1);
		if (named)
			name[length] = '\0';
	}
}

static int compare_globals(const void *first, const void *second)
{
	return COMPARE(((const struct global *)first)->address,
		       ((const struct global *)second)->address);
}

static void read_units(struct unit_index *units)
{
	char name[TYPE_NAME_SIZE] = "";
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	if (units->is_read)
		return;
	units->is_read = true;
	while (effort_goes_on(units->effort) &&
	       dwarf_get_units(units->dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0) {
		if (die.addr)
			read_scope(units, &die, has_one_definition_rule(&die) ? name : NULL, 0);
	}
	array_sort(&units->globals, compare_globals);
}

struct global *unit_index_find_global(struct unit_index *units, uint64_t address)
{
	size_t low = 0, high;

	read_units(units);
	for (high = units->globals.len; low < high;) {
		size_t middle = (low + high) / 2;

		if (units->globals.at[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &units->globals.at[low - 1] : NULL;
}

bool unit_index_find_definition(struct unit_index *units, Dwarf_Die *die)
{
	const struct known_type *known;
	char name[TYPE_NAME_SIZE];

	if (!has_one_definition_rule(die))
		return false;
	read_units(units);
	known = dict_find(&units->definitions, qualified_name(units->effort, die, name));
	if (!known || known->differs || strlen(name) == TYPE_NAME_SIZE - 1)
		return false;
	*die = known->die;
	return true;
}

void unit_index_free(struct unit_index *units)
{
	array_free(&units->globals);
	dict_free(&units->definitions);
}
