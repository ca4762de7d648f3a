// SPDX-License-Identifier: BSD-2-Clause
/* The comment of a profile: all that pprof has no field for, as JSON. */
#include <math.h>

#include "pprof/metadata_schema.h"

/* jansson's setters fail on a NULL container or value, so one flag catches every allocation. */
struct metadata_writer {
	json_t *document;
	DICT(struct owner, uint64_t) owners; /* its place in "owners", plus one */
	DICT(char, uint64_t) caches;	     /* likewise */
	bool failed;
};

struct cells {
	uint64_t at[ROW_LIMIT];
	size_t len;
};

static json_t *put(struct metadata_writer *writer, json_t *object, const char *key, json_t *value)
{
	if (json_object_set_new(object, key, value) == 0)
		return value;
	writer->failed = true;
	return NULL;
}

static json_t *append(struct metadata_writer *writer, json_t *array, json_t *value)
{
	if (json_array_append_new(array, value) == 0)
		return value;
	writer->failed = true;
	return NULL;
}

static json_t *name_value(const char *raw)
{
	CLEANUP(freep) char *text = text_escape(raw, SPELL_NAME);

	return text ? json_string(text) : NULL;
}

/* What has its default value is left out. */
static void put_field(struct metadata_writer *writer, json_t *object,
		      const struct metadata_field *field, const void *at)
{
	const char *text = NULL;
	uint64_t number = 0;

	switch (field->type) {
	case FIELD_U64:
		number = *(const uint64_t *)at;
		break;
	case FIELD_U32:
		number = *(const uint32_t *)at;
		break;
	case FIELD_INDEX:
		if (*(const int *)at >= 0)
			put(writer, object, field->key, json_integer(*(const int *)at));
		break;
	case FIELD_BOOL:
		if (*(const bool *)at)
			put(writer, object, field->key, json_true());
		break;
	case FIELD_TEXT:
		text = *(const char *)at ? at : NULL;
		break;
	case FIELD_NAME:
		text = *(const char *const *)at;
		break;
	case FIELD_ENUM:
		text = field->names[*(const unsigned int *)at];
		break;
	}
	if (number)
		put(writer, object, field->key, json_integer(format_integer(number)));
	if (text)
		put(writer, object, field->key, name_value(text));
}

static void put_fields(struct metadata_writer *writer, json_t *object,
		       const struct metadata_field *fields, const void *record)
{
	for (const struct metadata_field *field = fields; field->key; field++)
		put_field(writer, object, field, (const char *)record + field->offset);
}

static json_t *put_list(struct metadata_writer *writer, const char *key)
{
	return put(writer, writer->document, key, json_array());
}

/* Gives a new entry the next place in a list that is written as it grows, and says that it did. */
static bool take_place(struct metadata_writer *writer, uint64_t *place, size_t nr_places)
{
	writer->failed |= !place;
	if (!place || *place)
		return false;
	*place = nr_places;
	return true;
}

static uint64_t owner_place(struct metadata_writer *writer, const struct owner *owner)
{
	uint64_t *place = dict_get(&writer->owners, owner);

	if (take_place(writer, place, dict_len(&writer->owners))) {
		json_t *owners = json_object_get(writer->document, "owners");

		put_fields(writer, append(writer, owners, json_object()), owner_fields, owner);
	}
	return place ? *place - 1 : 0;
}

static uint64_t cache_place(struct metadata_writer *writer, const char *cache)
{
	uint64_t *place = dict_get(&writer->caches, cache);

	if (take_place(writer, place, dict_len(&writer->caches)))
		append(writer, json_object_get(writer->document, "caches"), name_value(cache));
	return place ? *place - 1 : 0;
}

static void add_cell(struct cells *cells, uint64_t value)
{
	cells->at[cells->len++] = value;
}

static void add_row(struct metadata_writer *writer, json_t *table, const struct cells *cells)
{
	json_t *row = append(writer, table, json_array());
	size_t len = cells->len;

	while (len && !cells->at[len - 1])
		len--;
	for (size_t i = 0; i < len; i++)
		append(writer, row, json_integer(format_integer(cells->at[i])));
}

