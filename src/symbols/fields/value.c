// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/fields/value.h"

/* Larger numbers are hashes and masks, which wrap around. */
#define OFFSET_LIMIT (INT64_C(1) << 48)
#define FACTOR_LIMIT (INT64_C(1) << 28)

static const struct value opaque = { .kind = VALUE_OPAQUE };

static uint64_t gcd(uint64_t a, uint64_t b)
{
	while (b) {
		uint64_t rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

static bool is_within(int64_t number, int64_t limit)
{
	return number > -limit && number < limit;
}

static bool is_modest(const struct value *value)
{
	return is_within(value->reach.offset, OFFSET_LIMIT) &&
	       is_within(value->factor, FACTOR_LIMIT) && value->reach.stride < OFFSET_LIMIT;
}

static struct value without_symbol(struct value value)
{
	value.reach.stride = gcd(value.reach.stride, llabs(value.factor));
	value.symbol = 0;
	value.factor = 0;
	return value;
}

void value_identify(struct value *value, uint32_t symbol)
{
	if (value->kind != VALUE_NUMBER || value->symbol || !value->reach.stride ||
	    value->reach.stride >= FACTOR_LIMIT)
		return;
	value->symbol = symbol;
	value->factor = (int64_t)value->reach.stride;
	value->reach.stride = 0;
}

/* `base` keeps its kind and its symbol. */
static struct value moved(struct value base, struct value by)
{
	by = without_symbol(by);
	base.reach.offset += by.reach.offset;
	base.reach.stride = gcd(base.reach.stride, by.reach.stride);
	base.reach.indexed |= by.reach.indexed;
	return base;
}

struct value value_sum(struct value a, struct value b)
{
	if (a.kind == VALUE_OPAQUE || b.kind == VALUE_OPAQUE ||
	    (a.kind != VALUE_NUMBER && b.kind != VALUE_NUMBER))
		return opaque;
	if (!is_modest(&a) || !is_modest(&b))
		return value_unknown(1);
	if (a.kind != VALUE_NUMBER || b.kind != VALUE_NUMBER)
		return a.kind != VALUE_NUMBER ? moved(a, b) : moved(b, a);
	if (a.symbol == b.symbol) {
		a.factor += b.factor;
		a.symbol = a.factor ? a.symbol : 0;
		b.factor = 0;
		return moved(a, b);
	}
	/* Of two symbols, the one stays that could be a pointer. */
	if (!b.symbol || (a.factor == 1 && b.factor != 1))
		return moved(a, b);
	if (!a.symbol || (b.factor == 1 && a.factor != 1))
		return moved(b, a);
	return moved(without_symbol(a), b);
}

struct value value_times(struct value value, int64_t factor)
{
	if (factor == 1)
		return value;
	if (!factor)
		return value_at(VALUE_NUMBER, 0);
	if (!is_within(factor, FACTOR_LIMIT))
		return value_unknown(1);
	if (value.kind != VALUE_NUMBER)
		return factor == -1 ? opaque : value_unknown(llabs(factor));
	if (__builtin_mul_overflow(value.factor, factor, &value.factor) ||
	    __builtin_mul_overflow(value.reach.offset, factor, &value.reach.offset) ||
	    __builtin_mul_overflow(value.reach.stride, llabs(factor), &value.reach.stride) ||
	    !is_modest(&value))
		return value_unknown(llabs(factor));
	return value;
}

/* The greatest number that is known to divide it. */
static uint64_t divisor_of(struct value value)
{
	if (value.kind != VALUE_NUMBER || !is_modest(&value))
		return 1;
	return gcd(without_symbol(value).reach.stride, llabs(value.reach.offset));
}

struct value value_product(struct value a, struct value b)
{
	if (value_is_constant(&b))
		return value_times(a, b.reach.offset);
	if (value_is_constant(&a))
		return value_times(b, a.reach.offset);
	return value_times(value_unknown(divisor_of(a)), (int64_t)divisor_of(b));
}

static uint64_t lowest_bit(uint64_t bits)
{
	return bits & -bits;
}

struct value value_and(struct value value, int64_t mask)
{
	uint64_t factor = MAX(lowest_bit(mask), lowest_bit(divisor_of(value)));

	if (value_is_constant(&value))
		return value_at(VALUE_NUMBER, value.reach.offset & mask);
	/* A pointer without its tag, or rounded down, is no index. */
	if (value.kind != VALUE_NUMBER && value.kind != VALUE_OPAQUE && mask < 0)
		return opaque;
	return value_unknown(factor < FACTOR_LIMIT ? factor : 1);
}

/* Compilers add in this way where the bits are known to be clear. */
struct value value_or(struct value value, int64_t bits)
{
	if (value_is_constant(&value))
		return value_at(VALUE_NUMBER, value.reach.offset | bits);
	if (bits >= 0 && (uint64_t)bits < lowest_bit(divisor_of(value)))
		return value_sum(value, value_at(VALUE_NUMBER, bits));
	return value.kind == VALUE_NUMBER ? value_unknown(1) : opaque;
}

bool values_equal(const struct value *a, const struct value *b)
{
	return a->kind == b->kind && a->symbol == b->symbol && a->factor == b->factor &&
	       a->reach.offset == b->reach.offset && a->reach.stride == b->reach.stride &&
	       a->reach.indexed == b->reach.indexed && a->reach.alone == b->reach.alone &&
	       a->type == b->type && a->origin == b->origin;
}

static bool have_same_base(const struct value *a, const struct value *b)
{
	return a->kind == b->kind && a->kind != VALUE_OPAQUE && is_modest(a) && is_modest(b) &&
	       (a->kind != VALUE_POINTER || types_equal(a->type, b->type));
}

bool values_diverge(const struct value *a, const struct value *b)
{
	uint64_t stride = gcd(a->reach.stride, b->reach.stride);

	return have_same_base(a, b) && a->kind != VALUE_NUMBER &&
	       gcd(stride, llabs(a->reach.offset - b->reach.offset)) != stride;
}

static bool is_null(const struct value *value)
{
	return value_is_constant(value) && !value->reach.offset;
}

struct value value_join(struct value first, struct value second)
{
	if (values_equal(&first, &second))
		return first;
	/* Nothing is accessed through a null pointer. */
	if (is_null(&second) && first.kind != VALUE_NUMBER)
		return first;
	if (is_null(&first) && second.kind != VALUE_NUMBER)
		return second;
	if (!have_same_base(&first, &second))
		return first.kind == VALUE_NUMBER && second.kind == VALUE_NUMBER ? value_unknown(1)
										 : opaque;
	if (first.symbol != second.symbol || first.factor != second.factor) {
		first = without_symbol(first);
		second = without_symbol(second);
	}
	first.reach.stride = gcd(gcd(first.reach.stride, second.reach.stride),
				 llabs(first.reach.offset - second.reach.offset));
	first.reach.indexed |= second.reach.indexed;
	first.reach.alone |= second.reach.alone;
	first.origin = first.origin == second.origin ? first.origin : NULL;
	return first;
}
