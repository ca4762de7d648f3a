// SPDX-License-Identifier: BSD-2-Clause
/* A profile from a pprof message, which is untrusted: every index and id in it is checked. */
#include <limits.h>

#include "base/append.h"
#include "pprof/message_split.h"
#include "pprof/unpacker.h"
#include "profile/fields.h"

/* What a sample's labels say. */
struct sample_labels {
	struct site_key key;
	enum stack_end end;
	bool is_wait;
	bool was_shed;
};

static int string_at(struct unpacker *unpacker, int64_t index, const char **text)
{
	const ProtobufCBinaryData *stored;
	int ret = 0;

	if ((uint64_t)index >= unpacker->message->n_string_table)
		return -EBADMSG;
	stored = &unpacker->message->string_table[index];
	if (!unpacker->strings[index])
		ret = format_unescape(stored->data, stored->len,
				      &unpacker->profile->snapshot->strings,
				      &unpacker->strings[index]);
	*text = unpacker->strings[index];
	return ret;
}

int unpack_name(struct unpacker *unpacker, int64_t index, const char **name)
{
	int ret = string_at(unpacker, index, name);

	if (ret)
		return ret;
	return strnlen(*name, NAME_LIMIT + 1) <= NAME_LIMIT ? 0 : -EBADMSG;
}

static int read_mapping(struct unpacker *unpacker, const Pprof__Mapping *message)
{
	struct mapping mapping = { .segment = { message->memory_start, message->memory_limit,
						message->file_offset } };
	struct mapping_entry *entry;
	int ret = unpack_name(unpacker, message->filename, &mapping.path)
			  ?: unpack_name(unpacker, message->build_id, &mapping.build_id);

	if (ret)
		return ret;
	entry = dict_get(&unpacker->mappings, &message->id);
	if (!entry)
		return -ENOMEM;
	entry->start = message->memory_start;
	entry->file_offset = message->file_offset;
	entry->mapping = profile_mapping(unpacker->profile, mapping);
	return entry->mapping
		       ? profile_set_built(unpacker->profile, entry->mapping, message->built_ns)
		       : -ENOMEM;
}

static int read_function(struct unpacker *unpacker, const Pprof__Function *message)
{
	struct function_entry *entry = dict_get(&unpacker->functions, &message->id);
	int ret;

	if (!entry)
		return -ENOMEM;
	ret = string_at(unpacker, message->name, &entry->line.function)
		      ?: string_at(unpacker, message->system_name, &entry->line.system_name)
		      ?: string_at(unpacker, message->filename, &entry->line.source)
		      ?: string_at(unpacker, message->start_line ? message->filename : message->home, &entry->line.home);
	if (ret)
		return ret;
	entry->line.home_line = message->start_line ?: message->home_line;
	entry->line.ordinal = message->ordinal;
	entry->named = *entry->line.system_name != '\0';
	return *entry->line.function ? 0 : -EBADMSG;
}

/* Its members are in order, and lie side by side within the type. */
static int read_layout(struct unpacker *unpacker, const Pprof__Layout *message)
{
	size_t count = message->n_members / MEMBER_CELLS;
	CLEANUP(freep) struct data_layout *layout = NULL;
	const struct data_layout **slot;
	uint64_t end = 0;
	int ret;

	if (count > MEMBER_LIMIT || !message->size || message->size > TYPE_SIZE_LIMIT)
		return -EBADMSG;
	layout = malloc(data_layout_bytes(count));
	slot = array_push(&unpacker->layouts);
	if (!layout || !slot)
		return -ENOMEM;
	*layout = (struct data_layout){ .size = message->size, .nr_members = count };
	ret = unpack_name(unpacker, message->name, &layout->name);
	for (size_t i = 0; !ret && i < count; i++) {
		const int64_t *cells = &message->members[MEMBER_CELLS * i];
		struct data_member *member = &layout->members[i];

		*member = (struct data_member){ .offset = cells[1], .size = cells[2] };
		if (member->offset < end || member->offset > layout->size ||
		    member->size > layout->size - member->offset)
			return -EBADMSG;
		end = member->offset + member->size;
		ret = unpack_name(unpacker, cells[0], &member->name);
	}
	if (ret)
		return ret;
	*slot = profile_layout(unpacker->profile, layout);
	return *slot ? 0 : -ENOMEM;
}

