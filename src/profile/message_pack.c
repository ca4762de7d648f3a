// SPDX-License-Identifier: BSD-2-Clause
/* A profile as a pprof message. */
#include <pprof.pb-c.h>

#include "collect/cgroup/labels.h"
#include "profile/format.h"

/* First in the string table, so that a file which was cut short is still known as ours. */
#define NOTES_STRING 1

struct string_entry {
	int64_t index;
	char *escaped;
};

struct location_entry {
	Pprof__Location message;
	Pprof__Line lines[]; /* then a pointer to each */
};

struct sample_entry {
	Pprof__Sample message;
	Pprof__Label *labels[8 + CGROUP_LABELS];
	const struct wait_sum *wait;
	int64_t values[]; /* then the location ids */
};

/* Messages live in dicts, which number them and keep them in place. */
struct packer {
	const struct profile *profile;
	struct measures columns;
	struct site_reloads reloads[EVENT_LIMIT];
	struct dict strings;   /* text -> struct string_entry */
	struct dict types;     /* column -> Pprof__ValueType */
	struct dict mappings;  /* mapping and side -> Pprof__Mapping */
	struct dict functions; /* its three names -> Pprof__Function */
	struct dict locations; /* location, or a marker's text -> struct location_entry */
	struct dict labels;    /* its four fields -> Pprof__Label */
	ARRAY(struct sample_entry *) samples;
	bool failed; /* for lack of memory */
};

static void *entry(struct packer *packer, struct dict *dict, const void *key, size_t key_size,
		   size_t size)
{
	void *value = dict_get(dict, key, key_size, size);

	packer->failed |= !value;
	return value;
}

static int64_t string(struct packer *packer, const char *text)
{
	struct string_entry *known;

	if (!text || !*text)
		return 0;
	known = entry(packer, &packer->strings, text, strlen(text), sizeof(*known));
	if (known && !known->index) {
		known->index = NOTES_STRING + (int64_t)dict_len(&packer->strings);
		known->escaped = text_escape(text, SPELL_NAME);
		packer->failed |= !known->escaped;
	}
	return known ? known->index : 0;
}

static Pprof__Mapping *mapping_of(struct packer *packer, const struct location *location)
{
	const uintptr_t key[] = { (uintptr_t)location->mapping, location->kernel };
	Pprof__Mapping *mapping =
		entry(packer, &packer->mappings, key, sizeof(key), sizeof(*mapping));

	if (!mapping)
		return NULL;
	if (!mapping->id) {
		pprof__mapping__init(mapping);
		mapping->id = dict_len(&packer->mappings);
		mapping->memory_start = location->kernel ? KERNEL_START : 0;
		mapping->memory_limit = location->kernel ? UINT64_MAX : USER_LIMIT;
		mapping->filename = string(packer, location->mapping->path);
		mapping->build_id = string(packer, location->mapping->build_id);
		mapping->has_functions = true;
	}
	mapping->has_filenames |= location->lines[0].source != NULL;
	mapping->has_line_numbers |= location->lines[0].line != 0;
	mapping->has_inline_frames |= location->nr_lines > 1;
	return mapping;
}

/* A function without a system name is one that has no real name. */
static uint64_t function_id(struct packer *packer, const struct source_line *line, bool named)
{
	const char *const key[] = { line->function, named ? line->system_name : NULL,
				    line->source };
	Pprof__Function *function =
		entry(packer, &packer->functions, key, sizeof(key), sizeof(*function));

	if (function && !function->id) {
		pprof__function__init(function);
		function->id = dict_len(&packer->functions);
		function->name = string(packer, key[0]);
		function->system_name = string(packer, key[1]);
		function->filename = string(packer, key[2]);
	}
	return function ? function->id : 0;
}

static struct location_entry *location_entry(struct packer *packer, const void *key,
					     size_t nr_lines)
{
	return entry(packer, &packer->locations, &key, sizeof(key),
		     sizeof(struct location_entry) +
			     nr_lines * (sizeof(Pprof__Line) + sizeof(Pprof__Line *)));
}

