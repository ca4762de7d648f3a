// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/weighted_stacks.h"

#include "collect/rows.h"

static bool goes_with(struct sample_type other, struct sample_type chosen)
{
	if (other.kind == SAMPLE_TYPE_SAMPLES || chosen.kind == SAMPLE_TYPE_SAMPLES)
		return other.kind == chosen.kind;
	if (other.kind == SAMPLE_TYPE_WAIT_SAMPLES)
		return other.kind == chosen.kind;
	return sample_type_is_wait(other) == sample_type_is_wait(chosen);
}

static int add_value(struct weighted_stacks *weighted, struct sample_type sample_type)
{
	const struct profile *profile = weighted->profile;
	struct stack_value *value = &weighted->values[weighted->nr_values++];

	value->sample_type = sample_type;
	value->is_time = sample_type_is_time(profile->snapshot, sample_type);
	value->is_share = sample_type.kind == SAMPLE_TYPE_EVENT &&
			  event_gives_shares(&profile->snapshot->events[sample_type.event]);
	sample_type_name(profile->snapshot, sample_type, value->name);
	if (sample_type.kind != SAMPLE_TYPE_RELOAD)
		return 0;
	return site_reloads_estimate(&weighted->reloads[sample_type.event], profile,
				     sample_type.event);
}

static bool has_accesses(const struct weighted_stacks *weighted)
{
	const struct event_info *events = weighted->profile->snapshot->events;

	for (size_t i = 0; i < weighted->nr_values; i++) {
		struct sample_type type = weighted->values[i].sample_type;
		int accesses = events[type.event].subset_of;

		if (type.kind == SAMPLE_TYPE_EVENT && accesses >= 0 && events[accesses].sampled)
			return true;
	}
	return false;
}

/* Overflow is left as it is: its samples and its counts are those of different tasks. */
static int find_scales(struct weighted_stacks *weighted)
{
	const struct snapshot *snapshot = weighted->profile->snapshot;
	CLEANUP(dict_free)
	DICT(struct owner, uint64_t) sampled = {}; /* struct owner -> uint64_t[nr_events] */
	CLEANUP(rows_free) struct rows rows = {};

	dict_for_each_entry(key, sums, &weighted->profile->samples) {
		uint64_t *weights = dict_get_sized(&sampled, &key->sample->owner,
						   snapshot->nr_events * sizeof(*weights));

		if (!weights)
			return -ENOMEM;
		for (size_t i = 0; i < snapshot->nr_events; i++)
			weights[i] += sums[i].weight;
	}
	if (rows_group(&rows, snapshot, CACHEBLAME_BY_PROCESS))
		return -ENOMEM;
	array_for_each(row, &rows.list) {
		const uint64_t *weights = dict_find(&sampled, &row->owner);
		double *scales;

		if (!weights || row->owner.kind == CACHEBLAME_KIND_OVERFLOW)
			continue;
		scales = dict_get_sized(&weighted->scales, &row->owner,
					weighted->nr_values * sizeof(*scales));
		if (!scales)
			return -ENOMEM;
		for (size_t i = 0; i < weighted->nr_values; i++) {
			size_t event = weighted->values[i].sample_type.event;
			struct figure count = usage_figure(snapshot, row->own, event);

			scales[i] = figure_known(count) && weights[event]
					    ? (double)count.value / (double)weights[event]
					    : 1;
		}
	}
	return 0;
}

double weighted_stacks_scale(const struct weighted_stacks *weighted, size_t value,
			     const struct owner *owner)
{
	const double *scales = dict_find(&weighted->scales, owner);

	return scales ? scales[value] : 1;
}

static struct stack_sum sum_at(const struct weighted_stacks *weighted, const struct site *site,
			       size_t value, double scale)
{
	struct sample_type type = weighted->values[value].sample_type;
	struct sample_sum sum = weighted->of_waits ? sample_type_of_wait(type, site->entry)
						   : sample_type_of_sums(type, site->entry);
	struct figure weight = figure_make(FIGURE_SAMPLED, sum.weight);

	if (type.kind == SAMPLE_TYPE_RELOAD)
		weight = site_reload_of(&weighted->reloads[type.event], &site->key.owner,
					site->entry);
	return (struct stack_sum){ sum.samples, weight.value, weight.state,
				   scale * (double)weight.value };
}

