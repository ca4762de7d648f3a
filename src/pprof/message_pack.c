// SPDX-License-Identifier: BSD-2-Clause
/* A profile as a pprof message. */
#include <ctype.h>

#include "analysis/site_reload.h"
#include "base/text.h"
#include "collect/cgroup/labels.h"
#include "pprof/format.h"
#include "pprof/message_tables.h"

#define LABEL_LIMIT (SAMPLE_LABELS + CGROUP_LABELS)
/* Pyroscope refuses a whole file for one longer value, and any job can make a cgroup that deep. */
#define LONGEST_PORTABLE_LABEL 2048
/* A byte that is escaped takes four. */
#define SHORTENED_LABEL (LONGEST_PORTABLE_LABEL / 4 - 8)

/* Those of the last sample, which the next one often shares in part. */
struct label_list {
	Pprof__Label at[LABEL_LIMIT];
	Pprof__Label *pointers[LABEL_LIMIT];
	size_t len;
	const struct sample_key *key;
	size_t nr_of_key; /* the first so many follow from that alone */
};

/* A value of the profile's `samples` or `waits`. */
struct listed_site {
	const struct kept_site *key;
	const struct sample_sum *sums;
	const struct wait_sum *wait;
};

/* Messages that follow each other are read as one, so each sample is packed by itself. */
struct packer {
	const struct profile *profile;
	enum type_names names;
	struct gzip_writer *into;
	struct sample_types columns;
	struct site_reloads reloads[EVENT_LIMIT];
	struct message_tables tables;
	DICT(size_t, Pprof__ValueType) types; /* by column */
	ARRAY(const struct wait_sum *) waits; /* in the order of their samples */
	uint32_t checksum;

	struct label_list labels;
	ARRAY(uint64_t) location_ids;
	uint8_t *packed;
	size_t packed_room;
};

static bool is_too_long(const struct packer *packer, const char *text)
{
	char escaped[LONGEST_PORTABLE_LABEL + 16];

	return packer->names == NAMES_PORTABLE && text && strlen(text) > SHORTENED_LABEL &&
	       strlen(text_escape_to(escaped, sizeof(escaped), text, SPELL_NAME)) >
		       LONGEST_PORTABLE_LABEL;
}

/* With `text`, or else a time. A text that is shortened goes whole into the unit, which has no
 * other use then. */
static void add_named_label(struct packer *packer, const char *name, const char *text,
			    uint64_t time_ns)
{
	const char *unit = text ? NULL : "nanoseconds";
	char shortened[SHORTENED_LABEL + sizeof("...")];
	struct label_list *labels = &packer->labels;
	Pprof__Label *label = labels->pointers[labels->len] = &labels->at[labels->len];

	if (is_too_long(packer, text)) {
		snprintf(shortened, sizeof(shortened), "%.*s...", SHORTENED_LABEL, text);
		unit = text;
		text = shortened;
	}
	pprof__label__init(label);
	label->key = tables_string(&packer->tables, name);
	label->str = tables_string(&packer->tables, text);
	label->num = format_integer(time_ns);
	label->num_unit = tables_string(&packer->tables, unit);
	labels->len++;
}

static void add_label(struct packer *packer, enum sample_label label, const char *text,
		      uint64_t time_ns)
{
	add_named_label(packer, sample_label_names[label], text, time_ns);
}

static void add_cgroup_labels(struct packer *packer, const char *cgroup)
{
	struct cgroup_labels labels;

	add_label(packer, LABEL_CGROUP, cgroup, 0);
	if (!cgroup_labels_parse(cgroup, &packer->profile->snapshot->aliases, &labels))
		return;
	for (int i = 0; i < CGROUP_LABELS; i++) {
		if (*labels.at[i])
			add_named_label(packer, cgroup_label_names[i], labels.at[i], 0);
	}
}