static void fill_location(struct packer *packer, struct location_entry *known,
			  const struct source_line *lines, size_t nr_lines, bool named)
{
	pprof__location__init(&known->message);
	known->message.id = dict_len(&packer->locations);
	known->message.n_line = nr_lines;
	known->message.line = (Pprof__Line **)&known->lines[nr_lines];
	for (size_t i = 0; i < nr_lines; i++) {
		pprof__line__init(&known->lines[i]);
		known->lines[i].function_id = function_id(packer, &lines[i], named);
		known->lines[i].line = lines[i].line;
		known->message.line[i] = &known->lines[i];
	}
}

static uint64_t location_id(struct packer *packer, const struct location *location)
{
	struct location_entry *known = location_entry(packer, location, location->nr_lines);
	const Pprof__Mapping *mapping;

	if (!known)
		return 0;
	if (known->message.id)
		return known->message.id;
	fill_location(packer, known, location->lines, location->nr_lines, location->named);
	mapping = mapping_of(packer, location);
	if (mapping) {
		known->message.mapping_id = mapping->id;
		known->message.address = mapping->memory_start + location->offset;
	}
	return known->message.id;
}

static uint64_t marker_id(struct packer *packer, const char *marker)
{
	struct location_entry *known = location_entry(packer, marker, 1);

	if (known && !known->message.id)
		fill_location(packer, known, &(struct source_line){ .function = marker }, 1, false);
	return known ? known->message.id : 0;
}

/* With `text`, or else a time. */
static void add_label(struct packer *packer, Pprof__Sample *sample, const char *name,
		      const char *text, uint64_t time_ns)
{
	const int64_t key[] = { string(packer, name), string(packer, text), format_integer(time_ns),
				text ? 0 : string(packer, "nanoseconds") };
	Pprof__Label *label = entry(packer, &packer->labels, key, sizeof(key), sizeof(*label));

	if (!label)
		return;
	pprof__label__init(label);
	label->key = key[0];
	label->str = key[1];
	label->num = key[2];
	label->num_unit = key[3];
	sample->label[sample->n_label++] = label;
}

static void add_cgroup_labels(struct packer *packer, Pprof__Sample *sample, const char *cgroup)
{
	struct cgroup_labels labels;

	add_label(packer, sample, LABEL_CGROUP, cgroup, 0);
	if (!cgroup_labels_parse(cgroup, &labels))
		return;
	for (int i = 0; i < CGROUP_LABELS; i++) {
		if (*labels.at[i])
			add_label(packer, sample, cgroup_label_names[i], labels.at[i], 0);
	}
}

static void add_site_labels(struct packer *packer, Pprof__Sample *sample,
			    const struct site_key *site)
{
	const struct owner *owner = &site->owner;
	char pid[16];

	snprintf(pid, sizeof(pid), "%d", owner->pid);
	if (owner->kind != CACHEBLAME_KIND_TASK)
		add_label(packer, sample, LABEL_KIND, owner_kind_names[owner->kind], 0);
	if (owner->pid != NO_ID)
		add_label(packer, sample, LABEL_PID, pid, 0);
	if (owner->start_ns)
		add_label(packer, sample, LABEL_START, NULL, owner->start_ns);
	if (owner->comm)
		add_label(packer, sample, LABEL_COMM, owner->comm, 0);
	if (owner->cgroup)
		add_cgroup_labels(packer, sample, owner->cgroup);
	if (site->stack->end != STACK_COMPLETE)
		add_label(packer, sample, LABEL_END, stack_endings[site->stack->end].name, 0);
}

static struct sample_entry *add_sample(struct packer *packer, const struct site_key *site)
{
	const char *marker = stack_endings[site->stack->end].marker;
	size_t depth = stack_depth(site->stack), nr_values = packer->columns.len;
	struct sample_entry **slot = array_push(&packer->samples);
	Pprof__Sample *sample;

	if (slot)
		*slot = calloc(1, sizeof(**slot) + (nr_values + depth + 1) * sizeof(uint64_t));
	if (!slot || !*slot) {
		packer->failed = true;
		return NULL;
	}
	sample = &(*slot)->message;
	pprof__sample__init(sample);
	sample->n_value = nr_values;
	sample->value = (*slot)->values;
	sample->label = (*slot)->labels;
	sample->location_id = (uint64_t *)&(*slot)->values[nr_values];
	for (size_t i = 0; i < depth; i++)
		sample->location_id[sample->n_location_id++] =
			location_id(packer, site->stack->frames[i]);
	if (marker)
		sample->location_id[sample->n_location_id++] = marker_id(packer, marker);
	add_site_labels(packer, sample, site);
	return *slot;
}