static void add_curve_key(struct metadata_writer *writer, struct cells *cells,
			  const struct curve_key *key)
{
	add_cell(cells, owner_place(writer, &key->owner));
	add_cell(cells, key->event);
	add_cell(cells, key->wait_class);
}

static void add_curve(struct cells *cells, const struct curve *curve)
{
	for (int age = 0; age < AGE_BUCKETS; age++) {
		add_cell(cells, curve->time_ns[age]);
		add_cell(cells, curve->misses[age]);
		add_cell(cells, curve->samples[age]);
	}
}

static void put_usages(struct metadata_writer *writer, const char *key,
		       const struct usage_dict *usages, size_t nr_events)
{
	json_t *table = put_list(writer, key);

	dict_for_each(usage, usages) {
		struct cells cells = {};

		add_cell(&cells, owner_place(writer, dict_key(usages, usage)));
		for (int i = 0; i < FIXED_QUANTITIES; i++)
			add_cell(&cells, usage->quantities[i]);
		for (size_t i = 0; i < nr_events; i++) {
			add_cell(&cells, usage->counts[i].raw);
			add_cell(&cells, usage->counts[i].covered_ns);
			add_cell(&cells, usage->counts[i].uncovered_ns);
		}
		add_row(writer, table, &cells);
	}
}

static void put_later_quantities(struct metadata_writer *writer, const struct snapshot *snapshot)
{
	json_t *lists = put(writer, writer->document, "quantities", json_object());

	for (int i = FIXED_QUANTITIES; i < NR_QUANTITIES; i++) {
		json_t *list;

		if (!snapshot_has_quantity(snapshot, i))
			continue;
		list = put(writer, lists, quantity_specs[i].name, json_array());
		dict_for_each(usage, &snapshot->tasks)
			append(writer, list, json_integer(format_integer(usage->quantities[i])));
		dict_for_each(usage, &snapshot->cpus)
			append(writer, list, json_integer(format_integer(usage->quantities[i])));
	}
}

static void put_curves(struct metadata_writer *writer, const struct snapshot *snapshot)
{
	json_t *table = put_list(writer, "curves");

	dict_for_each(curve, &snapshot->curves) {
		struct cells cells = {};

		add_curve_key(writer, &cells, dict_key(&snapshot->curves, curve));
		add_curve(&cells, curve);
		add_row(writer, table, &cells);
	}
}

static void put_votes(struct metadata_writer *writer, const struct snapshot *snapshot)
{
	json_t *table = put_list(writer, "votes");

	dict_for_each_entry(key, votes, &snapshot->votes) {
		struct cells cells = {};

		add_curve_key(writer, &cells, &key->victim);
		add_cell(&cells, owner_place(writer, &key->evictor));
		for (int age = 0; age < AGE_BUCKETS; age++)
			add_cell(&cells, votes->misses[age]);
		add_row(writer, table, &cells);
	}
}

static void put_pressure(struct metadata_writer *writer, const struct snapshot *snapshot)
{
	json_t *table = put_list(writer, "pressure");

	dict_for_each_entry(key, pressure, &snapshot->pressure) {
		struct cells cells = {};

		add_cell(&cells, owner_place(writer, &key->owner));
		add_cell(&cells, key->event);
		add_cell(&cells, cache_place(writer, key->cache));
		add_cell(&cells, key->at_ns);
		add_cell(&cells, key->in_target != 0);
		add_cell(&cells, pressure->misses);
		add_cell(&cells, pressure->samples);
		add_row(writer, table, &cells);
	}
}

static void put_contrasts(struct metadata_writer *writer, const struct snapshot *snapshot)
{
	json_t *table = put_list(writer, "contrasts");

	dict_for_each_entry(key, contrast, &snapshot->contrasts) {
		json_t *row =
			append(writer, table,
			       json_pack("[IIiii]", (json_int_t)owner_place(writer, &key->victim),
					 (json_int_t)owner_place(writer, &key->neighbour),
					 key->event, key->by, key->unit));

		for (int i = 0; i < CONTRAST_SUMS; i++)
			append(writer, row, json_real(round(contrast->sums[i])));
	}
}