bool weighted_stacks_step(const struct weighted_stacks *weighted, struct site *site)
{
	const struct profile *profile = weighted->profile;
	const void *first = weighted->of_waits ? (void *)dict_first(&profile->waits)
					       : dict_first(&profile->samples);
	const double *scales;

	site->entry = site->entry ? dict_next(site->entry) : first;
	if (!site->entry)
		return false;
	site->key = site_key_of(site_as_kept(site));
	scales = dict_find(&weighted->scales, &site->key.owner);
	for (size_t i = 0; i < weighted->nr_values; i++)
		site->sums[i] = sum_at(weighted, site, i, scales ? scales[i] : 1);
	return true;
}

bool site_in_focus(const struct profile *profile, const struct site *site)
{
	return !profile->has_focus || dict_find(&profile->focus, &site->entry);
}

bool weighted_stacks_next(const struct weighted_stacks *weighted, struct site *site)
{
	while (weighted_stacks_step(weighted, site)) {
		if (site_in_focus(weighted->profile, site))
			return true;
	}
	return false;
}

static void add_to_totals(struct weighted_stacks *weighted, const struct site *site)
{
	bool shown = site_in_focus(weighted->profile, site);

	for (size_t i = 0; i < weighted->nr_values; i++) {
		stack_sum_add(&weighted->values[i].whole, site->sums[i]);
		if (shown)
			stack_sum_add(&weighted->values[i].shown, site->sums[i]);
	}
}

int weighted_stacks_open(struct weighted_stacks *weighted, const struct profile *profile,
			 struct sample_type sample_type)
{
	struct sample_types all;

	*weighted = (struct weighted_stacks){ .profile = profile,
					      .of_waits = sample_type_is_wait(sample_type) };
	sample_types_of(profile->snapshot, &all);
	for (size_t i = 0; i < all.len; i++) {
		if (goes_with(all.at[i], sample_type) && add_value(weighted, all.at[i]))
			return -ENOMEM;
	}
	weighted->primary =
		MAX(weighted_stacks_find(weighted, sample_type.kind, sample_type.event), 0);
	if (has_accesses(weighted) && find_scales(weighted))
		return -ENOMEM;
	for (struct site site = {}; weighted_stacks_step(weighted, &site);)
		add_to_totals(weighted, &site);
	return 0;
}

void weighted_stacks_free(struct weighted_stacks *weighted)
{
	for (size_t i = 0; i < ARRAY_SIZE(weighted->reloads); i++)
		site_reloads_free(&weighted->reloads[i]);
	dict_free(&weighted->scales);
}

int weighted_stacks_find(const struct weighted_stacks *weighted, enum sample_type_kind kind,
			 size_t event)
{
	bool any_event = kind != SAMPLE_TYPE_RELOAD && weighted->of_waits;

	for (size_t i = 0; i < weighted->nr_values; i++) {
		struct sample_type sample_type = weighted->values[i].sample_type;

		if (sample_type.kind == kind && (any_event || sample_type.event == event))
			return (int)i;
	}
	return -1;
}

enum figure_state weighted_stacks_state(const struct weighted_stacks *weighted, size_t value,
					const struct owner *owner)
{
	struct sample_type sample_type = weighted->values[value].sample_type;

	if (sample_type.kind != SAMPLE_TYPE_RELOAD)
		return FIGURE_SAMPLED;
	return site_reload_state(&weighted->reloads[sample_type.event], owner);
}

bool weighted_stacks_have(const struct weighted_stacks *weighted, enum figure_state state)
{
	if (weighted->values[weighted->primary].sample_type.kind != SAMPLE_TYPE_RELOAD)
		return false;
	for (struct site site = {}; weighted_stacks_next(weighted, &site);) {
		if (site.sums[weighted->primary].state == state)
			return true;
	}
	return false;
}

struct completeness weighted_stacks_completeness(const struct weighted_stacks *weighted)
{
	struct completeness completeness = {};

	for (struct site site = {}; weighted_stacks_next(weighted, &site);) {
		const struct stack *stack = site.key.stack;
		struct stack_sum sum = site.sums[weighted->primary];
		uint64_t samples = weights_are_sampled(weighted) ? sum.samples : sum.weight;

		completeness.samples += samples;
		if (site.key.owner.kind == CACHEBLAME_KIND_OVERFLOW) {
			completeness.overflow += samples;
			continue;
		}
		completeness.by_end[stack->end] += samples;
		if (stack->nr_user || stack->end != STACK_COMPLETE)
			completeness.in_user_code += samples;
	}
	return completeness;
}