static void add_on_cpu(struct packer *packer, const struct sample_sum *sums)
{
	struct sample_entry *sample = add_sample(packer, dict_key(sums));

	for (size_t i = 0; sample && i < packer->columns.len; i++)
		sample->values[i] =
			format_integer(measure_samples(packer->columns.at[i], sums).weight);
}

static void add_off_cpu(struct packer *packer, const struct wait_sum *wait)
{
	const struct wait_key *key = dict_key(wait);
	struct sample_entry *sample = add_sample(packer, &key->site);

	if (!sample)
		return;
	sample->wait = wait;
	add_label(packer, &sample->message, LABEL_CAUSE, wait_cause_names[key->preempted], 0);
	add_label(packer, &sample->message, LABEL_MIGRATED, key->migrated ? "yes" : "no", 0);
	for (size_t i = 0; i < packer->columns.len; i++)
		sample->values[i] = format_integer(
			measure_wait(packer->columns.at[i], wait, packer->reloads).weight);
}

static void add_type(struct packer *packer, size_t column)
{
	const struct snapshot *snapshot = packer->profile->snapshot;
	struct measure measure = packer->columns.at[column];
	Pprof__ValueType *type =
		entry(packer, &packer->types, &column, sizeof(column), sizeof(*type));
	char name[MEASURE_NAME_SIZE];

	if (!type)
		return;
	pprof__value_type__init(type);
	type->type = string(packer, measure_name(snapshot, measure, name));
	type->unit = string(packer, measure_is_time(snapshot, measure) ? "nanoseconds" : "count");
	if (measure.kind == MEASURE_RELOAD &&
	    site_reloads_estimate(&packer->reloads[measure.event], packer->profile, measure.event))
		packer->failed = true;
}

/* Root first, so that stacks which share their callers lie side by side and compress well. */
static int compare_samples(const void *first, const void *second)
{
	const Pprof__Sample *a = &(*(struct sample_entry *const *)first)->message;
	const Pprof__Sample *b = &(*(struct sample_entry *const *)second)->message;
	size_t in_a = a->n_location_id, in_b = b->n_location_id;

	for (; in_a && in_b; in_a--, in_b--) {
		if (a->location_id[in_a - 1] != b->location_id[in_b - 1])
			return COMPARE(a->location_id[in_a - 1], b->location_id[in_b - 1]);
	}
	return COMPARE(in_a, in_b);
}

static char *write_notes(const struct packer *packer)
{
	CLEANUP(freep)
	const struct wait_sum **waits = calloc(packer->samples.len + 1, sizeof(void *));
	uint32_t checksum = 0;
	size_t nr_waits = 0;

	if (!waits)
		return NULL;
	array_for_each(sample, &packer->samples) {
		checksum = format_checksum(checksum, (*sample)->values, packer->columns.len);
		if ((*sample)->wait)
			waits[nr_waits++] = (*sample)->wait;
	}
	return notes_write(packer->profile, waits, nr_waits, checksum);
}

/* The values of `dict`, for a repeated field. The caller frees the list. */
static void *list_of(struct packer *packer, const struct dict *dict, size_t *len)
{
	void **list = calloc(dict_len(dict) + 1, sizeof(*list));

	packer->failed |= !list;
	if (!list)
		return NULL;
	dict_for_each(char, value, dict)
		list[(*len)++] = value;
	return list;
}

static ProtobufCBinaryData *string_table(const struct packer *packer, char *notes, size_t *len)
{
	ProtobufCBinaryData *table;

	*len = NOTES_STRING + 1 + dict_len(&packer->strings);
	table = calloc(*len, sizeof(*table));
	if (!table)
		return NULL;
	table[0].data = (uint8_t *)"";
	table[NOTES_STRING] = (ProtobufCBinaryData){ strlen(notes), (uint8_t *)notes };
	dict_for_each(struct string_entry, known, &packer->strings)
		table[known->index] =
			(ProtobufCBinaryData){ strlen(known->escaped), (uint8_t *)known->escaped };
	return table;
}

