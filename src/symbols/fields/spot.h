/* SPDX-License-Identifier: BSD-2-Clause */
/* Which part of a type lies at an offset that may be known only up to a stride. */
#pragma once

#include "symbols/data_field.h"
#include "symbols/fields/types.h"

/* offset + k * stride, for an unknown k. The offset is where a loop starts. */
struct reach {
	int64_t offset;
	uint64_t stride;
	bool indexed; /* k comes from data, so the offset may be that of a[i - 1] */
	bool alone;   /* something else follows the object, so it is not one of an array */
};

struct spot {
	struct data_type *owner; /* the outermost struct below all arrays of structs; or the leaf */
	uint64_t offset;	 /* within that */
	struct data_type *leaf;	 /* a scalar, a union, or NULL for a bit field */
	struct reach in_leaf;
	bool passed; /* the way down met the type that was sought, at its start */
};

/* `sought` may be NULL. These fill `passed` even if they find no spot. */
enum field_gap spot_in_object(struct data_type *type, struct reach reach,
			      const struct data_type *sought, struct spot *spot);
/* The same for a pointer to `type`, which may lead to an array of them. */
enum field_gap spot_behind_pointer(struct data_type *type, struct reach reach,
				   const struct data_type *sought, struct spot *spot);
/* What the pointer at the spot points to; NULL if there is none, or a union has several. */
struct data_type *spot_target(struct types *types, const struct spot *spot);
