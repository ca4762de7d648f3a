/* SPDX-License-Identifier: BSD-2-Clause */
/* What is known of a register or a stack slot, and arithmetic on that. */
#pragma once

#include "symbols/fields/spot.h"

enum value_kind {
	VALUE_OPAQUE, /* anything, also a distance that leads from one object into another */
	VALUE_NUMBER, /* factor * symbol + reach; with a factor of 1 it may be an untyped pointer */
	VALUE_POINTER, /* an object of `type` + reach */
	VALUE_GLOBAL,  /* the reach is an address in the file */
	VALUE_STACK,   /* the canonical frame address + reach */
};

/* Where a pointer was found: in a variable, or else in a member. Has no padding. */
struct pointer_origin {
	const char *variable;
	struct data_type *owner;
	uint64_t offset;
};

struct value {
	enum value_kind kind;
	uint32_t symbol; /* stands for one unknown number, wherever that is copied; 0 for none */
	int64_t factor;
	struct reach reach;
	struct data_type *type;
	const struct pointer_origin *origin; /* of a pointer to a scalar; may be NULL */
};

static inline struct value value_at(enum value_kind kind, int64_t offset)
{
	return (struct value){ .kind = kind, .reach.offset = offset };
}

/* Some multiple of `factor`. */
static inline struct value value_unknown(uint64_t factor)
{
	return (struct value){ VALUE_NUMBER, .reach = { .stride = factor, .indexed = true } };
}

static inline bool value_is_constant(const struct value *value)
{
	return value->kind == VALUE_NUMBER && !value->symbol && !value->reach.stride;
}

/* Gives the unknown part of a number a symbol, unless it has one, so that its copies are known. */
void value_identify(struct value *value, uint32_t symbol);
struct value value_sum(struct value a, struct value b);
struct value value_times(struct value value, int64_t factor);
struct value value_product(struct value a, struct value b);
struct value value_and(struct value value, int64_t mask);
struct value value_or(struct value value, int64_t bits);

bool values_equal(const struct value *a, const struct value *b);
/* Whether the two have the same base, and offsets that no stride of theirs explains. */
bool values_diverge(const struct value *a, const struct value *b);
/* What holds of both. The offset is that of `first`, and their distance becomes a stride. */
struct value value_join(struct value first, struct value second);