/* pprof takes the first mapping for the main program. */
static void put_program_first(Pprof__Profile *message)
{
	for (size_t i = 0; i < message->n_mapping; i++) {
		Pprof__Mapping *mapping = message->mapping[i];
		const char *path = (const char *)message->string_table[mapping->filename].data;

		if (*path == '/' && !mapping->memory_start && !strstr(path, ".so")) {
			message->mapping[i] = message->mapping[0];
			message->mapping[0] = mapping;
			return;
		}
	}
}

static void describe(const struct packer *packer, Pprof__Profile *message)
{
	const struct snapshot *snapshot = packer->profile->snapshot;
	const struct measure *first = &packer->columns.at[0];

	message->time_nanos = format_integer(snapshot->wall_ns);
	message->duration_nanos = format_integer(snapshot->duration_ns);
	if (!message->n_sample_type)
		return;
	message->default_sample_type = message->sample_type[0]->type;
	message->period_type = message->sample_type[0];
	if (first->kind == MEASURE_EVENT)
		message->period = format_integer(snapshot->sampling[first->event].period);
	for (size_t i = 0; i < packer->columns.len; i++) {
		if (packer->columns.at[i].kind == MEASURE_OFF_CPU &&
		    !(packer->profile->recording.mode & CACHEBLAME_MODE_ON_CPU))
			message->default_sample_type = message->sample_type[i]->type;
	}
}

static void *serialize(struct packer *packer, size_t *size)
{
	CLEANUP(freep) char *notes = write_notes(packer);
	Pprof__Profile message = PPROF__PROFILE__INIT;
	int64_t comment = NOTES_STRING;
	void *bytes = NULL;

	message.n_comment = 1;
	message.comment = &comment;
	message.n_sample = packer->samples.len;
	message.sample = (Pprof__Sample **)packer->samples.at;
	message.sample_type = list_of(packer, &packer->types, &message.n_sample_type);
	message.mapping = list_of(packer, &packer->mappings, &message.n_mapping);
	message.location = list_of(packer, &packer->locations, &message.n_location);
	message.function = list_of(packer, &packer->functions, &message.n_function);
	message.string_table = notes ? string_table(packer, notes, &message.n_string_table) : NULL;
	if (message.string_table && !packer->failed) {
		describe(packer, &message);
		put_program_first(&message);
		bytes = malloc(pprof__profile__get_packed_size(&message));
	}
	if (bytes)
		*size = pprof__profile__pack(&message, bytes);
	free(message.sample_type);
	free(message.mapping);
	free(message.location);
	free(message.function);
	free(message.string_table);
	return bytes;
}

static void packer_free(struct packer *packer)
{
	for (size_t i = 0; i < ARRAY_SIZE(packer->reloads); i++)
		site_reloads_free(&packer->reloads[i]);
	array_for_each(sample, &packer->samples)
		free(*sample);
	dict_for_each(struct string_entry, known, &packer->strings)
		free(known->escaped);
	array_free(&packer->samples);
	dict_free(&packer->strings);
	dict_free(&packer->types);
	dict_free(&packer->mappings);
	dict_free(&packer->functions);
	dict_free(&packer->locations);
	dict_free(&packer->labels);
}

int message_pack(const struct profile *profile, void **bytes, size_t *size)
{
	CLEANUP(packer_free) struct packer packer = { .profile = profile };

	measures_of(profile->snapshot, &packer.columns);
	for (size_t i = 0; i < packer.columns.len; i++)
		add_type(&packer, i);
	dict_for_each(struct sample_sum, sums, &profile->samples)
		add_on_cpu(&packer, sums);
	dict_for_each(struct wait_sum, wait, &profile->waits)
		add_off_cpu(&packer, wait);
	if (packer.failed)
		return -ENOMEM;
	array_sort(&packer.samples, compare_samples);
	*bytes = serialize(&packer, size);
	return *bytes ? 0 : -ENOMEM;
}
