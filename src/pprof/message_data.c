// SPDX-License-Identifier: BSD-2-Clause
/* The memory behind a sample, as fields of the message that are not pprof's. */
#include "pprof/message_tables.h"

static uint64_t object_id(struct message_tables *tables, const struct data_object *object)
{
	size_t depth = object->made_by ? stack_depth(object->made_by) : 0;
	struct object_entry *known = tables_check(
		tables, dict_get_sized(&tables->objects, &object,
				       sizeof(*known) + depth * sizeof(*known->location_ids)));
	Pprof__Object *message;

	if (!known || known->id)
		return known ? known->id : 0;
	known->id = dict_len(&tables->objects);
	message = &known->message;
	pprof__object__init(message);
	message->kind = object->class;
	message->name = tables_string(tables, object->name);
	message->member = tables_string(tables, object->member);
	message->file = tables_string(tables, object->file);
	message->address = object->address;
	message->tid = object->tid;
	message->size = object->size;
	message->touched = object->touched;
	message->mappings = object->mappings;
	message->huge_percent = object->huge_percent + 1;
	message->made_by = known->location_ids;
	message->made_by_end = object->made_by ? object->made_by->end : 0;
	while (object->made_by && message->n_made_by < depth) {
		known->location_ids[message->n_made_by] =
			tables_frame(tables, object->made_by, message->n_made_by);
		message->n_made_by++;
	}
	return known->id;
}

void tables_data(struct message_tables *tables, const struct data_access *access,
		 Pprof__Data *message)
{
	const struct line_access *line = &access->line;

	pprof__data__init(message);
	message->object = object_id(tables, access->object);
	message->level = access->source.level;
	message->modified = access->source.modified;
	message->tlb_miss = access->source.tlb_miss;
	message->locked = access->source.locked;
	message->latency = access->latency;
	message->memory = line->memory;
	message->position = line->position;
	message->element = tables_string(tables, line->element);
	message->first_ns = line->first_ns;
	message->last_ns = line->last_ns;
	message->sightings = line->sightings;
	message->width = line->width;
	message->writes = line->writes;
}
