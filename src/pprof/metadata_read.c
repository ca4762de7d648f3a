// SPDX-License-Identifier: BSD-2-Clause
/* Reading the comment of a profile, which is untrusted. Keys that are not known are passed over. */
#include <limits.h>
#include <math.h>

#include "pprof/metadata_schema.h"

/* jansson's memory cannot be capped, so its need is worked out from the text beforehand. */
#define BYTES_PER_VALUE 48
#define BYTES_PER_CONTAINER 256
/* The square of the largest count, so that no sum of such sums overflows. */
#define LARGEST_SUM 0x1p126

struct metadata_reader {
	int64_t delays_ns; /* so far; no sum of them may wrap */
	struct snapshot *snapshot;
	struct string_set *pool;
	ARRAY(struct owner) owners;
	ARRAY(const char *) caches;
	ARRAY(struct usage *) usages; /* of each row of "tasks", and then of "cpus" */
};

static int read_number(const json_t *value, uint64_t limit, uint64_t *number)
{
	if (!json_is_integer(value) || json_integer_value(value) < 0)
		return -EBADMSG;
	*number = json_integer_value(value);
	return *number <= limit ? 0 : -EBADMSG;
}

static int read_name(const json_t *value, struct string_set *pool, size_t limit, const char **name)
{
	int ret;

	if (!json_is_string(value))
		return -EBADMSG;
	ret = format_unescape(json_string_value(value), json_string_length(value), pool, name);
	if (ret)
		return ret;
	return strlen(*name) <= limit ? 0 : -EBADMSG;
}

static int read_field(const json_t *value, struct string_set *pool,
		      const struct metadata_field *field, void *at)
{
	const char *text = "";
	uint64_t number = 0;
	int ret = 0;

	switch (field->type) {
	case FIELD_U64:
		return read_number(value, INT64_MAX, at);
	case FIELD_U32:
	case FIELD_INDEX:
		ret = read_number(value, INT_MAX, &number);
		*(int *)at = (int)number;
		return ret;
	case FIELD_BOOL:
		*(bool *)at = json_is_true(value);
		return json_is_boolean(value) ? 0 : -EBADMSG;
	case FIELD_TEXT:
		ret = read_name(value, pool, field->size - 1, &text);
		if (!ret)
			snprintf(at, field->size, "%s", text);
		return ret;
	case FIELD_NAME:
		return read_name(value, pool, NAME_LIMIT, at);
	case FIELD_ENUM:
		ret = name_index(field->names, field->size, json_string_value(value));
		*(int *)at = MAX(ret, 0);
		return ret < 0 ? -EBADMSG : 0;
	}
	return -EBADMSG;
}

/* `record` is zeroed. */
static int read_fields(const json_t *object, struct string_set *pool,
		       const struct metadata_field *fields, void *record)
{
	if (!json_is_object(object))
		return -EBADMSG;
	for (const struct metadata_field *field = fields; field->key; field++) {
		const json_t *value = json_object_get(object, field->key);
		void *at = (char *)record + field->offset;
		int ret = value ? read_field(value, pool, field, at) : 0;

		if (ret)
			return ret;
		if (!value && field->type == FIELD_INDEX)
			*(int *)at = -1;
	}
	return 0;
}

/* Fills `cells`, with zeroes past the end of the row. */
static int read_row(const json_t *row, uint64_t *cells, size_t nr_cells)
{
	if (!json_is_array(row) || json_array_size(row) > nr_cells)
		return -EBADMSG;
	memset(cells, 0, nr_cells * sizeof(*cells));
	for (size_t i = 0; i < json_array_size(row); i++) {
		if (read_number(json_array_get(row, i), INT64_MAX, &cells[i]))
			return -EBADMSG;
	}
	return 0;
}

static bool owner_at(const struct metadata_reader *reader, uint64_t place, struct owner *owner)
{
	if (place >= reader->owners.len)
		return false;
	*owner = reader->owners.at[place];
	return true;
}

static bool curve_key_at(const struct metadata_reader *reader, const uint64_t *cells,
			 struct curve_key *key)
{
	key->event = cells[1];
	key->wait_class = cells[2];
	return owner_at(reader, cells[0], &key->owner) && cells[1] < reader->snapshot->nr_events &&
	       cells[2] < WAIT_CLASSES;
}

static void add_to_curve(struct curve *curve, const uint64_t *cells)
{
	for (int age = 0; age < AGE_BUCKETS; age++) {
		curve->time_ns[age] += *cells++;
		curve->misses[age] += *cells++;
		curve->samples[age] += *cells++;
	}
}