/* A later release may have more uses, and more reasons for a gap. */
static int read_access(struct unpacker *unpacker, const Pprof__Access *message,
		       const struct location *location)
{
	struct data_field field = { .gap = message->gap, .callers_use = message->callers_use };
	int ret;

	if (message->use >= FIELD_USES || message->callers_use >= FIELD_USES ||
	    message->gap >= FIELD_GAPS)
		return 0;
	if (field.gap)
		return profile_set_field(unpacker->profile, location, message->use, field);
	if (!message->layout || message->layout > unpacker->layouts.len)
		return -EBADMSG;
	field = (struct data_field){ unpacker->layouts.at[message->layout - 1],
				     .member = message->member };
	if (field.member && field.member < PAYLOAD && !data_field_member(&field))
		return -EBADMSG;
	ret = message->via ? unpack_name(unpacker, message->via, &field.via) : 0;
	return ret ?: profile_set_field(unpacker->profile, location, message->use, field);
}

/* A location without a mapping is a marker, and is never a frame. */
static int read_location(struct unpacker *unpacker, const Pprof__Location *message)
{
	const struct mapping_entry *mapping = dict_find(&unpacker->mappings, &message->mapping_id);
	struct source_line lines[INLINE_DEPTH_LIMIT];
	struct location head = {};
	int ret;

	if (!message->mapping_id)
		return 0;
	if (message->id > unpacker->message->n_location || !mapping || !message->n_line ||
	    message->n_line > INLINE_DEPTH_LIMIT)
		return -EBADMSG;
	for (size_t i = 0; i < message->n_line; i++) {
		const Pprof__Line *line = message->line[i];
		const struct function_entry *function =
			dict_find(&unpacker->functions, &line->function_id);

		if (!function || (uint64_t)line->line > UINT32_MAX)
			return -EBADMSG;
		lines[i] = function->line;
		lines[i].line = line->line;
		lines[i].column = line->column;
		head.named |= function->named;
	}
	head.mapping = mapping->mapping;
	head.offset = message->address - mapping->start + mapping->file_offset;
	head.kernel = mapping->start == KERNEL_START;
	head.nr_lines = message->n_line;

	unpacker->locations[message->id] = profile_add_location(unpacker->profile, &head, lines);
	ret = unpacker->locations[message->id] ? 0 : -ENOMEM;
	for (size_t i = 0; !ret && i < message->n_access; i++)
		ret = read_access(unpacker, message->access[i], unpacker->locations[message->id]);
	return ret;
}

static int parse_pid(const char *text)
{
	char *end;
	long pid = strtol(text, &end, 10);

	return *text && !*end && pid >= 0 && pid <= INT_MAX ? (int)pid : -1;
}

static int parse_end(const char *text)
{
	for (int end = 0; end < STACK_ENDS; end++) {
		if (streq(stack_endings[end].name, text))
			return end;
	}
	return -1;
}

/* Returns false if the value is not one that the label can have. */
static bool apply_label(struct sample_labels *labels, const char *name, const char *text,
			int64_t number)
{
	struct owner *owner = &labels->key.owner;
	int label = name_index(sample_label_names, SAMPLE_LABELS, name), value = 0;

	if (label == LABEL_KIND) {
		value = name_index(owner_kind_names, ARRAY_SIZE(owner_kind_names), text);
		owner->kind = MAX(value, 0);
	} else if (label == LABEL_PID) {
		value = parse_pid(text);
		owner->pid = value;
	} else if (label == LABEL_START) {
		owner->start_ns = number;
	} else if (label == LABEL_COMM) {
		owner->comm = text;
	} else if (label == LABEL_TID) {
		value = parse_pid(text);
		labels->key.thread.tid = value;
	} else if (label == LABEL_THREAD) {
		labels->key.thread.comm = text;
	} else if (label == LABEL_CGROUP) {
		owner->cgroup = text;
	} else if (label == LABEL_END) {
		value = parse_end(text);
		labels->end = MAX(value, 0);
	} else if (label == LABEL_SHED) {
		labels->was_shed = true;
	} else if (label == LABEL_CAUSE) {
		value = name_index(wait_cause_names, ARRAY_SIZE(wait_cause_names), text);
		labels->key.preempted = value > 0;
		labels->is_wait = true;
	} else if (label == LABEL_MIGRATED) {
		labels->key.migrated = streq(text, "yes");
	}
	return value >= 0 && number >= 0;
}

static int read_labels(struct unpacker *unpacker, const Pprof__Sample *sample,
		       struct sample_labels *labels)
{
	*labels = (struct sample_labels){ .key.owner = owner_of_kind(CACHEBLAME_KIND_TASK) };
	for (size_t i = 0; i < sample->n_label; i++) {
		const Pprof__Label *label = sample->label[i];
		const char *name, *text;
		/* A portable file may have the whole of a long text there. */
		int64_t whole = label->str && label->num_unit ? label->num_unit : label->str;
		int ret = string_at(unpacker, label->key, &name)
				  ?: unpack_name(unpacker, whole, &text);

		if (ret)
			return ret;
		if (!apply_label(labels, name, text, label->num))
			return -EBADMSG;
	}
	if (labels->was_shed && labels->end == SHED_STORED_AS)
		labels->end = STACK_SHED;
	return 0;
}

