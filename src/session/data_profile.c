// SPDX-License-Identifier: BSD-2-Clause
/* From a recorder's objects and addresses to a profile's. */
#include <inttypes.h>

#include "analysis/footprint.h"
#include "base/append.h"
#include "session/profile_builder.h"
#include "symbols/demangle.h"
#include "symbols/fields/access.h"

#define DATA_NAME_SIZE (SYMBOL_NAME_LIMIT + 64)
/* Above this share of an event's samples, it is worth saying that they have no object. */
#define NOTABLE_UNKNOWN 0.05
#define FEW_UNKNOWN 10
/* So many of an object's pages tell where they all lie, and are quicker to sort. */
#define TELLING_PAGES 2048
#define NOTABLE_NAMELESS 0.01

struct member_key {
	const struct recorded_object *object;
	const struct data_member *member;
};

struct data_builder {
	struct profile_builder *builder;
	struct data_recorder *data;
	DICT(struct member_key, const struct data_object *) objects;
	DICT(struct code_address, struct memory_access) instructions;
	uint64_t placed[EVENT_LIMIT];	/* the samples whose object is known */
	uint64_t nameless[EVENT_LIMIT]; /* those in anonymous memory whose maker is not */
};

static void data_builder_free(struct data_builder *builder)
{
	dict_free(&builder->objects);
	dict_free(&builder->instructions);
}

static const char *name_stack(const struct data_builder *builder, const struct object_key *key,
			      char text[DATA_NAME_SIZE])
{
	struct sample_key user = { .owner = owner_of_kind(CACHEBLAME_KIND_TASK),
				   .thread = key->thread };

	if (!key->thread.tid)
		return "[stack]";
	user.owner.pid = (int)key->pid;
	user.owner.start_ns = key->start_ns;
	collector_name(builder->builder->collector, &user);
	snprintf(text, DATA_NAME_SIZE, "[stack of %s]", user.thread.comm ?: user.owner.comm ?: "a thread");
	return text;
}

static const char *name_object(const struct data_builder *builder,
			       const struct recorded_object *object, char text[DATA_NAME_SIZE])
{
	const struct object_key *key = object->key;

	switch (key->class) {
	case DATA_GLOBAL:
		if (!object->is_section)
			return demangle(key->name, text);
		snprintf(text, DATA_NAME_SIZE, "[%.64s of %.256s]", key->name,
			 basename(key->file->path));
		return text;
	case DATA_STACK:
		return name_stack(builder, key, text);
	case DATA_HEAP:
		return "[heap]";
	case DATA_ANONYMOUS:
		return "[anonymous]";
	case DATA_KERNEL:
		return "[kernel]";
	default:
		return key->name;
	}
}

/* `part` is NULL for the whole object. */
static int measure_touched(const struct recorded_object *object, const struct data_member *part,
			   struct data_object *into)
{
	double share = object->weight ? (double)object->samples / (double)object->weight : 0;
	CLEANUP(array_free) ARRAY(uint64_t) numbers = {};
	struct recurrence recurrence = {};
	uint64_t stride = dict_len(&object->granules) / TELLING_PAGES + 1, reach;

	dict_for_each_entry(granule, samples, &object->granules) {
		if (part && (granule->offset + object->granule <= part->offset ||
			     granule->offset >= part->offset + part->size))
			continue;
		recurrence_add(&recurrence, *samples);
		/* A mapping is known by a hash, which sets its pages far from any other's. */
		if (recurrence.seen % stride == 0 &&
		    array_append(&numbers,
				 granule->mapping + howmany(granule->offset, object->granule)))
			return -ENOMEM;
	}
	reach = footprint_reach(numbers.at, numbers.len);
	reach = MAX(reach, recurrence.seen);
	into->touched = MIN(footprint_at_least(recurrence, share), reach) * object->granule;
	into->touched = MIN(into->touched, into->size);
	return 0;
}

/* NULL when out of memory. */
static const struct data_object *describe_object(struct data_builder *builder,
						 struct member_key key)
{
	const struct recorded_object *recorded = key.object;
	const struct kept_trace *maker = recorded->key->maker;
	bool is_part = key.member && key.member->size && !recorded->shape.is_array;
	char name[DATA_NAME_SIZE], member[DATA_NAME_SIZE] = "";
	struct data_object object = {
		.name = name_object(builder, recorded, name),
		.member = member,
		.file = recorded->key->file ? recorded->key->file->path : NULL,
		.made_by = maker ? builder_user_stack(builder->builder, maker) : NULL,
		.address = recorded->key->linked_start,
		.tid = recorded->key->thread.tid,
		.size = is_part ? key.member->size : recorded->size,
		.mappings = dict_len(&recorded->mappings),
		.class = recorded->key->class,
		.huge_percent = recorded->huge_percent,
	};

	if (measure_touched(recorded, is_part ? key.member : NULL, &object))
		return NULL;
	if (key.member)
		append(member, sizeof(member), "%s.%s", recorded->shape.is_array ? "[]" : "",
		       key.member->name);
	return maker && !object.made_by ? NULL : profile_object(builder->builder->profile, object);
}

static const struct data_object *object_of(struct data_builder *builder,
					   const struct access_key *key)
{
	const struct member_key member = { key->object, access_member(key) };
	const struct data_object **known = dict_get(&builder->objects, &member);

	if (known && !*known)
		*known = describe_object(builder, member);
	return known ? *known : NULL;
}