static int read_warning(struct metadata_reader *reader, const json_t *object)
{
	struct warnings *warnings = &reader->snapshot->warnings;
	struct warning warning = {};
	int ret = read_fields(object, reader->pool, warning_fields, &warning);

	if (ret)
		return ret;
	if (warnings->list.len == WARNING_LIMIT)
		return -EBADMSG;
	return warnings_add(warnings, warning.code, "%s", warning.message);
}

static int read_owner(struct metadata_reader *reader, const json_t *object)
{
	struct owner *owner = array_push(&reader->owners);

	return owner ? read_fields(object, reader->pool, owner_fields, owner) : -ENOMEM;
}

static int read_cache(struct metadata_reader *reader, const json_t *name)
{
	const char **cache = array_push(&reader->caches);

	return cache ? read_name(name, reader->pool, NAME_LIMIT, cache) : -ENOMEM;
}

static int read_usage(struct metadata_reader *reader, const json_t *row,
		      struct usage *(*get)(struct snapshot *, struct owner))
{
	size_t nr_events = reader->snapshot->nr_events;
	uint64_t cells[ROW_LIMIT], *cell = cells;
	struct usage *usage;
	struct owner owner;

	if (read_row(row, cells, 1 + FIXED_QUANTITIES + 3 * nr_events) ||
	    !owner_at(reader, *cell++, &owner))
		return -EBADMSG;
	usage = get(reader->snapshot, owner);
	if (!usage || array_append(&reader->usages, usage))
		return -ENOMEM;
	for (int i = 0; i < FIXED_QUANTITIES; i++)
		usage->quantities[i] += *cell++;
	for (size_t i = 0; i < nr_events; i++) {
		usage->counts[i].raw += *cell++;
		usage->counts[i].covered_ns += *cell++;
		usage->counts[i].uncovered_ns += *cell++;
	}
	return 0;
}

static int read_task(struct metadata_reader *reader, const json_t *row)
{
	return read_usage(reader, row, snapshot_task);
}

static int read_cpu(struct metadata_reader *reader, const json_t *row)
{
	return read_usage(reader, row, snapshot_cpu);
}

static int read_later_quantities(struct metadata_reader *reader, const json_t *lists)
{
	for (int i = FIXED_QUANTITIES; i < NR_QUANTITIES; i++) {
		const json_t *list = json_object_get(lists, quantity_specs[i].name);
		uint64_t value;

		reader->snapshot->unrecorded |= (uint32_t)!list << i;
		for (size_t row = 0; list && row < reader->usages.len; row++) {
			if (read_number(json_array_get(list, row), INT64_MAX, &value))
				return -EBADMSG;
			reader->usages.at[row]->quantities[i] += value;
		}
	}
	return 0;
}

static int read_aliases(struct metadata_reader *reader, json_t *object)
{
	const char *id, *name;
	const json_t *value;

	if (object && !json_is_object(object))
		return -EBADMSG;
	json_object_foreach(object, id, value) {
		int ret = read_name(value, reader->pool, ALIAS_LIMIT, &name)
				  ?: MIN(aliases_set(&reader->snapshot->aliases, id, name), 0);

		if (ret)
			return ret;
	}
	return 0;
}

static int read_curve(struct metadata_reader *reader, const json_t *row)
{
	uint64_t cells[3 + CURVE_CELLS];
	struct curve_key key;
	struct curve *curve;

	if (read_row(row, cells, ARRAY_SIZE(cells)) || !curve_key_at(reader, cells, &key))
		return -EBADMSG;
	curve = snapshot_curve(reader->snapshot, key);
	if (!curve)
		return -ENOMEM;
	add_to_curve(curve, &cells[3]);
	return 0;
}

static int read_votes(struct metadata_reader *reader, const json_t *row)
{
	uint64_t cells[4 + AGE_BUCKETS];
	struct votes_key key;
	struct votes *votes;

	if (read_row(row, cells, ARRAY_SIZE(cells)) || !curve_key_at(reader, cells, &key.victim) ||
	    !owner_at(reader, cells[3], &key.evictor))
		return -EBADMSG;
	votes = snapshot_votes(reader->snapshot, key);
	if (!votes)
		return -ENOMEM;
	for (int age = 0; age < AGE_BUCKETS; age++)
		votes->misses[age] += cells[4 + age];
	return 0;
}

static int read_pressure(struct metadata_reader *reader, const json_t *row)
{
	struct pressure *pressure;
	struct pressure_key key;
	uint64_t cells[7];

	if (read_row(row, cells, ARRAY_SIZE(cells)) || !owner_at(reader, cells[0], &key.owner) ||
	    cells[1] >= reader->snapshot->nr_events || cells[2] >= reader->caches.len)
		return -EBADMSG;
	key.event = cells[1];
	key.cache = reader->caches.at[cells[2]];
	key.at_ns = cells[3];
	key.in_target = cells[4] != 0;
	pressure = snapshot_pressure(reader->snapshot, key);
	if (!pressure)
		return -ENOMEM;
	pressure->misses += cells[5];
	pressure->samples += cells[6];
	return 0;
}