static void add_owner_labels(struct packer *packer, const struct sample_key *key)
{
	const struct owner *owner = &key->owner;
	char pid[16], tid[16];

	snprintf(pid, sizeof(pid), "%d", owner->pid);
	snprintf(tid, sizeof(tid), "%d", (int)key->thread.tid);
	if (owner->kind != CACHEBLAME_KIND_TASK)
		add_label(packer, LABEL_KIND, owner_kind_names[owner->kind], 0);
	if (owner->pid != NO_ID)
		add_label(packer, LABEL_PID, pid, 0);
	if (owner->start_ns)
		add_label(packer, LABEL_START, NULL, owner->start_ns);
	if (owner->comm)
		add_label(packer, LABEL_COMM, owner->comm, 0);
	if (key->thread.tid)
		add_label(packer, LABEL_TID, tid, 0);
	if (key->thread.comm)
		add_label(packer, LABEL_THREAD, key->thread.comm, 0);
	if (owner->host)
		add_label(packer, LABEL_HOST, owner->host, 0);
	if (owner->cgroup)
		add_cgroup_labels(packer, owner->cgroup);
}

static void set_labels(struct packer *packer, const struct listed_site *site)
{
	const struct sample_key *key = site->key->sample;
	const struct data_access *access = site->key->access;
	enum stack_end end = site->key->stack->end;
	struct label_list *labels = &packer->labels;

	if (labels->key != key) {
		labels->len = 0;
		add_owner_labels(packer, key);
		labels->key = key;
		labels->nr_of_key = labels->len;
	}
	labels->len = labels->nr_of_key;
	if (end != STACK_COMPLETE)
		add_label(packer, LABEL_END,
			  stack_endings[end == STACK_SHED ? SHED_STORED_AS : end].name, 0);
	if (end == STACK_SHED)
		add_label(packer, LABEL_SHED, "yes", 0);
	if (access)
		add_label(packer, LABEL_OBJECT, access->object->name, 0);
	if (access && access->source.level)
		add_label(packer, LABEL_LEVEL, memory_level_names[access->source.level], 0);
	if (!site->wait)
		return;
	add_label(packer, LABEL_CAUSE, wait_cause_names[key->preempted], 0);
	add_label(packer, LABEL_MIGRATED, key->migrated ? "yes" : "no", 0);
}

static int set_location_ids(struct packer *packer, const struct stack *stack)
{
	const char *marker = stack_endings[stack->end].marker;

	packer->location_ids.len = 0;
	for (size_t i = 0; i < stack_depth(stack); i++) {
		if (array_append(&packer->location_ids, tables_frame(&packer->tables, stack, i)))
			return -ENOMEM;
	}
	return marker ? array_append(&packer->location_ids, tables_marker(&packer->tables, marker))
		      : 0;
}

static uint64_t value_of(const struct packer *packer, const struct listed_site *site,
			 struct sample_type type)
{
	if (!site->wait)
		return sample_type_of_sums(type, site->sums).weight;
	if (type.kind != SAMPLE_TYPE_RELOAD)
		return sample_type_of_wait(type, site->wait).weight;
	return site_reload_of(&packer->reloads[type.event], &site->key->sample->owner, site->wait)
		.value;
}

static int write_part(struct packer *packer, const Pprof__Profile *part)
{
	size_t size = pprof__profile__get_packed_size(part);

	if (packer->tables.failed)
		return -ENOMEM;
	if (packer->tables.nr_frames > FRAME_LIMIT)
		return -EFBIG;
	if (size >= packer->packed_room) {
		free(packer->packed);
		packer->packed_room = size + 1;
		packer->packed = malloc(packer->packed_room);
	}
	if (!packer->packed)
		return -ENOMEM;
	return gzip_write(packer->into, packer->packed, pprof__profile__pack(part, packer->packed));
}