int unpack_stack(struct unpacker *unpacker, const uint64_t *location_ids, size_t depth,
		 enum stack_end end, const struct stack **stack)
{
	unpacker->frames.len = 0;
	for (size_t i = 0; i < depth; i++) {
		uint64_t id = location_ids[i];
		const struct location *location =
			id <= unpacker->message->n_location ? unpacker->locations[id] : NULL;

		if (!location)
			return -EBADMSG;
		if (array_append(&unpacker->frames, location))
			return -ENOMEM;
		unpacker->nr_frames += location->nr_lines;
	}
	if (unpacker->nr_frames > FRAME_LIMIT)
		return -EFBIG;
	*stack = profile_stack(unpacker->profile, unpacker->frames.at, unpacker->frames.len, end);
	return *stack ? 0 : -ENOMEM;
}

static int read_stack(struct unpacker *unpacker, const Pprof__Sample *sample, enum stack_end end,
		      const struct stack **stack)
{
	size_t nr_markers = stack_endings[end].marker ? 1 : 0;

	if (sample->n_location_id < nr_markers)
		return -EBADMSG;
	return unpack_stack(unpacker, sample->location_id, sample->n_location_id - nr_markers, end,
			    stack);
}

static int read_on_cpu(struct unpacker *unpacker, struct site_key key, const int64_t *values)
{
	struct sample_sum *sums = profile_samples(unpacker->profile, key);

	if (!sums)
		return -ENOMEM;
	for (size_t i = 0; i < unpacker->columns.len; i++) {
		const struct sample_type *column = &unpacker->columns.at[i];

		if (column->kind == SAMPLE_TYPE_EVENT)
			sums[column->event].weight += values[i];
		else if (column->kind == SAMPLE_TYPE_SAMPLES)
			sums[column->event].samples += values[i];
	}
	return 0;
}

static int read_off_cpu(struct unpacker *unpacker, struct site_key key, const int64_t *values)
{
	struct wait_sum *wait = profile_wait(unpacker->profile, key);
	size_t nr_curves = profile_nr_curves(unpacker->profile);

	if (!wait)
		return -ENOMEM;
	for (size_t i = 0; i < unpacker->columns.len; i++) {
		enum sample_type_kind kind = unpacker->columns.at[i].kind;

		if (kind == SAMPLE_TYPE_OFF_CPU)
			wait->off_cpu_ns += values[i];
		else if (kind == SAMPLE_TYPE_WAITS)
			wait->waits += values[i];
		else if (kind == SAMPLE_TYPE_WAIT_SAMPLES)
			wait->samples += values[i];
	}
	for (size_t i = 0; i < nr_curves; i++) {
		if (metadata_wait_curve(&unpacker->metadata, unpacker->nr_wait_curves++,
					&wait->curves[i]))
			return -EBADMSG;
	}
	return 0;
}

static int read_sample(struct unpacker *unpacker, const Pprof__Sample *sample)
{
	struct sample_labels labels;
	int ret = read_labels(unpacker, sample, &labels)
			  ?: read_stack(unpacker, sample, labels.end, &labels.key.stack);

	if (ret)
		return ret;
	if (labels.is_wait)
		return read_off_cpu(unpacker, labels.key, sample->value);
	ret = sample->data ? unpack_data(unpacker, sample->data, &labels.key.access) : 0;
	return ret ?: read_on_cpu(unpacker, labels.key, sample->value);
}

static int fail_mismatch(struct cacheblame_error *err)
{
	return with_remedy(
		err,
		fail(err, -EBADMSG,
		     "its samples do not match its counts: it is damaged, or another tool changed it"),
		"try: the original files; report filters and merges them itself");
}

static bool add_values(const struct unpacker *unpacker, const Pprof__Sample *sample,
		       int64_t *totals)
{
	if (sample->n_value != unpacker->columns.len)
		return false;
	for (size_t i = 0; i < sample->n_value; i++) {
		if (sample->value[i] < 0 ||
		    __builtin_add_overflow(totals[i], sample->value[i], &totals[i]))
			return false;
	}
	return true;
}

static int read_tables(struct unpacker *unpacker)
{
	const Pprof__Profile *message = unpacker->message;
	int ret = 0;

	unpacker->strings = calloc(message->n_string_table, sizeof(*unpacker->strings));
	unpacker->locations = calloc(message->n_location + 1, sizeof(void *));
	if (!unpacker->strings || !unpacker->locations)
		return -ENOMEM;
	for (size_t i = 0; !ret && i < message->n_mapping; i++)
		ret = read_mapping(unpacker, message->mapping[i]);
	for (size_t i = 0; !ret && i < message->n_function; i++)
		ret = read_function(unpacker, message->function[i]);
	for (size_t i = 0; !ret && i < message->n_layout; i++)
		ret = read_layout(unpacker, message->layout[i]);
	for (size_t i = 0; !ret && i < message->n_location; i++)
		ret = read_location(unpacker, message->location[i]);
	for (size_t i = 0; !ret && i < message->n_object; i++)
		ret = unpack_object(unpacker, message->object[i]);
	return ret;
}

