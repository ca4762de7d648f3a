// SPDX-License-Identifier: BSD-2-Clause
#include "session/data_recorder.h"

#include "analysis/objects.h"
#include "profile/fields.h"
#include "symbols/symbolizer.h"

#define ADDRESS_LIMIT 65536
#define FOOTPRINT_LIMIT 262144
/* A variable up to this size has its footprint in lines. */
#define SMALL_VARIABLE (64 << 10)
/* A thread's control block lies at the top of its stack, with at most its own variables above. */
#define CONTROL_BLOCK_REACH (64 << 10)
#define FIRST_HUGE_PAGE_CHECK 16

void data_recorder_init(struct data_recorder *data, struct symbolizer *symbolizer,
			const struct event_info *events, size_t nr_events)
{
	*data = (struct data_recorder){ symbolizer, events, .address_limit = ADDRESS_LIMIT };
	for (size_t event = 0; event < nr_events; event++)
		data->sees_contention |= events[event].contention != CONTENTION_UNSEEN;
}

void data_recorder_free(struct data_recorder *data)
{
	dict_for_each(object, &data->objects) {
		dict_free(&object->mappings);
		dict_free(&object->granules);
	}
	dict_free(&data->objects);
	dict_free(&data->accesses);
	dict_free(&data->contended);
	dict_free(&data->threads);
	dict_free(&data->stacks);
	dict_free(&data->layouts);
	dict_free(&data->strings);
}

/* The mapping that holds the stack of the sample's thread, or 0. NULL when out of memory. */
static const uint64_t *learn_stack(struct data_recorder *data, const struct aggregate *agg)
{
	uint64_t *mapping = dict_find(&data->threads, &agg->thread);
	uint64_t pointer = agg->data->thread_pointer;
	struct sample_thread *user;
	struct data_place place;

	if (mapping)
		return mapping;
	mapping = dict_get(&data->threads, &agg->thread);
	if (!mapping || agg->thread.tid == agg->owner.pid)
		return mapping;
	if (symbolizer_find_data(data->symbolizer, agg->owner.pid, agg->data->first_ns, pointer,
				 &place))
		return NULL;
	if (place.class != DATA_STACK && (place.class != DATA_ANONYMOUS ||
					  place.start + place.size - pointer > CONTROL_BLOCK_REACH))
		return mapping;
	*mapping = place.mapping;
	user = dict_get(&data->stacks, mapping);
	if (user && user->start_ns <= agg->thread.start_ns)
		*user = agg->thread;
	return user ? mapping : NULL;
}

/* The C library gives a stack to one thread after another, so the sample's own comes first. */
static void assign_stack(const struct data_recorder *data, const struct aggregate *agg,
			 uint64_t own_stack, const struct data_place *place, struct object_key *key)
{
	const struct sample_thread *user = dict_find(&data->stacks, &place->mapping);

	if (place->is_first_stack)
		key->thread = (struct sample_thread){ agg->owner.pid, agg->owner.start_ns, NULL };
	else if (user)
		key->thread = place->mapping == own_stack ? agg->thread : *user;
	else
		return;
	key->class = DATA_STACK;
	key->maker = NULL;
}

static struct recorded_object *object_at(struct data_recorder *data, const struct aggregate *agg,
					 uint64_t own_stack, const struct data_place *place)
{
	const char *name = place->name ?: place->section;
	struct object_key key = { .pid = agg->owner.pid,
				  .start_ns = agg->owner.start_ns,
				  .maker = place->maker,
				  .name = name ? dict_intern(&data->strings, name) : NULL,
				  .file = place->file,
				  .linked_start = place->linked_start,
				  .class = place->class };
	struct recorded_object *object;

	assign_stack(data, agg, own_stack, place, &key);
	object = name && !key.name ? NULL : dict_get(&data->objects, &key);
	if (!object || object->key)
		return object;
	object->key = dict_key(&data->objects, object);
	object->is_section = place->section;
	object->has_shape = !place->file || place->section;
	object->huge_percent = -1;
	object->granule = place->file && place->size <= SMALL_VARIABLE ? CACHE_LINE_BYTES
								       : (uint64_t)getpagesize();
	return object;
}

