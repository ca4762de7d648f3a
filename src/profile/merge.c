// SPDX-License-Identifier: BSD-2-Clause
#include "profile/merge.h"

#include "base/append.h"
#include "profile/fields.h"
#include "profile/sample_type.h"

#define APART_REMEDY "try: report on each by itself"

struct profile_merge {
	struct profile *into;
	const struct profile *from;
	owner_filter_fn *filter;
	void *context;
	/* a string, layout, object or location of `from` -> its copy in `into` */
	DICT(const void *, const void *) copies;
	ARRAY(const struct location *) frames;
};

static const char *list_events(const struct snapshot *snapshot, char *text, size_t size)
{
	*text = '\0';
	for (size_t i = 0; i < snapshot->nr_events; i++)
		append(text, size, "%s%s", i ? "," : "", snapshot->events[i].name);
	return text;
}

static bool same_names(const struct snapshot *a, const struct snapshot *b)
{
	for (size_t i = 0; a->nr_events == b->nr_events && i < a->nr_events; i++) {
		if (!streq(a->events[i].name, b->events[i].name))
			return false;
	}
	return a->nr_events == b->nr_events;
}

static const char *level_name(const struct event_info *event)
{
	return cache_level_names[event->level] ?: "no cache";
}

int profile_check_events(const struct profile *a, const char *name_a, const struct profile *b,
			 const char *name_b, struct cacheblame_error *err)
{
	bool simulated = snapshot_is_simulated(a->snapshot);
	char list_a[120], list_b[120];

	if (simulated != snapshot_is_simulated(b->snapshot))
		return with_remedy(
			err,
			fail(err, -EINVAL,
			     "%s is simulated and %s is measured, so they can be neither compared nor added",
			     simulated ? name_a : name_b, simulated ? name_b : name_a),
			"try: record both in the same way");
	if (!same_names(a->snapshot, b->snapshot))
		return with_remedy(err,
				   fail(err, -EINVAL, "the events differ: %s has %s, and %s has %s",
					name_a, list_events(a->snapshot, list_a, sizeof(list_a)),
					name_b, list_events(b->snapshot, list_b, sizeof(list_b))),
				   "try: record both with the same `events`");
	for (size_t i = 0; i < a->snapshot->nr_events; i++) {
		const struct event_info *in_a = &a->snapshot->events[i],
					*in_b = &b->snapshot->events[i];

		if (in_a->presence != EVENT_PRESENT || in_b->presence != EVENT_PRESENT)
			continue;
		if (in_a->level != in_b->level || in_a->source != in_b->source)
			return with_remedy(
				err,
				fail(err, -EINVAL,
				     "the events differ: %s is a %s event of %s in %s, and a %s event of %s in %s",
				     in_a->name, event_source_names[in_a->source], level_name(in_a),
				     name_a, event_source_names[in_b->source], level_name(in_b),
				     name_b),
				APART_REMEDY);
	}
	return 0;
}

/* What one of the two has for this event and the other lacks, or NULL. */
static const char *one_sided(const struct snapshot *a, const struct snapshot *b, size_t event)
{
	if (a->events[event].sampled != b->events[event].sampled)
		return "samples";
	if (a->events[event].addresses != b->events[event].addresses)
		return "data addresses";
	if (a->sampling[event].has_reload != b->sampling[event].has_reload)
		return "reload";
	return a->sampling[event].has_blame != b->sampling[event].has_blame ? "blame" : NULL;
}

int profile_check_mergeable(const struct profile *a, const char *name_a, const struct profile *b,
			    const char *name_b, struct cacheblame_error *err)
{
	int ret = profile_check_events(a, name_a, b, name_b, err);

	if (ret)
		return ret;
	if (a->recording.mode != b->recording.mode)
		ret = fail(err, -EINVAL, "the modes differ: %s has `mode` %s, and %s has `mode` %s",
			   name_a, recording_mode_names[a->recording.mode], name_b,
			   recording_mode_names[b->recording.mode]);
	for (size_t i = 0; !ret && i < a->snapshot->nr_events; i++) {
		const char *what = one_sided(a->snapshot, b->snapshot, i);

		if (what)
			ret = fail(err, -EINVAL, "only one of %s and %s has %s for %s", name_a,
				   name_b, what, a->snapshot->events[i].name);
	}
	return ret ? with_remedy(err, ret, APART_REMEDY) : 0;
}

struct profile *profile_new_like(const struct profile *model)
{
	const struct snapshot *snapshot = model->snapshot;
	struct profile *profile = profile_new(snapshot_new(snapshot->events, snapshot->nr_events));

	if (profile)
		profile->recording = model->recording;
	return profile;
}

static const void **copy_of(struct profile_merge *merge, const void *original)
{
	return dict_get(&merge->copies, &original);
}