static int write_sample(struct packer *packer, const struct listed_site *site)
{
	Pprof__Sample sample = PPROF__SAMPLE__INIT, *only = &sample;
	Pprof__Profile part = PPROF__PROFILE__INIT;
	int64_t values[SAMPLE_TYPE_LIMIT];
	Pprof__Data data;

	if (set_location_ids(packer, site->key->stack) ||
	    (site->wait && array_append(&packer->waits, site->wait)))
		return -ENOMEM;
	set_labels(packer, site);
	for (size_t i = 0; i < packer->columns.len; i++)
		values[i] = format_integer(value_of(packer, site, packer->columns.at[i]));
	packer->checksum = format_checksum(packer->checksum, values, packer->columns.len);
	if (site->key->access) {
		tables_data(&packer->tables, site->key->access, &data);
		sample.data = &data;
	}
	sample.n_location_id = packer->location_ids.len;
	sample.location_id = packer->location_ids.at;
	sample.n_value = packer->columns.len;
	sample.value = values;
	sample.n_label = packer->labels.len;
	sample.label = packer->labels.pointers;
	part.n_sample = 1;
	part.sample = &only;
	return write_part(packer, &part);
}

static bool is_type(const struct packer *packer, int64_t name)
{
	dict_for_each(type, &packer->types) {
		if (type->type == name)
			return true;
	}
	return false;
}

/* Events that differ only in their punctuation are numbered from the second on. */
static int64_t portable_name(struct packer *packer, const char *name)
{
	char plain[SAMPLE_TYPE_NAME_SIZE + 16];
	size_t length = 0;
	int64_t index;

	for (; *name; name++)
		plain[length++] = isascii(*name) && isalnum((unsigned char)*name) ? *name : '_';
	plain[length] = '\0';
	index = tables_string(&packer->tables, plain);
	for (int number = 2; index && is_type(packer, index); number++) {
		snprintf(plain + length, sizeof(plain) - length, "_%d", number);
		index = tables_string(&packer->tables, plain);
	}
	return index;
}

static void add_type(struct packer *packer, size_t column)
{
	const struct snapshot *snapshot = packer->profile->snapshot;
	struct sample_type sample_type = packer->columns.at[column];
	Pprof__ValueType *type = tables_check(&packer->tables, dict_get(&packer->types, &column));
	char name[SAMPLE_TYPE_NAME_SIZE];

	if (!type)
		return;
	pprof__value_type__init(type);
	sample_type_name(snapshot, sample_type, name);
	type->type = packer->names == NAMES_PORTABLE ? portable_name(packer, name)
						     : tables_string(&packer->tables, name);
	type->unit =
		tables_string(&packer->tables,
			      sample_type_is_time(snapshot, sample_type) ? "nanoseconds" : "count");
	if (sample_type.kind == SAMPLE_TYPE_RELOAD &&
	    site_reloads_estimate(&packer->reloads[sample_type.event], packer->profile,
				  sample_type.event))
		packer->tables.failed = true;
}

/* Root first, so that stacks which share their callers lie side by side and compress well. */
static int compare_sites(const void *first, const void *second)
{
	const struct stack *a = ((const struct listed_site *)first)->key->stack;
	const struct stack *b = ((const struct listed_site *)second)->key->stack;
	size_t in_a = stack_depth(a), in_b = stack_depth(b);

	if (a->end != b->end)
		return COMPARE(a->end, b->end);
	for (; in_a && in_b; in_a--, in_b--) {
		if (a->numbers[in_a - 1] != b->numbers[in_b - 1])
			return COMPARE(a->numbers[in_a - 1], b->numbers[in_b - 1]);
	}
	return COMPARE(in_a, in_b);
}

static int write_samples(struct packer *packer)
{
	const struct profile *profile = packer->profile;
	CLEANUP(array_free) ARRAY(struct listed_site) sites = {};
	int ret = 0;

	dict_for_each_entry(key, sums, &profile->samples)
		ret = ret ?: array_append(&sites, { key, .sums = sums });
	dict_for_each_entry(key, wait, &profile->waits)
		ret = ret ?: array_append(&sites, { key, .wait = wait });
	array_sort(&sites, compare_sites);
	array_for_each(site, &sites)
		ret = ret ?: write_sample(packer, site);
	return ret;
}