static const char *name_element(const struct access_key *key, const struct data_object *object,
				char text[DATA_NAME_SIZE])
{
	const struct variable_shape *shape = &key->object->shape;
	const struct data_member *member = access_member(key);

	if (object->class != DATA_GLOBAL)
		return NULL;
	snprintf(text, DATA_NAME_SIZE, "%s", object->name);
	if (shape->element && shape->has_one_index)
		append(text, DATA_NAME_SIZE, "[%" PRIu64 "]", key->offset / shape->element->size);
	else if (shape->is_array)
		append(text, DATA_NAME_SIZE, "[]");
	if (member)
		append(text, DATA_NAME_SIZE, ".%s", member->name);
	return text;
}

/* NULL when out of memory. */
static const struct memory_access *decode_leaf(struct data_builder *builder,
					       const struct kept_trace *kept)
{
	const struct trace *trace = builder_expand(builder->builder, kept);
	struct code_address leaf =
		trace->nr_kernel + trace->nr_user ? trace->frames[0] : (struct code_address){};
	struct memory_access *known = dict_find(&builder->instructions, &leaf);

	if (known)
		return known;
	known = dict_get(&builder->instructions, &leaf);
	if (known && leaf.file) {
		symbolizer_reopen(builder->data->symbolizer, leaf.file);
		*known = memory_access_at(leaf);
	}
	return known;
}

static int add_access(struct data_builder *builder, const struct access_key *key,
		      const struct access_sum *sum)
{
	struct sample_sum sums[EVENT_LIMIT] = {};
	struct data_access access = { .object = object_of(builder, key),
				      .latency = sum->latency / MAX(sum->timed, 1),
				      .source = key->source };
	const struct memory_access *instruction =
		key->memory ? decode_leaf(builder, key->site.trace) : NULL;
	const struct data_access *kept;
	char element[DATA_NAME_SIZE];

	if (!access.object || (key->memory && !instruction))
		return -ENOMEM;
	if (instruction)
		access.line = (struct line_access){
			.memory = key->memory,
			.position = key->position,
			.element = name_element(key, access.object, element),
			.first_ns = sum->first_ns,
			.last_ns = sum->last_ns,
			.sightings = sum->sightings,
			.width = instruction->width,
			.writes =
				instruction->modifies || key->source.locked ||
				builder->data->events[key->event].addresses == ADDRESSES_OF_STORES,
		};
	sums[key->event] = sum->sum;
	builder->placed[key->event] += access.object->class ? sum->sum.samples : 0;
	if (access.object->class == DATA_ANONYMOUS && !access.object->made_by)
		builder->nameless[key->event] += sum->sum.samples;
	kept = profile_access(builder->builder->profile, access);
	return kept ? builder_add_samples(builder->builder, &key->site, kept, sums) : -ENOMEM;
}

static int warn_of_losses(const struct data_builder *builder, struct snapshot *snapshot)
{
	for (size_t event = 0; event < snapshot->nr_events; event++) {
		double samples = (double)snapshot->sampling[event].samples;
		uint64_t shed = builder->data->shed[event];
		double unknown = samples - (double)(builder->placed[event] + shed);

		if (shed &&
		    warnings_add(
			    &snapshot->warnings, "addresses-shed",
			    "%.3g%% of the samples of %s lost their object near a limit, so objects' weights are too low and a shared line may be missed or misjudged; those samples are under [no address] (try: a higher limit, or a longer `period`)",
			    100 * (double)shed / samples, snapshot->events[event].name))
			return -ENOMEM;
		if (snapshot->events[event].addresses && !snapshot->lost[LOSS_ADDRESSES] &&
		    unknown > NOTABLE_UNKNOWN * samples && unknown > FEW_UNKNOWN &&
		    warnings_add(
			    &snapshot->warnings, "objects-unknown",
			    "%.0f%% of the samples of %s have no object: they came without an address, or with one in no known mapping",
			    100 * unknown / samples, snapshot->events[event].name))
			return -ENOMEM;
		if (builder->data->lost_makers &&
		    (double)builder->nameless[event] >
			    MAX(NOTABLE_NAMELESS * samples, FEW_UNKNOWN) &&
		    warnings_add(
			    &snapshot->warnings, "makers-unknown",
			    "memory was mapped too often to take every stack, so some of what is under [anonymous] belongs to the rows of the functions that mapped it"))
			return -ENOMEM;
	}
	if (builder->data->lost_mappings &&
	    warnings_add(
		    &snapshot->warnings, "mappings-uncounted",
		    "there were too many mappings to tell apart, so the size of an object with many of them is too low; its weight is whole"))
		return -ENOMEM;
	if (!builder->data->lost_lines)
		return 0;
	return warnings_add(
		&snapshot->warnings, "lines-overflow",
		"there were too many contended cache lines to keep, so the least contended have only their object; their weight is whole");
}

int builder_add_data(struct profile_builder *outer)
{
	CLEANUP(data_builder_free)
	struct data_builder builder = { outer, .data = &outer->recorder->data };

	if (data_recorder_fold(builder.data))
		return -ENOMEM;
	dict_for_each_entry(key, sum, &builder.data->accesses) {
		if (add_access(&builder, key, sum))
			return -ENOMEM;
	}
	return warn_of_losses(&builder, outer->profile->snapshot);
}
