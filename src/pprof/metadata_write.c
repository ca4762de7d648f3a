// SPDX-License-Identifier: BSD-2-Clause
/* The comment of a profile: all that pprof has no field for, as JSON. */
#include <inttypes.h>
#include <math.h>

#include "pprof/metadata_schema.h"

/*
 * The long lists go straight into the text, since jansson takes 40 bytes for each number. Its
 * setters fail on a NULL container or value, so one flag catches every allocation.
 */
struct metadata_writer {
	FILE *text;
	size_t json_flags;
	bool list_is_empty;		     /* so far */
	DICT(struct owner, uint64_t) owners; /* its place in "owners", plus one */
	DICT(char, uint64_t) caches;	     /* likewise */
	bool failed;
};

struct growing_text {
	char *at;
	size_t length;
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
	CLEANUP(freep) char *text = format_escape(raw);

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

/* Takes over `value`. */
static void write_json(struct metadata_writer *writer, json_t *value, size_t flags)
{
	writer->failed |= json_dumpf(value, writer->text, writer->json_flags | flags) != 0;
	json_decref(value);
}

static void begin_list(struct metadata_writer *writer, const char *comma, const char *key)
{
	fprintf(writer->text, "%s\"%s\":[", comma, key);
	writer->list_is_empty = true;
}

static void begin_item(struct metadata_writer *writer)
{
	if (!writer->list_is_empty)
		fputc(',', writer->text);
	writer->list_is_empty = false;
}

static void end_list(struct metadata_writer *writer)
{
	fputc(']', writer->text);
}

/* Takes over `value`. */
static void add_item(struct metadata_writer *writer, json_t *value)
{
	begin_item(writer);
	write_json(writer, value, JSON_ENCODE_ANY);
}

/* Gives a new entry the next place in its list. */
static uint64_t take_place(struct metadata_writer *writer, uint64_t *place, size_t nr_places)
{
	writer->failed |= !place;
	if (!place)
		return 0;
	*place = *place ?: nr_places;
	return *place - 1;
}

static uint64_t owner_place(struct metadata_writer *writer, const struct owner *owner)
{
	uint64_t *place = dict_get(&writer->owners, owner);

	return take_place(writer, place, dict_len(&writer->owners));
}

static uint64_t cache_place(struct metadata_writer *writer, const char *cache)
{
	uint64_t *place = dict_get(&writer->caches, cache);

	return take_place(writer, place, dict_len(&writer->caches));
}

static void add_cell(struct cells *cells, uint64_t value)
{
	cells->at[cells->len++] = value;
}

static void add_row(struct metadata_writer *writer, const struct cells *cells)
{
	size_t len = cells->len;

	while (len && !cells->at[len - 1])
		len--;
	begin_item(writer);
	fputc('[', writer->text);
	for (size_t i = 0; i < len; i++)
		fprintf(writer->text, "%s%" PRId64, i ? "," : "", format_integer(cells->at[i]));
	fputc(']', writer->text);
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
	begin_list(writer, ",", key);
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
		add_row(writer, &cells);
	}
	end_list(writer);
}

static void put_later_quantities(struct metadata_writer *writer, const struct snapshot *snapshot)
{
	const char *comma = "";

	fputs(",\"quantities\":{", writer->text);
	for (int i = FIXED_QUANTITIES; i < NR_QUANTITIES; i++) {
		if (!snapshot_has_quantity(snapshot, i))
			continue;
		begin_list(writer, comma, quantity_specs[i].name);
		dict_for_each(usage, &snapshot->tasks)
			add_item(writer, json_integer(format_integer(usage->quantities[i])));
		dict_for_each(usage, &snapshot->cpus)
			add_item(writer, json_integer(format_integer(usage->quantities[i])));
		end_list(writer);
		comma = ",";
	}
	fputc('}', writer->text);
}

static void put_curves(struct metadata_writer *writer, const struct snapshot *snapshot)
{
	begin_list(writer, ",", "curves");
	dict_for_each(curve, &snapshot->curves) {
		struct cells cells = {};

		add_curve_key(writer, &cells, dict_key(&snapshot->curves, curve));
		add_curve(&cells, curve);
		add_row(writer, &cells);
	}
	end_list(writer);
}

static void put_votes(struct metadata_writer *writer, const struct snapshot *snapshot)
{
	begin_list(writer, ",", "votes");
	dict_for_each_entry(key, votes, &snapshot->votes) {
		struct cells cells = {};

		add_curve_key(writer, &cells, &key->victim);
		add_cell(&cells, owner_place(writer, &key->evictor));
		for (int age = 0; age < AGE_BUCKETS; age++)
			add_cell(&cells, votes->misses[age]);
		add_row(writer, &cells);
	}
	end_list(writer);
}

static void put_pressure(struct metadata_writer *writer, const struct snapshot *snapshot)
{
	begin_list(writer, ",", "pressure");
	dict_for_each_entry(key, pressure, &snapshot->pressure) {
		struct cells cells = {};

		add_cell(&cells, owner_place(writer, &key->owner));
		add_cell(&cells, key->event);
		add_cell(&cells, cache_place(writer, key->cache));
		add_cell(&cells, key->at_ns);
		add_cell(&cells, key->in_target != 0);
		add_cell(&cells, pressure->misses);
		add_cell(&cells, pressure->samples);
		add_row(writer, &cells);
	}
	end_list(writer);
}

static void put_contrasts(struct metadata_writer *writer, const struct snapshot *snapshot)
{
	begin_list(writer, ",", "contrasts");
	dict_for_each_entry(key, contrast, &snapshot->contrasts) {
		uint64_t victim = owner_place(writer, &key->victim);
		json_t *row = json_pack("[IIiii]", (json_int_t)victim,
					(json_int_t)owner_place(writer, &key->neighbour),
					key->event, key->by, key->unit);

		for (int i = 0; i < CONTRAST_SUMS; i++)
			append(writer, row, json_real(round(contrast->sums[i])));
		add_item(writer, row);
	}
	end_list(writer);
}