static void put_delays(struct metadata_writer *writer, const struct snapshot *snapshot)
{
	json_t *table = put_list(writer, "delays");

	dict_for_each_entry(key, delay, &snapshot->delays) {
		struct cells cells = {};

		add_cell(&cells, owner_place(writer, &key->victim));
		add_cell(&cells, owner_place(writer, &key->holder));
		add_cell(&cells, delay->ns);
		add_cell(&cells, delay->samples);
		add_row(writer, table, &cells);
	}
}

static void put_wait_curves(struct metadata_writer *writer, const struct wait_sum *const *waits,
			    size_t nr_waits, size_t nr_curves)
{
	json_t *table = put_list(writer, "wait_curves");

	for (size_t i = 0; i < nr_waits * nr_curves; i++) {
		struct cells cells = {};

		add_curve(&cells, &waits[i / nr_curves]->curves[i % nr_curves]);
		add_row(writer, table, &cells);
	}
}

/* Only those of the owners, so that a profile of one pod does not list the others. */
static void put_aliases(struct metadata_writer *writer, const struct profile *profile)
{
	const struct aliases *all = &profile->snapshot->aliases;
	CLEANUP(aliases_free) struct aliases used = {};
	json_t *object;

	dict_for_each_key(owner, &writer->owners)
		writer->failed |= aliases_copy(&used, all, owner->cgroup) < 0;
	if (!dict_len(&used.by_id))
		return;
	object = put(writer, writer->document, "aliases", json_object());
	dict_for_each_entry(id, name, &used.by_id)
		put(writer, object, id, name_value(name));
}

static void put_header(struct metadata_writer *writer, const struct profile *profile)
{
	const struct snapshot *snapshot = profile->snapshot;
	json_t *events, *lost, *warnings;

	put_fields(writer, writer->document, recording_fields, &profile->recording);
	put_fields(writer, writer->document, snapshot_fields, snapshot);
	put_fields(writer, writer->document, topology_fields, &snapshot->topology);

	events = put_list(writer, "events");
	for (size_t i = 0; i < snapshot->nr_events; i++) {
		json_t *event = append(writer, events, json_object());

		put_fields(writer, event, event_fields, &snapshot->events[i]);
		put_fields(writer, event, sampling_fields, &snapshot->sampling[i]);
	}

	lost = put(writer, writer->document, "lost", json_object());
	for (int loss = 0; loss < LOSS_KINDS; loss++)
		put(writer, lost, loss_names[loss],
		    json_integer(format_integer(snapshot->lost[loss])));

	warnings = put_list(writer, "warnings");
	array_for_each(warning, &snapshot->warnings.list)
		put_fields(writer, append(writer, warnings, json_object()), warning_fields,
			   warning);
}

char *metadata_write(const struct profile *profile, const struct wait_sum *const *waits,
		     size_t nr_waits, uint32_t checksum, bool in_ascii)
{
	const struct snapshot *snapshot = profile->snapshot;
	struct metadata_writer writer = { .document = json_object() };
	CLEANUP(freep) char *json = NULL;
	char *text;

	put(&writer, writer.document, "cacheblame", json_integer(FORMAT_VERSION));
	put(&writer, writer.document, "checksum", json_integer(checksum));
	put_header(&writer, profile);
	put_list(&writer, "owners");
	put_list(&writer, "caches");
	put_usages(&writer, "tasks", &snapshot->tasks, snapshot->nr_events);
	put_usages(&writer, "cpus", &snapshot->cpus, snapshot->nr_events);
	put_later_quantities(&writer, snapshot);
	put_curves(&writer, snapshot);
	put_votes(&writer, snapshot);
	put_pressure(&writer, snapshot);
	put_contrasts(&writer, snapshot);
	put_delays(&writer, snapshot);
	put_aliases(&writer, profile);
	put_wait_curves(&writer, waits, nr_waits, profile_nr_curves(profile));

	if (!writer.failed)
		json = json_dumps(writer.document,
				  JSON_COMPACT | (in_ascii ? JSON_ENSURE_ASCII : 0));
	json_decref(writer.document);
	dict_free(&writer.owners);
	dict_free(&writer.caches);
	return json && asprintf(&text, "#%s", json) >= 0 ? text : NULL;
}