/* By pointer first, so that a long name is hashed once. */
static bool copy_string(struct profile_merge *merge, const char **text)
{
	const void **copy = *text ? copy_of(merge, *text) : NULL;

	if (!copy)
		return !*text;
	*copy = *copy ?: dict_intern(&merge->into->snapshot->strings, *text);
	*text = *copy;
	return *text;
}

static bool copy_field(struct profile_merge *merge, const struct location *original,
		       const struct location *copy, enum field_use use)
{
	const struct data_field *known = profile_field_at(merge->from, original, use);
	struct data_field field = known ? *known : (struct data_field){};

	if (field.layout) {
		const void **layout = copy_of(merge, field.layout);

		if (layout && !*layout)
			*layout = profile_layout(merge->into, field.layout);
		if (!layout || !*layout)
			return false;
		field.layout = *layout;
	}
	return !known || !profile_set_field(merge->into, copy, use, field);
}

static const struct location *copy_location(struct profile_merge *merge,
					    const struct location *location)
{
	const void **copy = copy_of(merge, location);
	struct source_line lines[INLINE_DEPTH_LIMIT];
	struct location head = *location;

	if (!copy || *copy)
		return copy ? *copy : NULL;
	head.mapping = profile_mapping(merge->into, *head.mapping);
	if (!head.mapping || profile_set_built(merge->into, head.mapping,
					       profile_built(merge->from, location->mapping)))
		return NULL;
	for (uint32_t i = 0; i < head.nr_lines; i++) {
		lines[i] = location->lines[i];
		if (!copy_string(merge, &lines[i].function) ||
		    !copy_string(merge, &lines[i].system_name) ||
		    !copy_string(merge, &lines[i].source) || !copy_string(merge, &lines[i].home))
			return NULL;
	}
	*copy = profile_add_location(merge->into, &head, lines);
	for (enum field_use use = USE_OWN; *copy && use < FIELD_USES; use++) {
		if (!copy_field(merge, location, *copy, use))
			return NULL;
	}
	return *copy;
}

static const struct stack *copy_stack(struct profile_merge *merge, const struct stack *stack)
{
	merge->frames.len = 0;
	for (size_t i = 0; i < stack_depth(stack); i++) {
		const struct location *frame = copy_location(merge, stack_frame(stack, i));

		if (!frame || array_append(&merge->frames, frame))
			return NULL;
	}
	return profile_stack(merge->into, merge->frames.at, merge->frames.len, stack->end);
}

static const struct data_access *copy_access(struct profile_merge *merge, struct data_access access)
{
	const void **copy = copy_of(merge, access.object);
	struct data_object object = *access.object;

	if (copy && !*copy) {
		object.made_by = object.made_by ? copy_stack(merge, object.made_by) : NULL;
		if (object.made_by || !access.object->made_by)
			*copy = profile_object(merge->into, object);
	}
	access.object = copy ? *copy : NULL;
	return profile_access(merge->into, access);
}

static bool admit(const struct profile_merge *merge, struct owner *owner)
{
	return !merge->filter || merge->filter(owner, merge->context);
}

static int merge_samples(struct profile_merge *merge, struct site_key key,
			 const struct sample_sum *from)
{
	struct sample_sum *into;

	if (!admit(merge, &key.owner))
		return 0;
	if (key.access) {
		key.access = copy_access(merge, *key.access);
		if (!key.access)
			return -ENOMEM;
	}
	key.stack = copy_stack(merge, key.stack);
	into = key.stack ? profile_samples(merge->into, key) : NULL;
	if (!into)
		return -ENOMEM;
	for (size_t i = 0; i < merge->into->snapshot->nr_events; i++)
		sample_sum_add(&into[i], from[i]);
	return 0;
}

static int merge_wait(struct profile_merge *merge, struct site_key key, const struct wait_sum *from)
{
	struct wait_sum *into;

	if (!admit(merge, &key.owner))
		return 0;
	key.stack = copy_stack(merge, key.stack);
	into = key.stack ? profile_wait(merge->into, key) : NULL;
	if (!into)
		return -ENOMEM;
	into->samples += from->samples;
	into->waits += from->waits;
	into->off_cpu_ns += from->off_cpu_ns;
	for (size_t i = 0; i < profile_nr_curves(merge->into); i++)
		curve_add(&into->curves[i], &from->curves[i]);
	return 0;
}

int profile_merge(struct profile *into, const struct profile *from, owner_filter_fn *filter,
		  void *context)
{
	struct profile_merge merge = {
		.into = into, .from = from, .filter = filter, .context = context
	};
	int ret = snapshot_merge(into->snapshot, from->snapshot, filter, context);

	dict_for_each_entry(key, sums, &from->samples)
		ret = ret ?: merge_samples(&merge, site_key_of(key), sums);
	dict_for_each_entry(key, wait, &from->waits)
		ret = ret ?: merge_wait(&merge, site_key_of(key), wait);
	dict_free(&merge.copies);
	array_free(&merge.frames);
	return ret;
}
