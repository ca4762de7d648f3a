// SPDX-License-Identifier: BSD-2-Clause
/* Joins what was tracked through the instructions with what the DWARF declares. */
#include "symbols/fields/frame_state.h"

static bool frame_start(const struct code_point *now, const struct binding *binding, int64_t *start)
{
	const struct value *base =
		binding->base == FRAME_ADDRESS ? NULL : &now->state->registers[binding->base];

	if (!binding->in_memory || (base && (base->kind != VALUE_STACK || base->reach.stride)))
		return false;
	*start = (base ? base->reach.offset : 0) + binding->offset;
	return true;
}

/* Variables of inner scopes come last, and may have taken over the bytes of dead ones. */
static bool frame_object(const struct code_point *now, int64_t offset, struct object *object)
{
	for (size_t i = now->code->bindings.len; i--;) {
		const struct binding *binding = now->code->bindings.at[i];
		int64_t start;

		if (!frame_start(now, binding, &start) ||
		    (uint64_t)offset - start >= (binding->piece_size ?: binding->type->size))
			continue;
		*object = (struct object){ binding->name, binding->type,
					   start - (int64_t)binding->piece_start };
		return true;
	}
	return false;
}

static bool object_at(const struct code_point *now, const struct value *address,
		      struct object *object)
{
	if (address->kind == VALUE_GLOBAL)
		return program_global(now->program, address->reach.offset, object);
	return address->kind == VALUE_STACK && frame_object(now, address->reach.offset, object);
}

enum field_gap point_locate(const struct code_point *now, struct value address,
			    const struct data_type *sought, struct access_target *found)
{
	struct object object;

	*found = (struct access_target){};
	if (address.kind == VALUE_POINTER) {
		if (address.origin)
			found->origin = *address.origin;
		return spot_behind_pointer(address.type, address.reach, sought, &found->spot);
	}
	if (!object_at(now, &address, &object))
		return address.kind == VALUE_STACK    ? GAP_STACK
		       : address.kind == VALUE_GLOBAL ? GAP_UNNAMED_GLOBAL
						      : GAP_UNTYPED;
	found->origin.variable = object.name;
	address.reach.offset -= object.start;
	return spot_in_object(object.type, address.reach, sought, &found->spot);
}

/* Whether the declared object is the tracked one or a part of it, which then says more. */
static bool is_part_of(const struct code_point *now, struct value tracked, struct value pointer)
{
	struct access_target found;

	tracked.reach.offset -= pointer.reach.offset;
	if (tracked.kind == VALUE_POINTER && types_equal(tracked.type, pointer.type) &&
	    tracked.reach.offset % (int64_t)pointer.type->size == 0 &&
	    tracked.reach.stride % pointer.type->size == 0)
		return !tracked.reach.offset || tracked.reach.stride ||
		       type_is_scalar(pointer.type);
	if (point_locate(now, tracked, pointer.type, &found))
		return false;
	/* A pointer to bytes may point into anything. */
	return found.spot.passed ||
	       (type_is_scalar(pointer.type) &&
		(pointer.type->size == 1 || (found.spot.leaf && !found.spot.in_leaf.offset &&
					     found.spot.leaf->size == pointer.type->size)) &&
		!type_is_scalar(found.spot.owner));
}

struct value point_reconcile(const struct code_point *now, struct value tracked,
			     struct value pointer)
{
	bool is_object = tracked.kind == VALUE_POINTER && !type_is_scalar(tracked.type);
	int64_t distance = tracked.reach.offset - pointer.reach.offset;

	/* A null pointer may share its register with a count of 0. */
	if (value_is_constant(&tracked) || tracked.kind == VALUE_STACK)
		return tracked;
	if (is_part_of(now, tracked, pointer)) {
		if (tracked.kind == VALUE_POINTER && !tracked.origin && !is_object)
			tracked.origin = pointer.origin;
		return tracked;
	}
	/* p + 1 is declared to be of p's type, so there is an array. */
	if (is_object && types_equal(tracked.type, pointer.type)) {
		pointer.reach.stride = distance && distance % (int64_t)pointer.type->size == 0
					       ? pointer.type->size
					       : 0;
		return pointer;
	}
	/* The variable is only derived from this value, as a payload is from its header. */
	if (pointer.reach.offset && (is_object || tracked.kind == VALUE_GLOBAL)) {
		struct access_target found;

		if (!point_locate(now, tracked, NULL, &found) && distance > tracked.reach.offset) {
			tracked.reach.alone = true;
			return tracked;
		}
	}
	if (tracked.kind == VALUE_GLOBAL && type_is_scalar(pointer.type) && !tracked.reach.stride)
		return tracked;
	return pointer;
}

