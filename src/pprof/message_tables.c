// SPDX-License-Identifier: BSD-2-Clause
#include "pprof/message_tables.h"

#include "pprof/format.h"
#include "profile/fields.h"

struct string_entry {
	int64_t index;
	char *escaped;
};

struct location_entry {
	Pprof__Location message;
	Pprof__Line lines[]; /* then a pointer to each */
};

struct access_entry {
	Pprof__Access messages[FIELD_USES];
	Pprof__Access *list[FIELD_USES];
};

struct layout_entry {
	Pprof__Layout message;
	uint64_t id;
	int64_t members[];
};

int64_t tables_string(struct message_tables *tables, const char *text)
{
	struct string_entry *known;

	if (!text || !*text)
		return 0;
	known = tables_check(tables, dict_get(&tables->strings, text));
	if (known && !known->index) {
		known->index = METADATA_STRING + (int64_t)dict_len(&tables->strings);
		known->escaped = format_escape(text);
		tables->failed |= !known->escaped;
	}
	return known ? known->index : 0;
}

static Pprof__Mapping *mapping_of(struct message_tables *tables, const struct mapping *mapping,
				  bool kernel)
{
	const uintptr_t key[] = { (uintptr_t)mapping, kernel };
	Pprof__Mapping *message = tables_check(tables, dict_get(&tables->mappings, &key));
	struct code_segment segment = placement_of(&tables->placement, mapping, kernel);

	if (message && !message->id) {
		pprof__mapping__init(message);
		message->id = dict_len(&tables->mappings);
		message->memory_start = segment.start;
		message->memory_limit = segment.end;
		message->file_offset = segment.offset;
		message->filename = tables_string(tables, mapping->path);
		message->build_id = tables_string(tables, mapping->build_id);
		message->built_ns = profile_built(tables->profile, mapping);
		message->has_functions = true;
	}
	return message;
}

/* A function without a system name is one that has no real name. */
static uint64_t function_id(struct message_tables *tables, struct source_line key, bool named)
{
	Pprof__Function *function;

	key.line = key.column = 0;
	key.system_name = named ? key.system_name : NULL;
	function = tables_check(tables, dict_get(&tables->functions, &key));
	if (!function || function->id)
		return function ? function->id : 0;
	pprof__function__init(function);
	function->id = dict_len(&tables->functions);
	function->name = tables_string(tables, key.function);
	function->system_name = tables_string(tables, key.system_name);
	function->filename = tables_string(tables, key.source);
	function->ordinal = key.ordinal;
	/* pprof's first line is one of `filename`, and a function's code may come from other files.
	 */
	if (key.home_line && key.home == key.source) {
		function->start_line = key.home_line;
	} else {
		function->home = tables_string(tables, key.home);
		function->home_line = key.home_line;
	}
	return function->id;
}

static struct location_entry *location_entry(struct message_tables *tables, const void *key,
					     size_t nr_lines)
{
	return tables_check(tables, dict_get_sized(&tables->locations, &key,
						   sizeof(struct location_entry) +
							   nr_lines * (sizeof(Pprof__Line) +
								       sizeof(Pprof__Line *))));
}

static void fill_location(struct message_tables *tables, struct location_entry *known,
			  const struct source_line *lines, size_t nr_lines, bool named)
{
	pprof__location__init(&known->message);
	known->message.id = dict_len(&tables->locations);
	known->message.n_line = nr_lines;
	known->message.line = (Pprof__Line **)&known->lines[nr_lines];
	for (size_t i = 0; i < nr_lines; i++) {
		pprof__line__init(&known->lines[i]);
		known->lines[i].function_id = function_id(tables, lines[i], named);
		known->lines[i].line = lines[i].line;
		known->lines[i].column = lines[i].column;
		known->message.line[i] = &known->lines[i];
	}
}

static uint64_t layout_id(struct message_tables *tables, const struct data_layout *layout)
{
	size_t nr_cells = MEMBER_CELLS * layout->nr_members;
	struct layout_entry *known = tables_check(
		tables, dict_get_sized(&tables->layouts, &layout,
				       sizeof(*known) + nr_cells * sizeof(*known->members)));
	int64_t *cell;

	if (!known || known->id)
		return known ? known->id : 0;
	known->id = dict_len(&tables->layouts);
	pprof__layout__init(&known->message);
	known->message.name = tables_string(tables, layout->name);
	known->message.size = layout->size;
	known->message.n_members = nr_cells;
	known->message.members = cell = known->members;
	for (size_t i = 0; i < layout->nr_members; i++) {
		*cell++ = tables_string(tables, layout->members[i].name);
		*cell++ = format_integer(layout->members[i].offset);
		*cell++ = format_integer(layout->members[i].size);
	}
	return known->id;
}