/* At the limit no entry is added, which leaves every footprint a lower bound still. */
static int note_footprint(struct data_recorder *data, struct recorded_object *object,
			  const struct aggregate *agg, const struct data_place *place)
{
	uint64_t address = agg->data_key->address, first = address - address % object->granule;
	/* A stack's start moves, and a file may be mapped at any address. */
	uint64_t origin =
		place->class == DATA_GLOBAL || place->class == DATA_FILE ? place->start : 0;
	const struct granule_key key = { place->mapping, place->file ? sub_or_zero(first, origin)
								     : first - origin };
	uint64_t *size = dict_find(&object->mappings, &place->mapping);
	uint64_t *samples = dict_find(&object->granules, &key);

	if (!size && dict_len(&object->mappings) && data->nr_footprints >= FOOTPRINT_LIMIT) {
		data->lost_mappings = true;
		return 0;
	}
	data->nr_footprints += !size;
	size = size ?: dict_get(&object->mappings, &place->mapping);
	if (!size)
		return -ENOMEM;
	object->size += sub_or_zero(place->size, *size);
	*size = MAX(*size, place->size);
	if (!samples && data->nr_footprints >= FOOTPRINT_LIMIT)
		return 0;
	data->nr_footprints += !samples;
	samples = samples ?: dict_get(&object->granules, &key);
	if (!samples)
		return -ENOMEM;
	*samples += agg->samples;
	object->samples += agg->samples;
	object->weight += event_gives_shares(&data->events[agg->event]) ? 0 : agg->weight;
	return 0;
}

/* Reading it walks the process's page tables, so that is done ever more rarely. */
static void check_huge_pages(struct data_recorder *data, struct recorded_object *object,
			     const struct aggregate *agg, const struct data_place *place)
{
	uint64_t before = object->tlb_misses / FIRST_HUGE_PAGE_CHECK, after;
	int percent;

	object->tlb_misses += agg->samples;
	after = object->tlb_misses / FIRST_HUGE_PAGE_CHECK;
	if (place->size < LARGE_REGION || (before ^ after) <= before)
		return;
	percent = symbolizer_huge_percent(data->symbolizer, agg->owner.pid, agg->data->last_ns,
					  place);
	if (percent >= 0)
		object->huge_percent = percent;
}

static struct line_key line_of(const struct access_key *key)
{
	return (struct line_key){ key->memory, key->position / CACHE_LINE_BYTES };
}

static bool has_address(const struct access_key *key)
{
	return key->memory || (key->offset && !key->object->has_shape);
}

static int add_access(struct data_recorder *data, struct access_sums *sums,
		      const struct access_key *key, const struct access_sum *from)
{
	struct access_sum *into = dict_get(sums, key);

	if (!into)
		return -ENOMEM;
	data->nr_addresses += !into->sightings && has_address(key);
	into->first_ns = into->sightings ? MIN(into->first_ns, from->first_ns) : from->first_ns;
	into->last_ns = MAX(into->last_ns, from->last_ns);
	into->sum.samples += from->sum.samples;
	into->sum.weight += from->sum.weight;
	into->sightings += from->sightings;
	into->timed += from->timed;
	into->latency += from->latency;
	return 0;
}

size_t data_recorder_bytes(const struct data_recorder *data)
{
	return dict_bytes(&data->accesses) + dict_bytes(&data->objects);
}

void data_recorder_remove(struct data_recorder *data, struct access_sum *sum)
{
	const struct access_key *key = dict_key(&data->accesses, sum);

	if (data->nr_addresses && has_address(key))
		data->nr_addresses--;
	if (key->object->key->class)
		data->shed[key->event] += sum->sum.samples;
	dict_remove(&data->accesses, sum);
}

void data_recorder_sweep(struct data_recorder *data)
{
	dict_for_each_key(key, &data->accesses)
		key->object->nr_sums++;
	dict_for_each(object, &data->objects) {
		if (object->nr_sums) {
			object->nr_sums = 0;
			continue;
		}
		data->nr_footprints -= dict_len(&object->mappings) + dict_len(&object->granules);
		dict_free(&object->mappings);
		dict_free(&object->granules);
		dict_remove(&data->objects, object);
	}
}

static void forget_address(struct access_key *key)
{
	const struct data_member *member = access_member(key);

	key->memory = key->position = 0;
	if (key->object->has_shape)
		key->offset = member ? member->offset : NO_MEMBER;
}