/*
 * pprof keeps the comment when it filters, scales or adds up samples, which makes it untrue. That
 * explains any other fault, so the values of all samples are checked even after one.
 */
static int read_contents(struct unpacker *unpacker, struct split_message *message,
			 struct cacheblame_error *err)
{
	int64_t totals[ARRAY_SIZE(unpacker->columns.at)] = {};
	int ret = read_tables(unpacker);
	uint32_t checksum = 0;

	while (ret != -ENOMEM) {
		const Pprof__Sample *sample;
		int failure = split_message_next(message, &sample, err);

		if (failure)
			return failure;
		if (!sample)
			break;
		if (!add_values(unpacker, sample, totals))
			return fail_mismatch(err);
		checksum = format_checksum(checksum, sample->value, sample->n_value);
		ret = ret ?: read_sample(unpacker, sample);
	}
	if (ret == -ENOMEM)
		return fail_no_memory(err);
	if (checksum != unpacker->metadata.checksum)
		return fail_mismatch(err);
	if (ret == -EFBIG)
		return fail(err, ret, "its stacks hold more than the limit of %d frames",
			    (int)FRAME_LIMIT);
	if (ret || unpacker->nr_wait_curves != unpacker->metadata.nr_wait_curves)
		return fail_damaged(err, "its samples refer to names or stacks that it lacks");
	return 0;
}

static bool is_metadata(const ProtobufCBinaryData *text)
{
	return text->len > strlen(METADATA_OPENING) &&
	       memcmp(text->data, METADATA_OPENING, strlen(METADATA_OPENING)) == 0;
}

static int fail_without_metadata(const Pprof__Profile *message, struct cacheblame_error *err)
{
	char types[160] = "";

	for (size_t i = 0; i < message->n_string_table; i++) {
		if (is_metadata(&message->string_table[i]))
			return fail_damaged(err, "it is cut short");
	}
	for (size_t i = 0; i < message->n_sample_type; i++) {
		uint64_t index = message->sample_type[i]->type;
		const ProtobufCBinaryData *name;

		if (index >= message->n_string_table || !message->string_table[index].len)
			return fail_damaged(err, "it ends before its names");
		name = &message->string_table[index];
		append(types, sizeof(types), "%s%.*s", i ? ", " : "", (int)MIN(name->len, 32),
		       name->data);
	}
	if (!*types)
		return fail(err, -EBADMSG, "it is not a profile");
	return with_remedy(err,
			   fail(err, -EMEDIUMTYPE,
				"it is another tool's pprof file (%s), without cacheblame's counts",
				types),
			   "try: go tool pprof");
}

static const ProtobufCBinaryData *find_metadata(const Pprof__Profile *message)
{
	for (size_t i = 0; i < message->n_comment; i++) {
		uint64_t index = message->comment[i];

		if (index < message->n_string_table && is_metadata(&message->string_table[index]))
			return &message->string_table[index];
	}
	return NULL;
}

static void unpacker_free(struct unpacker *unpacker)
{
	profile_free(unpacker->profile);
	metadata_free(&unpacker->metadata);
	free(unpacker->strings);
	dict_free(&unpacker->mappings);
	dict_free(&unpacker->functions);
	free(unpacker->locations);
	array_free(&unpacker->layouts);
	array_free(&unpacker->objects);
	array_free(&unpacker->frames);
}

int message_unpack(const void *bytes, size_t size, struct profile **profile,
		   struct cacheblame_error *err)
{
	CLEANUP(split_message_free) struct split_message message = {};
	CLEANUP(unpacker_free) struct unpacker unpacker = {};
	const ProtobufCBinaryData *metadata;
	int ret = split_message_open(&message, bytes, size, err);

	if (ret)
		return ret;
	unpacker.message = message.tables;
	metadata = find_metadata(message.tables);
	if (!metadata)
		return fail_without_metadata(message.tables, err);
	ret = metadata_read((const char *)metadata->data, metadata->len, &unpacker.profile,
			    &unpacker.metadata, err);
	if (ret)
		return ret;
	sample_types_of(unpacker.profile->snapshot, &unpacker.columns);
	ret = read_contents(&unpacker, &message, err);
	if (!ret)
		*profile = take(unpacker.profile);
	return ret;
}
