// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/fields/layout.h"

#include <dwarf.h>

#include "base/append.h"

#define POINTER_DEPTH_LIMIT 4

struct flattener {
	struct types *types;
	ARRAY(struct data_member) members;
	char path[TYPE_NAME_SIZE];
};

static const char *keep_name(struct types *types, const char *name)
{
	return effort_note(types->effort, (void *)dict_intern(&types->names, name), strlen(name));
}

static const char *keyword_of(struct data_type *type)
{
	switch (type->alias.addr ? DW_TAG_typedef : dwarf_tag(&type->die)) {
	case DW_TAG_structure_type:
		return "struct ";
	case DW_TAG_class_type:
		return "class ";
	case DW_TAG_union_type:
		return "union ";
	case DW_TAG_enumeration_type:
		return "enum ";
	default:
		return "";
	}
}

static const char *name_type(struct types *types, struct data_type *type, char text[TYPE_NAME_SIZE])
{
	char name[TYPE_NAME_SIZE] = "";
	int stars = 0;

	for (; type && type->kind == TYPE_POINTER && !type->name && stars < POINTER_DEPTH_LIMIT;
	     stars++)
		type = type_pointed_to(types, type);
	if (type)
		qualified_name(types->effort, type->alias.addr ? &type->alias : &type->die, name);
	*text = '\0';
	append(text, TYPE_NAME_SIZE, "%s%s%s%.*s", type ? keyword_of(type) : "void",
	       type && !type->name ? "(anonymous)" : name, stars ? " " : "", stars, "****");
	return text;
}

/* Bit fields that share a byte are one member, since an access cannot tell them apart. */
static void add_member(struct flattener *flat, uint64_t offset, uint64_t size)
{
	struct data_member *last =
		flat->members.len ? &flat->members.at[flat->members.len - 1] : NULL;
	char both[TYPE_NAME_SIZE] = "";

	if (last && offset < last->offset + last->size) {
		append(both, sizeof(both), "%s|%s", last->name, flat->path);
		last->name = keep_name(flat->types, both) ?: last->name;
		last->size = MAX(last->size, sub_or_zero(offset + size, last->offset));
		return;
	}
	last = effort_keep(flat->types->effort, array_push(&flat->members));
	if (last)
		*last = (struct data_member){ keep_name(flat->types, flat->path) ?: "", offset,
					      size };
}

static void name_alternatives(struct flattener *flat, const struct data_type *type)
{
	array_for_each(member, &type->members)
		append(flat->path, sizeof(flat->path), "%s%s",
		       member != type->members.at ? "|"
		       : *flat->path		  ? "."
						  : "",
		       member->name ?: "(anonymous)");
}

static void flatten(struct flattener *flat, const struct data_type *type, uint64_t start,
		    int depth_left)
{
	size_t length = strlen(flat->path);

	array_for_each(member, &type->members) {
		const struct data_type *inner = member->type;

		if (flat->members.len > MEMBER_LIMIT || !effort_goes_on(flat->types->effort))
			return;
		if (member->name)
			append(flat->path, sizeof(flat->path), "%s%s", length ? "." : "",
			       member->name);
		else if (inner && (inner->kind != TYPE_STRUCT || !depth_left))
			name_alternatives(flat, inner);
		if (inner && inner->kind == TYPE_STRUCT && depth_left)
			flatten(flat, inner, start + member->offset, depth_left - 1);
		else if (*flat->path && (member->size || (inner && inner->open_ended)))
			add_member(flat, start + member->offset, member->size);
		flat->path[length] = '\0';
	}
}

const struct data_layout *type_layout(struct types *types, struct data_type *type)
{
	struct flattener flat = { .types = types };
	char name[TYPE_NAME_SIZE];
	size_t count;

	if (type->layout)
		return types->effort->spent ? NULL : type->layout;
	if (type->kind == TYPE_STRUCT)
		flatten(&flat, type, 0, TYPE_DEPTH_LIMIT);
	if (flat.members.len > MEMBER_LIMIT) {
		flat.members.len = 0;
		flatten(&flat, type, 0, 0);
	}
	count = MIN(flat.members.len, MEMBER_LIMIT);
	type->layout =
		effort_keep(types->effort, (struct data_layout *)malloc(data_layout_bytes(count)));
	if (type->layout) {
		*type->layout =
			(struct data_layout){ keep_name(types, name_type(types, type, name)),
					      MAX(type->size, 1), count };
		for (size_t i = 0; i < count; i++)
			type->layout->members[i] = flat.members.at[i];
	}
	array_free(&flat.members);
	return types->effort->spent ? NULL : type->layout;
}

/* What lies past the type's end was found to be in the array that ends it. */
int layout_member_at(const struct data_layout *layout, uint64_t offset)
{
	for (size_t i = layout->nr_members; i--;) {
		const struct data_member *member = &layout->members[i];

		if (member->offset > offset)
			continue;
		return offset - member->offset < member->size ||
				       (i + 1 == layout->nr_members && i + 1 < MEMBER_LIMIT)
			       ? (int)i
			       : -1;
	}
	return -1;
}
