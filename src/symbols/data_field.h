/* SPDX-License-Identifier: BSD-2-Clause */
/* The data that an instruction reads or writes. docs/fields.md describes how it is found. */
#pragma once

#include "base/util.h"

#define CACHE_LINE_BYTES 64
/* A type with more members than this keeps its nested structs whole. */
#define MEMBER_LIMIT 4096

/* Why an instruction has no field. Profiles store the numbers, so a new one comes last. */
enum field_gap {
	GAP_NONE,
	GAP_NOT_RECORDED,
	GAP_NO_ADDRESS,
	GAP_KERNEL,
	GAP_NO_DEBUG_INFO,
	GAP_SPLIT_DWARF,
	GAP_UNDECODED,
	GAP_NO_ACCESS,
	GAP_STACK,
	GAP_THREAD_LOCAL,
	GAP_BLOCK,
	GAP_UNTYPED,
	GAP_UNNAMED_GLOBAL,
	GAP_OUTSIDE,
	GAP_INDEXED,
	GAP_TOO_COSTLY,
	FIELD_GAPS,
};

/* Whose access it is: an instruction's own, or one of the library routine that it calls. */
enum field_use {
	USE_OWN,
	USE_READ,
	USE_WRITTEN,
	USE_EITHER,
	FIELD_USES,
};

/* In place of a member's index, for a block that may hold several, or that follows them all. */
#define SEVERAL_MEMBERS UINT32_MAX
#define PAYLOAD (UINT32_MAX - 1)

/* None of these has padding, so they serve as dict keys. */

struct data_member {
	const char *name; /* dotted where nested; "a|b" for those that share their bytes */
	uint64_t offset;
	uint64_t size; /* 0 for an array of open length */
};

struct data_layout {
	const char *name;
	uint64_t size;
	uint64_t nr_members;	      /* 0 for a number, a pointer or a union */
	struct data_member members[]; /* by offset */
};

struct data_field {
	const struct data_layout *layout; /* NULL with a gap */
	const char *via; /* for a type without members: the variable or pointer that led to it */
	uint32_t member;
	uint16_t gap;	      /* an enum field_gap */
	uint16_t callers_use; /* with a gap: the enum field_use that the caller may know, or 0 */
};

static inline size_t data_layout_bytes(size_t nr_members)
{
	return sizeof(struct data_layout) + nr_members * sizeof(struct data_member);
}

/* NULL with a gap, for a type without members, and for a block. */
static inline const struct data_member *data_field_member(const struct data_field *field)
{
	return field->layout && field->member < field->layout->nr_members
		       ? &field->layout->members[field->member]
		       : NULL;
}
