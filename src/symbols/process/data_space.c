// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/process/data_space.h"

void data_space_free(struct data_space *space)
{
	address_space_free(&space->areas);
	address_space_free(&space->calls);
}

int data_space_copy(struct data_space *space, const struct data_space *parent)
{
	return address_space_copy(&space->areas, &parent->areas)
		       ?: address_space_copy(&space->calls, &parent->calls);
}

void data_space_forget_before(struct data_space *space, uint64_t time_ns)
{
	address_space_forget_before(&space->areas, time_ns);
	address_space_forget_before(&space->calls, time_ns);
}

static struct backing *backing_of(const struct mapped_range *range, uint64_t seen_ns,
				  struct allocation allocation)
{
	CLEANUP(backing_releasep) struct backing *backing = backing_new(range, seen_ns);

	if (backing)
		backing->allocation = malloc(sizeof(allocation));
	if (!backing || !backing->allocation)
		return NULL;
	allocation.start = range->start;
	allocation.size = range->end - range->start;
	*backing->allocation = allocation;
	return take(backing);
}

static struct backing *backing_of_area(const struct mapped_range *range, uint64_t seen_ns)
{
	struct backing *backing =
		backing_of(range, seen_ns, (struct allocation){ .is_shared = range->is_shared });
	enum data_class class = DATA_ANONYMOUS;

	if (!backing)
		return NULL;
	if (streq(range->path, "[heap]"))
		class = DATA_HEAP;
	else if (streq(range->path, "[stack]"))
		class = DATA_STACK;
	else if (backing->kind != BACKING_ANONYMOUS || after_prefix(range->path, "[vvar"))
		class = DATA_FILE;
	backing->allocation->class = class;
	backing->allocation->grows = class == DATA_HEAP || class == DATA_STACK;
	return backing;
}

static struct mapping_span span_of(const struct mapped_range *range, uint64_t since_ns,
				   struct backing *backing)
{
	return (struct mapping_span){ range->start, range->end, range->offset,
				      since_ns,	    FOREVER,	backing };
}

static bool has_same_backing(const struct mapping_span *a, const struct mapping_span *b)
{
	const struct inode_id *id = &a->backing->id;

	return id->device == b->backing->id.device && id->inode == b->backing->id.inode &&
	       a->backing->allocation->is_shared == b->backing->allocation->is_shared &&
	       (!id->inode || a->start - a->offset == b->start - b->offset);
}

static bool is_first_stack(const struct mapping_span *area)
{
	return area->backing->allocation->class == DATA_STACK;
}

static bool is_same_area(const struct mapping_span *known, const struct mapping_span *span)
{
	return known->backing->allocation->class == span->backing->allocation->class &&
	       has_same_backing(known, span);
}

int data_space_map(struct data_space *space, const struct mapped_range *range, uint64_t time_ns)
{
	CLEANUP(backing_releasep) struct backing *backing = backing_of_area(range, time_ns);

	return backing ? address_space_put(&space->areas, span_of(range, time_ns, backing),
					   is_same_area)
		       : -ENOMEM;
}

static bool is_any(const struct mapping_span *known UNUSED, const struct mapping_span *span UNUSED)
{
	return true;
}

int data_space_fill(struct data_space *space, const struct mapped_range *range, uint64_t since_ns,
		    uint64_t seen_ns)
{
	CLEANUP(backing_releasep) struct backing *backing = backing_of_area(range, seen_ns);

	return backing ? address_space_put(&space->areas, span_of(range, since_ns, backing), is_any)
		       : -ENOMEM;
}

int data_space_allocate(struct data_space *space, const struct allocation_call *call)
{
	uint64_t origin = call->moved_from ?: call->start;
	struct mapped_range range = { call->start, call->start + roundup(call->size, getpagesize()),
				      .path = "" };
	struct allocation allocation = { .class = call->class,
					 .is_call = true,
					 .is_fixed = call->is_fixed,
					 .grows = call->is_break,
					 .maker = call->maker };
	CLEANUP(backing_releasep) struct backing *backing = NULL;
	const struct mapping_span *model = NULL;

	if (call->moved_from)
		model = data_space_find(space, origin, call->time_ns);
	else if (!call->class)
		model = address_space_find(&space->areas, origin, call->time_ns);
	if (model) {
		range.offset = model->offset + (origin - model->start);
		range.id = model->backing->id;
		range.path = model->backing->path;
		allocation.class = model->backing->allocation->class;
		allocation.is_shared = model->backing->allocation->is_shared;
	}
	backing = backing_of(&range, call->time_ns, allocation);
	if (!backing)
		return -ENOMEM;
	/* Each brk() reports the whole heap again. */
	return address_space_put(&space->calls, span_of(&range, call->time_ns, backing),
				 call->is_break ? is_same_area : NULL);
}

const struct mapping_span *data_space_find(const struct data_space *space, uint64_t address,
					   uint64_t time_ns)
{
	const struct mapping_span *area = address_space_find(&space->areas, address, time_ns);
	const struct mapping_span *call = address_space_find(&space->calls, address, time_ns);

	/* Nothing tells of unmapping, and not all memory comes by the calls that are followed. */
	if (call && (!area || area->since_ns <= call->since_ns ||
		     (has_same_backing(area, call) && !is_first_stack(area))))
		return call;
	if (area)
		return area;
	/* The stack grows after the fault that asks for it. */
	area = address_space_find(&space->areas, address, FOREVER - 1);
	return area && is_first_stack(area) ? area : NULL;
}