static void add_accesses(struct message_tables *tables, Pprof__Location *message,
			 const struct location *location)
{
	struct access_entry *known = NULL;

	for (enum field_use use = USE_OWN; use < FIELD_USES; use++) {
		const struct data_field *field = profile_field_at(tables->profile, location, use);
		Pprof__Access *access;

		if (field && !known)
			known = tables_check(tables, dict_get(&tables->accesses, &location));
		if (!field || !known)
			continue;
		access = &known->messages[use];
		pprof__access__init(access);
		access->use = use;
		access->layout = field->layout ? layout_id(tables, field->layout) : 0;
		access->member = field->member;
		access->via = tables_string(tables, field->via);
		access->gap = field->gap;
		access->callers_use = field->callers_use;
		message->access = known->list;
		message->access[message->n_access++] = access;
	}
}

static uint64_t add_location(struct message_tables *tables, const struct location *location)
{
	struct location_entry *known = location_entry(tables, location, location->nr_lines);
	Pprof__Mapping *mapping;

	if (!known)
		return 0;
	fill_location(tables, known, location->lines, location->nr_lines, location->named);
	add_accesses(tables, &known->message, location);
	mapping = mapping_of(tables, location->mapping, location->kernel);
	if (!mapping)
		return 0;
	known->message.mapping_id = mapping->id;
	known->message.address = mapping->memory_start + (location->offset - mapping->file_offset);
	for (uint32_t i = 0; i < location->nr_lines; i++) {
		mapping->has_filenames |= location->lines[i].source != NULL;
		mapping->has_line_numbers |= location->lines[i].line != 0;
		/* DWARF describes the function, so no inlined call is left out. */
		mapping->has_inline_frames |= i > 0 || location->lines[i].home_line != 0;
	}
	return known->message.id;
}

uint64_t tables_frame(struct message_tables *tables, const struct stack *stack, size_t depth)
{
	const struct location *location = stack_frame(stack, depth);
	uint32_t *id = &tables->location_ids[stack->numbers[depth]];

	tables->nr_frames += location->nr_lines;
	*id = *id ?: add_location(tables, location);
	return *id;
}

uint64_t tables_marker(struct message_tables *tables, const char *marker)
{
	struct location_entry *known = location_entry(tables, marker, 1);

	if (known && !known->message.id)
		fill_location(tables, known, &(struct source_line){ .function = marker }, 1, false);
	return known ? known->message.id : 0;
}

/* A program that is named to pprof replaces the first mapping's file, so no launcher may be there.
 */
void tables_start(struct message_tables *tables, const struct profile *profile)
{
	tables->profile = profile;
	tables->location_ids =
		calloc(profile->numbered.list.len + 1, sizeof(*tables->location_ids));
	tables->failed |= !tables->location_ids || placement_make(&tables->placement, profile);
	if (tables->placement.program)
		mapping_of(tables, tables->placement.program, false);
}

void *tables_list_from(struct message_tables *tables, void *first, size_t count, size_t *len)
{
	void **list = tables_check(tables, calloc(count + 1, sizeof(*list)));

	for (void *value = first; list && value; value = dict_next(value))
		list[(*len)++] = value;
	return list;
}

bool tables_lend(struct message_tables *tables, char *metadata, Pprof__Profile *message)
{
	ProtobufCBinaryData *table;

	message->mapping = tables_list(tables, &tables->mappings, &message->n_mapping);
	message->location = tables_list(tables, &tables->locations, &message->n_location);
	message->function = tables_list(tables, &tables->functions, &message->n_function);
	message->layout = tables_list(tables, &tables->layouts, &message->n_layout);
	message->object = tables_list(tables, &tables->objects, &message->n_object);
	message->n_string_table = METADATA_STRING + 1 + dict_len(&tables->strings);
	message->string_table = table = calloc(message->n_string_table, sizeof(*table));
	if (!table || tables->failed)
		return false;
	table[0].data = (uint8_t *)"";
	table[METADATA_STRING] = (ProtobufCBinaryData){ strlen(metadata), (uint8_t *)metadata };
	dict_for_each(known, &tables->strings)
		table[known->index] =
			(ProtobufCBinaryData){ strlen(known->escaped), (uint8_t *)known->escaped };
	return true;
}

void tables_free(struct message_tables *tables)
{
	dict_for_each(known, &tables->strings)
		free(known->escaped);
	free(tables->location_ids);
	placement_free(&tables->placement);
	dict_free(&tables->strings);
	dict_free(&tables->mappings);
	dict_free(&tables->functions);
	dict_free(&tables->locations);
	dict_free(&tables->layouts);
	dict_free(&tables->accesses);
	dict_free(&tables->objects);
}