static int read_contrast(struct metadata_reader *reader, const json_t *row)
{
	uint64_t cells[CONTRAST_KEY_CELLS];
	struct contrast sums, *contrast;
	struct contrast_key key;

	if (json_array_size(row) != CONTRAST_KEY_CELLS + CONTRAST_SUMS)
		return -EBADMSG;
	for (size_t i = 0; i < CONTRAST_KEY_CELLS; i++) {
		if (read_number(json_array_get(row, i), INT_MAX, &cells[i]))
			return -EBADMSG;
	}
	for (size_t i = 0; i < CONTRAST_SUMS; i++) {
		const json_t *sum = json_array_get(row, CONTRAST_KEY_CELLS + i);

		sums.sums[i] = json_number_value(sum);
		if (!json_is_number(sum) || fabs(sums.sums[i]) > LARGEST_SUM)
			return -EBADMSG;
	}
	key = (struct contrast_key){ .event = cells[2], .by = cells[3], .unit = cells[4] };
	if (!owner_at(reader, cells[0], &key.victim) ||
	    !owner_at(reader, cells[1], &key.neighbour) ||
	    cells[2] >= reader->snapshot->nr_events || cells[3] > CACHEBLAME_BY_CPU ||
	    cells[4] >= WORK_UNITS || !contrast_is_sound(&sums))
		return -EBADMSG;
	contrast = snapshot_contrast(reader->snapshot, key);
	if (!contrast)
		return -ENOMEM;
	contrast_add(contrast, &sums);
	return 0;
}

static int read_delay(struct metadata_reader *reader, const json_t *row)
{
	struct delay_key key;
	struct delay *delay;
	uint64_t cells[4];

	if (read_row(row, cells, ARRAY_SIZE(cells)) || !owner_at(reader, cells[0], &key.victim) ||
	    !owner_at(reader, cells[1], &key.holder) ||
	    __builtin_add_overflow(reader->delays_ns, (int64_t)cells[2], &reader->delays_ns))
		return -EBADMSG;
	delay = snapshot_delay(reader->snapshot, key);
	if (!delay)
		return -ENOMEM;
	delay_add(delay, (struct delay){ cells[2], cells[3] });
	return 0;
}

/* In the order in which they refer to each other. */
static const struct metadata_list {
	const char *key;
	int (*read_item)(struct metadata_reader *reader, const json_t *item);
	int since; /* the format version */
} lists[] = {
	{ "warnings", read_warning, 1 },   { "owners", read_owner, 1 },
	{ "caches", read_cache, 1 },	   { "tasks", read_task, 1 },
	{ "cpus", read_cpu, 1 },	   { "curves", read_curve, 1 },
	{ "votes", read_votes, 1 },	   { "pressure", read_pressure, 1 },
	{ "contrasts", read_contrast, 2 }, { "delays", read_delay, 2 },
};

static int fail_part(struct cacheblame_error *err, int ret, const char *part)
{
	if (ret == -ENOMEM)
		return fail_no_memory(err);
	return fail_damaged(err, "the %s in its comment cannot be read", part);
}

static int read_lists(const json_t *document, struct snapshot *snapshot,
		      struct cacheblame_error *err)
{
	struct metadata_reader reader = { .snapshot = snapshot, .pool = &snapshot->strings };
	json_int_t version = json_integer_value(json_object_get(document, "cacheblame"));
	int ret = 0;

	for (const struct metadata_list *list = lists; !ret && list < lists + ARRAY_SIZE(lists);
	     list++) {
		const json_t *items = json_object_get(document, list->key);

		ret = json_is_array(items) || version < list->since ? 0 : -EBADMSG;
		for (size_t i = 0; !ret && i < json_array_size(items); i++)
			ret = list->read_item(&reader, json_array_get(items, i));
		if (ret)
			ret = fail_part(err, ret, list->key);
	}
	if (!ret && read_later_quantities(&reader, json_object_get(document, "quantities")))
		ret = fail_part(err, -EBADMSG, "quantities");
	if (!ret) {
		ret = read_aliases(&reader, json_object_get(document, "aliases"));
		ret = ret ? fail_part(err, ret, "aliases") : 0;
	}
	array_free(&reader.usages);
	array_free(&reader.owners);
	array_free(&reader.caches);
	return ret;
}

static bool event_is_sound(const struct event_info *events, size_t nr_events, size_t index)
{
	const struct event_info *event = &events[index];

	for (size_t i = 0; i < index; i++) {
		if (streq(events[i].name, event->name))
			return false;
	}
	return *event->name && event->subset_of < (int)nr_events && event->subset_of != (int)index;
}

