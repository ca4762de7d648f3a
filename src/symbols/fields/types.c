// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/fields/types.h"

#include <dwarf.h>

#include "symbols/elf/definition.h"

#define SIZE_LIMIT (UINT64_C(1) << 44)

static struct data_type *type_at_depth(struct types *types, Dwarf_Die *entry, int depth);

static bool is_qualifier(int tag)
{
	return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
	       tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}

static bool number_in(Dwarf_Die *die, unsigned int name, uint64_t *number)
{
	Dwarf_Attribute attribute;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), number) == 0 &&
	       *number < SIZE_LIMIT;
}

/* False for a static member, and for a virtual base, whose place differs from object to object. */
static bool place_member(Dwarf_Die *die, struct type_member *member)
{
	uint64_t bits, first = 0, unit = member->size, from_top;

	if (dwarf_hasattr(die, DW_AT_declaration) ||
	    (dwarf_hasattr(die, DW_AT_data_member_location) &&
	     !number_in(die, DW_AT_data_member_location, &member->offset)))
		return false;
	if (!number_in(die, DW_AT_bit_size, &bits))
		return true;
	number_in(die, DW_AT_byte_size, &unit);
	if (number_in(die, DW_AT_bit_offset, &from_top))
		first = sub_or_zero(8 * unit, from_top + bits);
	else if (!number_in(die, DW_AT_data_bit_offset, &first))
		return false;
	member->type = NULL;
	member->offset += first / 8;
	member->size = howmany(first % 8 + bits, 8);
	return true;
}

static bool is_empty(const struct data_type *type)
{
	return type && type->kind == TYPE_STRUCT && !type->members.len && type->size <= 1;
}

/* The variants of a Rust enum lie two levels down, and share their bytes as in a union. */
static void read_members(struct types *types, struct data_type *type, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	for (int end = dwarf_child(parent, &die); !end && effort_goes_on(types->effort);
	     end = dwarf_siblingof(&die, &die)) {
		struct type_member member = {}, *slot;
		int tag = dwarf_tag(&die);

		if ((tag == DW_TAG_variant_part || tag == DW_TAG_variant) &&
		    depth < TYPE_DEPTH_LIMIT) {
			type->kind = TYPE_UNION;
			read_members(types, type, &die, depth + 1);
		}
		if (tag != DW_TAG_member && tag != DW_TAG_inheritance)
			continue;
		member.name = dwarf_diename(&die);
		member.type = type_at_depth(types, &die, depth + 1);
		member.size = member.type ? member.type->size : 0;
		if (is_empty(member.type) || !place_member(&die, &member) ||
		    member.offset + member.size > type->size)
			continue;
		slot = effort_keep(types->effort, array_push(&type->members));
		if (slot)
			*slot = member;
	}
}

static int compare_members(const void *first, const void *second)
{
	const struct type_member *a = first, *b = second;

	return COMPARE(a->offset, b->offset);
}

static void read_aggregate(struct types *types, struct data_type *type, int depth)
{
	const struct type_member *last;

	read_members(types, type, &type->die, depth);
	array_sort(&type->members, compare_members);
	if (!type->members.len)
		return;
	last = &type->members.at[type->members.len - 1];
	type->open_ended = type->kind == TYPE_STRUCT && last->type && last->type->open_ended;
}

static bool read_type(struct types *types, struct data_type *type, int depth)
{
	bool sized = number_in(&type->die, DW_AT_byte_size, &type->size);

	switch (dwarf_tag(&type->die)) {
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		type->kind = TYPE_POINTER;
		type->size = sizeof(uint64_t);
		return true;
	case DW_TAG_array_type:
		type->kind = TYPE_ARRAY;
		type->target = type_at_depth(types, &type->die, depth + 1);
		if (dwarf_aggregate_size(&type->die, &type->size) || type->size >= SIZE_LIMIT)
			type->size = 0;
		type->open_ended = type->target && type->size <= type->target->size;
		return type->target && type->target->size;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		type->kind = dwarf_tag(&type->die) == DW_TAG_union_type ? TYPE_UNION : TYPE_STRUCT;
		if (sized)
			read_aggregate(types, type, depth);
		return sized;
	default:
		return sized && type->size;
	}
}

/* Moves to the type itself, and to its definition if this unit only declares it. */
static bool peel(struct types *types, Dwarf_Die *die, Dwarf_Die *alias)
{
	for (int i = 0; i < TYPE_DEPTH_LIMIT && entry_follow(die, DW_AT_type, die); i++) {
		if (dwarf_tag(die) == DW_TAG_typedef)
			*alias = *die;
		if (is_qualifier(dwarf_tag(die)))
			continue;
		if (dwarf_hasattr(die, DW_AT_signature))
			return entry_follow(die, DW_AT_signature, die);
		return !dwarf_hasattr(die, DW_AT_declaration) ||
		       unit_index_find_definition(types->units, die);
	}
	return false;
}

/* A type that is still being read is not known, so none comes to hold itself. */
static struct data_type *type_at_depth(struct types *types, Dwarf_Die *entry, int depth)
{
	Dwarf_Die die = *entry, alias = {};
	struct data_type *type;

	if (depth > TYPE_DEPTH_LIMIT || !peel(types, &die, &alias))
		return NULL;
	type = effort_check(types->effort, dict_get(&types->by_entry, &(const void *){ die.addr }));
	if (type && !type->die.addr) {
		effort_keep(types->effort, type);
		type->die = die;
		type->name = dwarf_diename(&die);
		type->is_read = read_type(types, type, depth);
	}
	if (!type || !type->is_read)
		return NULL;
	if (!type->name && alias.addr && type->kind != TYPE_POINTER && type->kind != TYPE_ARRAY) {
		type->alias = alias;
		type->name = dwarf_diename(&alias);
	}
	return type;
}

struct data_type *type_of(struct types *types, Dwarf_Die *entry)
{
	return type_at_depth(types, entry, 0);
}

struct data_type *type_pointed_to(struct types *types, struct data_type *pointer)
{
	struct data_type *target;

	if (!pointer || pointer->kind != TYPE_POINTER)
		return NULL;
	if (pointer->has_target)
		return pointer->target;
	target = type_of(types, &pointer->die);
	while (target && target->kind == TYPE_ARRAY)
		target = target->target;
	pointer->has_target = true;
	pointer->target = target && target->size ? target : NULL;
	return pointer->target;
}

bool types_equal(const struct data_type *a, const struct data_type *b)
{
	return a == b || (a->kind == b->kind && a->size == b->size && a->name && b->name &&
			  a->members.len == b->members.len && streq(a->name, b->name) &&
			  a->die.cu != b->die.cu);
}

void types_free(struct types *types)
{
	dict_for_each(type, &types->by_entry) {
		array_free(&type->members);
		free(type->layout);
	}
	dict_free(&types->by_entry);
	dict_free(&types->names);
}