static void declare_copy(struct value *copy, const struct value *original, struct value pointer)
{
	if (copy->kind != VALUE_NUMBER || copy->symbol != original->symbol || copy->factor != 1)
		return;
	pointer.reach.offset += copy->reach.offset - original->reach.offset;
	pointer.reach.stride = copy->reach.stride;
	pointer.reach.indexed = copy->reach.stride;
	*copy = pointer;
}

void point_declare(const struct code_point *now, uint8_t number, struct value pointer)
{
	struct frame_state *state = now->state;
	struct value tracked = state->registers[number];

	state->registers[number] = point_reconcile(now, tracked, pointer);
	if (!tracked.symbol || tracked.factor != 1 || tracked.reach.stride)
		return;
	for (size_t i = 0; i < GENERAL_REGISTERS; i++)
		declare_copy(&state->registers[i], &tracked, pointer);
	for (size_t i = 0; i < state->nr_spills; i++)
		declare_copy(&state->spills[i].value, &tracked, pointer);
}

static bool is_struct_pointer(const struct value *value)
{
	return value->kind == VALUE_POINTER && value->type->kind == TYPE_STRUCT;
}

void point_apply_bindings(const struct code_point *now)
{
	struct value *registers = now->state->registers;
	uint32_t declared = 0, disputed = 0;

	array_for_each(slot, &now->code->bindings) {
		const struct binding *binding = *slot;
		struct value pointer, *tracked;
		uint32_t bit;

		/* A struct in memory at a register is one that was passed by reference. */
		if (binding->base == FRAME_ADDRESS ||
		    (binding->in_memory &&
		     (binding->type->kind != TYPE_STRUCT || binding->piece_size ||
		      binding->offset || !binding->type->size)))
			continue;
		bit = UINT32_C(1) << binding->base;
		tracked = &registers[binding->base];
		pointer = program_pointer(now->program, binding->type,
					  (struct pointer_origin){ .variable = binding->name });
		pointer.reach.offset = -binding->offset;
		if (declared & bit && is_struct_pointer(tracked) &&
		    !is_part_of(now, *tracked, pointer)) {
			struct value earlier = { VALUE_POINTER, .type = tracked->type,
						 .reach.offset = tracked->reach.offset };

			if (!is_struct_pointer(&pointer))
				continue;
			/* Two unrelated structs at one address: either may be the one that is used.
			 */
			if (!binding->offset && !earlier.reach.offset &&
			    !is_part_of(now, pointer, earlier))
				disputed |= bit;
		}
		point_declare(now, binding->base, pointer);
		declared |= binding->offset ? 0 : bit;
	}
	for (size_t i = 0; i < GENERAL_REGISTERS; i++) {
		if (disputed >> i & 1)
			registers[i] = (struct value){ .kind = VALUE_OPAQUE };
	}
}

static bool in_one_array(const struct code_point *now, struct value a, struct value b)
{
	struct access_target in_a, in_b;
	struct object of_a, of_b;

	if (a.kind != VALUE_POINTER)
		return object_at(now, &a, &of_a) && object_at(now, &b, &of_b) &&
		       of_a.start == of_b.start && of_a.type->kind == TYPE_ARRAY;
	if (type_is_scalar(a.type) ||
	    (a.reach.offset - b.reach.offset) % (int64_t)a.type->size == 0)
		return true;
	return !point_locate(now, a, NULL, &in_a) && !point_locate(now, b, NULL, &in_b) &&
	       in_a.spot.owner == in_b.spot.owner && in_a.spot.owner != a.type &&
	       in_a.spot.offset == in_b.spot.offset;
}

struct value point_join(const struct code_point *now, struct value first, struct value second,
			bool loops)
{
	if (loops || !values_diverge(&first, &second) || in_one_array(now, first, second))
		return value_join(first, second);
	return first.kind == VALUE_STACK ? unknown_stack(now->routine->code.len)
					 : (struct value){ .kind = VALUE_OPAQUE };
}
