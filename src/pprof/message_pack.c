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

struct sample_entry {
	Pprof__Sample message;
	Pprof__Label *labels[LABEL_LIMIT];
	const struct wait_sum *wait;
	int64_t values[]; /* then the location ids */
};

struct packer {
	const struct profile *profile;
	enum type_names names;
	struct sample_types columns;
	struct site_reloads reloads[EVENT_LIMIT];
	struct message_tables tables;
	DICT(size_t, Pprof__ValueType) types;  /* by column */
	DICT(int64_t[4], Pprof__Label) labels; /* by its four fields */
	ARRAY(struct sample_entry *) samples;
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
static void add_named_label(struct packer *packer, Pprof__Sample *sample, const char *name,
			    const char *text, uint64_t time_ns)
{
	const char *unit = text ? NULL : "nanoseconds";
	char shortened[SHORTENED_LABEL + sizeof("...")];
	Pprof__Label *label;
	int64_t key[4];

	if (is_too_long(packer, text)) {
		snprintf(shortened, sizeof(shortened), "%.*s...", SHORTENED_LABEL, text);
		unit = text;
		text = shortened;
	}
	key[0] = tables_string(&packer->tables, name);
	key[1] = tables_string(&packer->tables, text);
	key[2] = format_integer(time_ns);
	key[3] = tables_string(&packer->tables, unit);
	label = tables_check(&packer->tables, dict_get(&packer->labels, &key));
	if (!label || sample->n_label == LABEL_LIMIT) {
		packer->tables.failed = true;
		return;
	}
	pprof__label__init(label);
	label->key = key[0];
	label->str = key[1];
	label->num = key[2];
	label->num_unit = key[3];
	sample->label[sample->n_label++] = label;
}

static void add_label(struct packer *packer, Pprof__Sample *sample, enum sample_label label,
		      const char *text, uint64_t time_ns)
{
	add_named_label(packer, sample, sample_label_names[label], text, time_ns);
}

static void add_cgroup_labels(struct packer *packer, Pprof__Sample *sample, const char *cgroup)
{
	struct cgroup_labels labels;

	add_label(packer, sample, LABEL_CGROUP, cgroup, 0);
	if (!cgroup_labels_parse(cgroup, &packer->profile->snapshot->aliases, &labels))
		return;
	for (int i = 0; i < CGROUP_LABELS; i++) {
		if (*labels.at[i])
			add_named_label(packer, sample, cgroup_label_names[i], labels.at[i], 0);
	}
}

static void add_site_labels(struct packer *packer, Pprof__Sample *sample,
			    const struct site_key *site)
{
	const struct owner *owner = &site->owner;
	char pid[16], tid[16];

	snprintf(pid, sizeof(pid), "%d", owner->pid);
	snprintf(tid, sizeof(tid), "%d", (int)site->thread.tid);
	if (owner->kind != CACHEBLAME_KIND_TASK)
		add_label(packer, sample, LABEL_KIND, owner_kind_names[owner->kind], 0);
	if (owner->pid != NO_ID)
		add_label(packer, sample, LABEL_PID, pid, 0);
	if (owner->start_ns)
		add_label(packer, sample, LABEL_START, NULL, owner->start_ns);
	if (owner->comm)
		add_label(packer, sample, LABEL_COMM, owner->comm, 0);
	if (site->thread.tid)
		add_label(packer, sample, LABEL_TID, tid, 0);
	if (site->thread.comm)
		add_label(packer, sample, LABEL_THREAD, site->thread.comm, 0);
	if (owner->host)
		add_label(packer, sample, LABEL_HOST, owner->host, 0);
	if (owner->cgroup)
		add_cgroup_labels(packer, sample, owner->cgroup);
	if (site->stack->end != STACK_COMPLETE)
		add_label(packer, sample, LABEL_END, stack_endings[site->stack->end].name, 0);
}

static void add_data(struct packer *packer, Pprof__Sample *sample, const struct data_access *access)
{
	sample->data = tables_data(&packer->tables, access);
	add_label(packer, sample, LABEL_OBJECT, access->object->name, 0);
	if (access->source.level)
		add_label(packer, sample, LABEL_LEVEL, memory_level_names[access->source.level], 0);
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
		packer->tables.failed = true;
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
			tables_location(&packer->tables, site->stack->frames[i]);
	if (marker)
		sample->location_id[sample->n_location_id++] =
			tables_marker(&packer->tables, marker);
	add_site_labels(packer, sample, site);
	if (site->access)
		add_data(packer, sample, site->access);
	return *slot;
}

static void add_on_cpu(struct packer *packer, const struct site_key *key,
		       const struct sample_sum *sums)
{
	struct sample_entry *sample = add_sample(packer, key);

	for (size_t i = 0; sample && i < packer->columns.len; i++)
		sample->values[i] =
			format_integer(sample_type_of_sums(packer->columns.at[i], sums).weight);
}

static void add_off_cpu(struct packer *packer, const struct site_key *key,
			const struct wait_sum *wait)
{
	struct sample_entry *sample = add_sample(packer, key);

	if (!sample)
		return;
	sample->wait = wait;
	add_label(packer, &sample->message, LABEL_CAUSE, wait_cause_names[key->preempted], 0);
	add_label(packer, &sample->message, LABEL_MIGRATED, key->migrated ? "yes" : "no", 0);
	for (size_t i = 0; i < packer->columns.len; i++) {
		struct sample_type type = packer->columns.at[i];

		sample->values[i] = format_integer(
			type.kind == SAMPLE_TYPE_RELOAD
				? site_reload_of(&packer->reloads[type.event], &key->owner, wait)
					  .value
				: sample_type_of_wait(type, wait).weight);
	}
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

static char *write_metadata(const struct packer *packer)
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
	/* Pyroscope cuts a long string at any byte, and then refuses the file if it is not UTF-8.
	 */
	return metadata_write(packer->profile, waits, nr_waits, checksum,
			      packer->names == NAMES_PORTABLE);
}

static void describe(const struct packer *packer, Pprof__Profile *message)
{
	const struct snapshot *snapshot = packer->profile->snapshot;
	const struct sample_type *first = &packer->columns.at[0];

	message->time_nanos = format_integer(snapshot->wall_ns);
	message->duration_nanos = format_integer(snapshot->duration_ns);
	if (!message->n_sample_type)
		return;
	message->default_sample_type = message->sample_type[0]->type;
	message->period_type = message->sample_type[0];
	if (first->kind == SAMPLE_TYPE_EVENT)
		message->period = format_integer(snapshot->sampling[first->event].period);
	for (size_t i = 0; i < packer->columns.len; i++) {
		if (packer->columns.at[i].kind == SAMPLE_TYPE_OFF_CPU &&
		    !(packer->profile->recording.mode & CACHEBLAME_MODE_ON_CPU))
			message->default_sample_type = message->sample_type[i]->type;
	}
}

static void *serialize(struct packer *packer, size_t *size)
{
	CLEANUP(freep) char *metadata = write_metadata(packer);
	Pprof__Profile message = PPROF__PROFILE__INIT;
	int64_t comments[3] = { METADATA_STRING };
	int data_event = profile_data_event(packer->profile);
	void *bytes = NULL;

	message.n_comment = 1;
	message.comment = comments;
	/* pprof shows this one above every report. */
	if (snapshot_is_simulated(packer->profile->snapshot))
		comments[message.n_comment++] =
			tables_string(&packer->tables, "These counts are simulated, not measured.");
	if (data_event >= 0 && event_gives_shares(&packer->profile->snapshot->events[data_event]))
		comments[message.n_comment++] =
			tables_string(&packer->tables,
				      LOADS_EVENT " and " STORES_EVENT " give shares, not counts.");
	message.n_sample = packer->samples.len;
	message.sample = (Pprof__Sample **)packer->samples.at;
	message.sample_type = tables_list(&packer->tables, &packer->types, &message.n_sample_type);
	if (metadata && tables_lend(&packer->tables, metadata, &message)) {
		describe(packer, &message);
		bytes = malloc(pprof__profile__get_packed_size(&message));
	}
	if (bytes)
		*size = pprof__profile__pack(&message, bytes);
	free(message.sample_type);
	free(message.mapping);
	free(message.location);
	free(message.function);
	free(message.layout);
	free(message.object);
	free(message.string_table);
	return bytes;
}

static void packer_free(struct packer *packer)
{
	for (size_t i = 0; i < ARRAY_SIZE(packer->reloads); i++)
		site_reloads_free(&packer->reloads[i]);
	array_for_each(sample, &packer->samples)
		free(*sample);
	array_free(&packer->samples);
	tables_free(&packer->tables);
	dict_free(&packer->types);
	dict_free(&packer->labels);
}

int message_pack(const struct profile *profile, enum type_names names, void **bytes, size_t *size)
{
	CLEANUP(packer_free) struct packer packer = { .profile = profile, .names = names };

	sample_types_of(profile->snapshot, &packer.columns);
	for (size_t i = 0; i < packer.columns.len; i++)
		add_type(&packer, i);
	tables_start(&packer.tables, profile);
	dict_for_each_entry(key, sums, &profile->samples)
		add_on_cpu(&packer, key, sums);
	dict_for_each_entry(key, wait, &profile->waits)
		add_off_cpu(&packer, key, wait);
	if (packer.tables.failed)
		return -ENOMEM;
	array_sort(&packer.samples, compare_samples);
	*bytes = serialize(&packer, size);
	return *bytes ? 0 : -ENOMEM;
}