static int read_events(const json_t *list, struct snapshot **result)
{
	static const struct event_info blank[EVENT_LIMIT];
	CLEANUP(snapshot_freep) struct snapshot *snapshot = NULL;
	size_t nr_events = json_array_size(list);

	if (nr_events == 0 || nr_events > EVENT_LIMIT)
		return -EBADMSG;
	snapshot = snapshot_new(blank, nr_events);
	if (!snapshot)
		return -ENOMEM;
	for (size_t i = 0; i < nr_events; i++) {
		const json_t *object = json_array_get(list, i);
		struct string_set *pool = &snapshot->strings;
		int ret = read_fields(object, pool, event_fields, &snapshot->events[i])
				  ?: read_fields(object, pool, sampling_fields,
						 &snapshot->sampling[i]);

		if (ret)
			return ret;
		if (!event_is_sound(snapshot->events, nr_events, i))
			return -EBADMSG;
	}
	*result = take(snapshot);
	return 0;
}

static int read_header(const json_t *document, struct profile *profile, struct metadata *metadata)
{
	const json_t *lost = json_object_get(document, "lost");
	const json_t *curves = json_object_get(document, "wait_curves");
	struct snapshot *snapshot = profile->snapshot;
	uint64_t checksum;

	for (int loss = 0; loss < LOSS_KINDS; loss++) {
		const json_t *count = json_object_get(lost, loss_names[loss]);

		if (count && read_number(count, INT64_MAX, &snapshot->lost[loss]))
			return -EBADMSG;
	}
	if (read_number(json_object_get(document, "checksum"), UINT32_MAX, &checksum))
		return -EBADMSG;
	metadata->checksum = checksum;
	metadata->nr_wait_curves = json_array_size(curves);
	return read_fields(document, &snapshot->strings, recording_fields, &profile->recording)
		       ?: read_fields(document, &snapshot->strings, snapshot_fields, snapshot) ?: read_fields(document, &snapshot->strings, topology_fields, &snapshot->topology);
}

/* The version stands first, so that it is found whatever a later one puts after it. */
static int check_version(const char *text, size_t length, struct cacheblame_error *err)
{
	size_t at = strlen(METADATA_OPENING);
	unsigned long version;
	char digits[10] = "";

	memcpy(digits, text + at, MIN(length - at, sizeof(digits) - 1));
	version = strtoul(digits, NULL, 10);
	if (version == 0 || *digits == '-')
		return fail_damaged(err, "its comment has no format version");
	if (version > FORMAT_VERSION)
		return with_remedy(
			err,
			fail(err, -EPROTONOSUPPORT,
			     "it has format version %lu, and cacheblame %s reads up to %d", version,
			     CACHEBLAME_VERSION, FORMAT_VERSION),
			"try: a newer cacheblame");
	return 0;
}

uint64_t metadata_parse_bytes(const char *text, size_t length)
{
	uint64_t bytes = length;

	for (size_t i = 0; i < length; i++) {
		if (text[i] == ',' || text[i] == ':')
			bytes += BYTES_PER_VALUE;
		else if (text[i] == '[' || text[i] == '{')
			bytes += BYTES_PER_CONTAINER;
	}
	return bytes;
}

int metadata_read(const char *text, size_t length, struct profile **result,
		  struct metadata *metadata, struct cacheblame_error *err)
{
	CLEANUP(profile_freep) struct profile *profile = NULL;
	struct snapshot *snapshot = NULL;
	int ret = check_version(text, length, err);

	if (ret)
		return ret;
	if (metadata_parse_bytes(text, length) > PARSE_LIMIT)
		return fail(err, -EFBIG,
			    "its comment needs more than the limit of %d MiB of memory",
			    (int)(PARSE_LIMIT / MIB));
	metadata->document = json_loadb(text + 1, length - 1, 0, NULL);
	if (!metadata->document)
		return fail_damaged(err, "its comment is not valid JSON");

	ret = read_events(json_object_get(metadata->document, "events"), &snapshot);
	if (ret)
		return fail_part(err, ret, "events");
	profile = profile_new(snapshot);
	ret = profile ? read_header(metadata->document, profile, metadata) : -ENOMEM;
	if (ret)
		return fail_part(err, ret, "settings");
	ret = read_lists(metadata->document, snapshot, err);
	if (ret)
		return ret;
	*result = take(profile);
	return 0;
}

int metadata_wait_curve(const struct metadata *metadata, size_t index, struct curve *curve)
{
	const json_t *row =
		json_array_get(json_object_get(metadata->document, "wait_curves"), index);
	uint64_t cells[CURVE_CELLS];

	if (read_row(row, cells, ARRAY_SIZE(cells)))
		return -EBADMSG;
	add_to_curve(curve, cells);
	return 0;
}

void metadata_free(struct metadata *metadata)
{
	json_decref(take(metadata->document));
}