static int compare_files(const void *first, const void *second)
{
	return COMPARE((uintptr_t)(*(struct recorded_object *const *)first)->key->file,
		       (uintptr_t)(*(struct recorded_object *const *)second)->key->file);
}

static int find_shapes(struct data_recorder *data)
{
	CLEANUP(field_resolver_freep) struct field_resolver *resolver = NULL;
	CLEANUP(array_free) ARRAY(struct recorded_object *) unknown = {};

	dict_for_each(object, &data->objects) {
		if (!object->has_shape && array_append(&unknown, object))
			return -ENOMEM;
	}
	array_sort(&unknown, compare_files);
	array_for_each(each, &unknown) {
		struct recorded_object *object = *each;
		const struct data_layout *element;

		if (each == unknown.at || object->key->file != each[-1]->key->file) {
			field_resolver_free(resolver);
			symbolizer_read_lines(data->symbolizer, object->key->file);
			resolver = field_resolver_new(object->key->file, true);
		}
		if (!resolver)
			return -ENOMEM;
		object->shape = field_resolver_variable(resolver, object->key->linked_start);
		object->has_shape = true;
		element = take(object->shape.element);
		if (element)
			object->shape.element =
				layout_intern(&data->layouts, &data->strings, element);
		if (element && !object->shape.element)
			return -ENOMEM;
	}
	return 0;
}

/* Keeps the addresses of the lines that at least this many loads found modified. */
static int fold_below(struct data_recorder *data, uint64_t least)
{
	CLEANUP(dict_free) struct access_sums folded = {};
	size_t nr_before = data->nr_addresses;

	dict_for_each(loads, &data->contended) {
		if (*loads < least)
			dict_remove(&data->contended, loads);
	}
	data->nr_addresses = 0;
	dict_for_each_entry(original, sum, &data->accesses) {
		struct access_key key = *original;
		struct line_key line = line_of(&key);

		if (!dict_find(&data->contended, &line))
			forget_address(&key);
		if ((key.memory || sum->sum.samples) && add_access(data, &folded, &key, sum)) {
			data->nr_addresses = nr_before;
			return -ENOMEM;
		}
	}
	SWAP(data->accesses, folded);
	return 0;
}

int data_recorder_fold(struct data_recorder *data)
{
	int ret = find_shapes(data) ?: fold_below(data, 1);

	for (uint64_t least = 2; !ret && data->nr_addresses > data->address_limit / 2; least *= 2) {
		data->lost_lines = true;
		ret = fold_below(data, least);
	}
	return ret;
}

static int note_contention(struct data_recorder *data, const struct access_key *key,
			   uint64_t samples)
{
	struct line_key line = line_of(key);
	uint64_t *loads = dict_get(&data->contended, &line);

	if (loads)
		*loads += samples;
	return loads ? 0 : -ENOMEM;
}

int data_recorder_add(struct data_recorder *data, const struct trace_key *site,
		      const struct aggregate *agg)
{
	const struct data_value *value = agg->data;
	bool is_load = data->events[agg->event].addresses == ADDRESSES_OF_LOADS;
	const struct access_sum sum = {
		{ agg->samples, agg->weight }, value->sightings, is_load ? value->timed : 0,
		is_load ? value->latency : 0,  value->first_ns,	 value->last_ns
	};
	struct access_key key = { *site, .source = data_source_decode(agg->data_key->source),
				  .event = agg->event };
	const uint64_t *own_stack = learn_stack(data, agg);
	struct data_place place;

	if (!own_stack || symbolizer_find_data(data->symbolizer, agg->owner.pid, value->first_ns,
					       agg->data_key->address, &place))
		return -ENOMEM;
	key.object = object_at(data, agg, *own_stack, &place);
	if (!key.object ||
	    (place.size && agg->samples && note_footprint(data, key.object, agg, &place)))
		return -ENOMEM;
	if (key.source.tlb_miss)
		check_huge_pages(data, key.object, agg, &place);
	key.offset = place.file ? agg->data_key->address - place.start : 0;
	key.memory = place.memory;
	key.position = place.position;
	if (!data->sees_contention || !key.memory)
		forget_address(&key);
	else if (key.source.modified && note_contention(data, &key, agg->samples))
		return -ENOMEM;
	if (add_access(data, &data->accesses, &key, &sum))
		return -ENOMEM;
	return data->nr_addresses < data->address_limit ? 0 : data_recorder_fold(data);
}