static void put_delays(struct metadata_writer *writer, const struct snapshot *snapshot)
{
	begin_list(writer, ",", "delays");
	dict_for_each_entry(key, delay, &snapshot->delays) {
		struct cells cells = {};

		add_cell(&cells, owner_place(writer, &key->victim));
		add_cell(&cells, owner_place(writer, &key->holder));
		add_cell(&cells, delay->ns);
		add_cell(&cells, delay->samples);
		add_row(writer, &cells);
	}
	end_list(writer);
}

static void put_wait_curves(struct metadata_writer *writer, const struct wait_sum *const *waits,
			    size_t nr_waits, size_t nr_curves)
{
	begin_list(writer, ",", "wait_curves");
	for (size_t i = 0; i < nr_waits * nr_curves; i++) {
		struct cells cells = {};

		add_curve(&cells, &waits[i / nr_curves]->curves[i % nr_curves]);
		add_row(writer, &cells);
	}
	end_list(writer);
}

/* After the tables, which give them their places. */
static void put_owners_and_caches(struct metadata_writer *writer)
{
	begin_list(writer, ",", "owners");
	dict_for_each_key(owner, &writer->owners) {
		json_t *object = json_object();

		put_fields(writer, object, owner_fields, owner);
		add_item(writer, object);
	}
	end_list(writer);
	begin_list(writer, ",", "caches");
	dict_for_each_key(cache, &writer->caches)
		add_item(writer, name_value(cache));
	end_list(writer);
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
	object = json_object();
	dict_for_each_entry(id, name, &used.by_id)
		put(writer, object, id, name_value(name));
	fputs(",\"aliases\":", writer->text);
	write_json(writer, object, 0);
}

/* Of more than a reader takes, those that only repeat a code give way. */
static void put_warnings(struct metadata_writer *writer, json_t *list,
			 const struct warnings *warnings)
{
	CLEANUP(dict_free) struct string_set codes = {};
	bool too_many = warnings->list.len > WARNING_LIMIT;

	array_for_each(warning, &warnings->list) {
		if (json_array_size(list) == WARNING_LIMIT ||
		    (too_many && dict_find(&codes, warning->code)))
			continue;
		writer->failed |= !dict_get(&codes, warning->code);
		put_fields(writer, append(writer, list, json_object()), warning_fields, warning);
	}
}

static void put_header(struct metadata_writer *writer, const struct profile *profile,
		       uint32_t checksum)
{
	const struct snapshot *snapshot = profile->snapshot;
	json_t *header = json_object(), *events, *lost;

	put(writer, header, "cacheblame", json_integer(FORMAT_VERSION));
	put(writer, header, "checksum", json_integer(checksum));
	put_fields(writer, header, recording_fields, &profile->recording);
	put_fields(writer, header, snapshot_fields, snapshot);
	put_fields(writer, header, topology_fields, &snapshot->topology);

	events = put(writer, header, "events", json_array());
	for (size_t i = 0; i < snapshot->nr_events; i++) {
		json_t *event = append(writer, events, json_object());

		put_fields(writer, event, event_fields, &snapshot->events[i]);
		put_fields(writer, event, sampling_fields, &snapshot->sampling[i]);
	}

	lost = put(writer, header, "lost", json_object());
	for (int loss = 0; loss < LOSS_KINDS; loss++)
		put(writer, lost, loss_names[loss],
		    json_integer(format_integer(snapshot->lost[loss])));

	put_warnings(writer, put(writer, header, "warnings", json_array()), &snapshot->warnings);
	write_json(writer, header, JSON_EMBED);
}

/* glibc's open_memstream() does not report a lack of memory, and copies itself as it grows. */
static ssize_t append_text(void *context, const char *bytes, size_t size)
{
	struct growing_text *text = context;
	char *larger = realloc(text->at, text->length + size + 1);

	if (!larger)
		return 0;
	*(char *)mempcpy(larger + text->length, bytes, size) = '\0';
	*text = (struct growing_text){ larger, text->length + size };
	return (ssize_t)size;
}

char *metadata_write(const struct profile *profile, const struct wait_sum *const *waits,
		     size_t nr_waits, uint32_t checksum, bool in_ascii)
{
	const struct snapshot *snapshot = profile->snapshot;
	struct growing_text text = {};
	struct metadata_writer writer = {
		.text = fopencookie(&text, "w", (cookie_io_functions_t){ .write = append_text }),
		.json_flags = JSON_COMPACT | (in_ascii ? JSON_ENSURE_ASCII : 0),
	};

	if (!writer.text)
		return NULL;
	fputs("#{", writer.text);
	put_header(&writer, profile, checksum);
	put_usages(&writer, "tasks", &snapshot->tasks, snapshot->nr_events);
	put_usages(&writer, "cpus", &snapshot->cpus, snapshot->nr_events);
	put_later_quantities(&writer, snapshot);
	put_curves(&writer, snapshot);
	put_votes(&writer, snapshot);
	put_pressure(&writer, snapshot);
	put_contrasts(&writer, snapshot);
	put_delays(&writer, snapshot);
	put_wait_curves(&writer, waits, nr_waits, profile_nr_curves(profile));
	put_owners_and_caches(&writer);
	put_aliases(&writer, profile);
	fputc('}', writer.text);

	dict_free(&writer.owners);
	dict_free(&writer.caches);
	writer.failed |= ferror(writer.text) != 0;
	if (fclose(writer.text) || writer.failed)
		free(take(text.at));
	return text.at;
}