static int write_types(struct packer *packer)
{
	Pprof__Profile part = PPROF__PROFILE__INIT;
	CLEANUP(freep) Pprof__ValueType **types = NULL;

	sample_types_of(packer->profile->snapshot, &packer->columns);
	for (size_t i = 0; i < packer->columns.len; i++)
		add_type(packer, i);
	types = tables_list(&packer->tables, &packer->types, &part.n_sample_type);
	part.sample_type = types;
	return write_part(packer, &part);
}

static void describe(const struct packer *packer, Pprof__Profile *message)
{
	const struct snapshot *snapshot = packer->profile->snapshot;
	const struct sample_type *first = &packer->columns.at[0];

	message->time_nanos = format_integer(snapshot->wall_ns);
	message->duration_nanos = format_integer(snapshot->duration_ns);
	message->period_type = dict_first(&packer->types);
	if (!message->period_type)
		return;
	message->default_sample_type = message->period_type->type;
	if (first->kind == SAMPLE_TYPE_EVENT)
		message->period = format_integer(snapshot->sampling[first->event].period);
	for (size_t i = 0; i < packer->columns.len; i++) {
		if (packer->columns.at[i].kind == SAMPLE_TYPE_OFF_CPU &&
		    !(packer->profile->recording.mode & CACHEBLAME_MODE_ON_CPU))
			message->default_sample_type = dict_find(&packer->types, &i)->type;
	}
}

static int write_tables(struct packer *packer)
{
	/* Pyroscope cuts a long string at any byte, and then refuses a file that is not UTF-8. */
	CLEANUP(freep)
	char *metadata = metadata_write(packer->profile, packer->waits.at, packer->waits.len,
					packer->checksum, packer->names == NAMES_PORTABLE);
	Pprof__Profile part = PPROF__PROFILE__INIT;
	int64_t comments[3] = { METADATA_STRING };
	int data_event = profile_data_event(packer->profile), ret;

	if (!metadata)
		return -ENOMEM;
	if (metadata_parse_bytes(metadata, strlen(metadata)) > PARSE_LIMIT)
		return -EFBIG;
	part.n_comment = 1;
	part.comment = comments;
	/* pprof shows this one above every report. */
	if (snapshot_is_simulated(packer->profile->snapshot))
		comments[part.n_comment++] =
			tables_string(&packer->tables, "These counts are simulated, not measured.");
	if (data_event >= 0 && event_gives_shares(&packer->profile->snapshot->events[data_event]))
		comments[part.n_comment++] =
			tables_string(&packer->tables,
				      LOADS_EVENT " and " STORES_EVENT " give shares, not counts.");
	describe(packer, &part);
	ret = tables_lend(&packer->tables, metadata, &part) ? write_part(packer, &part) : -ENOMEM;
	free(part.mapping);
	free(part.location);
	free(part.function);
	free(part.layout);
	free(part.object);
	free(part.string_table);
	return ret;
}

static void packer_free(struct packer *packer)
{
	tables_free(&packer->tables);
	dict_free(&packer->types);
	array_free(&packer->waits);
	array_free(&packer->location_ids);
	free(packer->packed);
}

int message_pack(const struct profile *profile, enum type_names names, struct gzip_writer *into)
{
	CLEANUP(packer_free)
	struct packer packer = { .profile = profile, .names = names, .into = into };
	int ret;

	tables_start(&packer.tables, profile);
	ret = write_types(&packer) ?: write_samples(&packer);
	/* The comment can be large, and needs none of this. */
	for (size_t i = 0; i < ARRAY_SIZE(packer.reloads); i++)
		site_reloads_free(&packer.reloads[i]);
	return ret ?: write_tables(&packer);
}
