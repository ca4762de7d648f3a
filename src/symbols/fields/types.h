/* SPDX-License-Identifier: BSD-2-Clause */
/* The types of a file's DWARF, without their typedefs and qualifiers, read as they are needed. */
#pragma once

#include "base/array.h"
#include "symbols/fields/unit_index.h"

/* Of types within types. A crafted one may hold itself. */
#define TYPE_DEPTH_LIMIT 32

enum type_kind {
	TYPE_NUMBER,
	TYPE_POINTER,
	TYPE_ARRAY,
	TYPE_STRUCT,
	TYPE_UNION,
};

struct type_member {
	const char *name;	/* NULL for a base class, and for an anonymous struct or union */
	struct data_type *type; /* NULL for a bit field, and if it is not known */
	uint64_t offset;
	uint64_t size;
};

struct data_type {
	Dwarf_Die die;
	Dwarf_Die alias;  /* the typedef that names an anonymous type; else zeroes */
	const char *name; /* without its scope; may be NULL */
	enum type_kind kind;
	uint64_t size;	 /* 0 for an array of open length */
	bool open_ended; /* it is such an array, or ends in one, or in one of a single element */
	bool is_read;
	bool has_target;
	struct data_type *target;	   /* an array's element, or what a pointer points to */
	ARRAY(struct type_member) members; /* by offset */
	struct data_layout *layout;	   /* made by type_layout() */
};

/* Set the first two, and zero the rest. */
struct types {
	struct effort_limit *effort;
	struct unit_index *units;
	DICT(const void *, struct data_type) by_entry;
	struct string_set names;
};

void types_free(struct types *types);

/* The type of a variable, member or function. NULL for void, and for one that is not known. */
struct data_type *type_of(struct types *types, Dwarf_Die *entry);
/* NULL unless `pointer` is one, to a known type. */
struct data_type *type_pointed_to(struct types *types, struct data_type *pointer);
/* Each unit has its own copy of a type. */
bool types_equal(const struct data_type *a, const struct data_type *b);

static inline bool type_is_scalar(const struct data_type *type)
{
	return type->kind == TYPE_NUMBER || type->kind == TYPE_POINTER;
}
