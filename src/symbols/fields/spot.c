// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/fields/spot.h"

/* How far below an array's start a constant in its index may lead, as in a[i - 2]. */
#define INDEX_SLACK 2
/* Of the members of unions within unions. */
#define ALTERNATIVE_LIMIT 256

static int64_t modulo(int64_t offset, uint64_t size)
{
	int64_t rest = offset % (int64_t)size;

	return rest < 0 ? rest + (int64_t)size : rest;
}

/* A derived class may use the padding at the end of its base, so later members come first. */
static const struct type_member *member_at(const struct data_type *type, uint64_t offset)
{
	for (size_t i = type->members.len; i--;) {
		const struct type_member *member = &type->members.at[i];

		if (member->offset <= offset && (offset - member->offset < member->size ||
						 (type->open_ended && i + 1 == type->members.len)))
			return member;
	}
	return NULL;
}

static bool enter_array(const struct data_type *array, struct reach *reach)
{
	uint64_t size = array->target->size, index = reach->offset / size;

	if (reach->stride && reach->indexed && !array->open_ended && index &&
	    index + INDEX_SLACK >= array->size / size)
		return false;
	/* Steps that are longer than its elements may be those of the array after it. */
	if (reach->stride > size && !array->open_ended && index &&
	    reach->offset + INDEX_SLACK * reach->stride > array->size)
		return false;
	reach->offset = modulo(reach->offset, size);
	if (reach->stride % size == 0)
		reach->stride = 0;
	return true;
}

static bool has_array(const struct data_type *type)
{
	array_for_each(member, &type->members) {
		if (member->type && member->type->kind == TYPE_ARRAY)
			return true;
	}
	return false;
}

/* A stride must be that of some array on the way down. Otherwise it could lead to any member. */
enum field_gap spot_in_object(struct data_type *type, struct reach reach,
			      const struct data_type *sought, struct spot *spot)
{
	bool in_array = false;

	*spot = (struct spot){};
	if (reach.offset < 0 || ((uint64_t)reach.offset >= type->size && !type->open_ended))
		return GAP_OUTSIDE;
	while (type) {
		const struct type_member *member;

		spot->passed |= sought && !reach.offset && types_equal(type, sought);
		if (type->kind != TYPE_ARRAY &&
		    (!spot->owner || (in_array && type->kind == TYPE_STRUCT))) {
			spot->owner = type;
			spot->offset = reach.offset;
		}
		if (type->kind == TYPE_ARRAY) {
			if (!enter_array(type, &reach))
				return GAP_INDEXED;
			in_array = true;
			type = type->target;
			continue;
		}
		if (type->kind != TYPE_STRUCT)
			break;
		member = member_at(type, reach.offset);
		if (!member)
			return GAP_OUTSIDE;
		reach.offset -= (int64_t)member->offset;
		in_array = false;
		type = member->type;
	}
	spot->leaf = type;
	spot->in_leaf = reach;
	return !reach.stride || in_array || (type && has_array(type)) ? GAP_NONE : GAP_INDEXED;
}

/* In p->items[i - 1] the offset lies before an array of open length, and only that has a stride. */
static struct reach into_open_array(const struct data_type *type, struct reach reach)
{
	const struct type_member *last = &type->members.at[type->members.len - 1];
	int64_t start = (int64_t)last->offset;
	uint64_t size;

	if (last->size || last->type->kind != TYPE_ARRAY || !reach.indexed || !reach.stride)
		return reach;
	for (const struct type_member *member = type->members.at; member < last; member++) {
		if (member->type && !type_is_scalar(member->type))
			return reach;
	}
	size = last->type->target->size;
	if (reach.stride % size == 0 && reach.offset < start &&
	    start - reach.offset <= INDEX_SLACK * (int64_t)size)
		reach.offset = start + modulo(reach.offset - start, size);
	return reach;
}

enum field_gap spot_behind_pointer(struct data_type *type, struct reach reach,
				   const struct data_type *sought, struct spot *spot)
{
	bool steps_whole = reach.stride && reach.stride % type->size == 0;
	bool inside = reach.offset >= 0 && (uint64_t)reach.offset < type->size;

	if (type_is_scalar(type)) {
		reach.offset = modulo(reach.offset, type->size);
		reach.stride %= type->size;
		*spot = (struct spot){ type, reach.offset, type, reach,
				       sought && !reach.offset && types_equal(type, sought) };
		return GAP_NONE;
	}
	if (type->open_ended)
		reach = into_open_array(type, reach);
	if (steps_whole && type->open_ended && !spot_in_object(type, reach, sought, spot))
		return GAP_NONE;
	/* Beyond one object, a derived class or a header's payload is as likely as p[1]. */
	if (steps_whole && (inside || (!reach.alone && !type->open_ended))) {
		reach.offset = modulo(reach.offset, type->size);
		reach.stride = 0;
	}
	return spot_in_object(type, reach, sought, spot);
}

struct pointer_search {
	struct data_type *pointer;
	unsigned int nr_tried;
	bool differs;
};

static void find_pointers(struct types *types, const struct spot *spot,
			  struct pointer_search *search)
{
	struct data_type *leaf = spot->leaf, *target, *other;

	if (!leaf)
		return;
	if (leaf->kind == TYPE_POINTER && !spot->in_leaf.offset && !spot->in_leaf.stride) {
		search->pointer = search->pointer ?: leaf;
		target = type_pointed_to(types, leaf);
		other = type_pointed_to(types, search->pointer);
		search->differs |= !target || !other || !types_equal(target, other);
	}
	array_for_each(member, &leaf->members) {
		struct reach reach = spot->in_leaf;
		struct spot inner;

		search->differs |= ++search->nr_tried > ALTERNATIVE_LIMIT;
		reach.offset -= (int64_t)member->offset;
		if (!search->differs && member->type &&
		    !spot_in_object(member->type, reach, NULL, &inner))
			find_pointers(types, &inner, search);
	}
}

struct data_type *spot_target(struct types *types, const struct spot *spot)
{
	struct pointer_search search = {};

	find_pointers(types, spot, &search);
	return search.differs ? NULL : type_pointed_to(types, search.pointer);
}
