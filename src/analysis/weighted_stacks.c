// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/weighted_stacks.h"

static bool goes_with(struct sample_type other, struct sample_type chosen)
{
	if (other.kind == SAMPLE_TYPE_SAMPLES || chosen.kind == SAMPLE_TYPE_SAMPLES)
		return other.kind == chosen.kind;
	if (other.kind == SAMPLE_TYPE_WAIT_SAMPLES)
		return other.kind == chosen.kind;
	return sample_type_is_wait(other) == sample_type_is_wait(chosen);
}

static int add_series(struct weighted_stacks *weighted, struct sample_type sample_type)
{
	const struct profile *profile = weighted->profile;
	struct stack_value *series = &weighted->values[weighted->nr_values++];

	series->sample_type = sample_type;
	series->is_time = sample_type_is_time(profile->snapshot, sample_type);
	sample_type_name(profile->snapshot, sample_type, series->name);
	if (sample_type.kind != SAMPLE_TYPE_RELOAD)
		return 0;
	return site_reloads_estimate(&weighted->reloads[sample_type.event], profile,
				     sample_type.event);
}

/* The next site, in focus or not. */
static bool step(const struct weighted_stacks *weighted, struct site *site)
{
	const struct profile *profile = weighted->profile;
	const struct dict *entries = weighted->of_waits ? &profile->waits : &profile->samples;

	site->entry = site->entry ? dict_next(site->entry) : dict_first(entries);
	if (!site->entry)
		return false;
	memcpy(&site->key, dict_key(site->entry), dict_key_size(site->entry));
	for (size_t i = 0; i < weighted->nr_values; i++) {
		struct sample_type sample_type = weighted->values[i].sample_type;

		site->sums[i] = weighted->of_waits ? sample_type_of_wait(sample_type, site->entry,
									 weighted->reloads)
						   : sample_type_of_sums(sample_type, site->entry);
	}
	return true;
}

static bool in_focus(const struct profile *profile, const struct site *site)
{
	return !profile->has_focus ||
	       dict_find(&profile->focus, &site->key.site.stack, sizeof(void *));
}

bool weighted_stacks_next(const struct weighted_stacks *weighted, struct site *site)
{
	while (step(weighted, site)) {
		if (in_focus(weighted->profile, site))
			return true;
	}
	return false;
}

static void add_to_totals(struct weighted_stacks *weighted, const struct site *site)
{
	bool shown = in_focus(weighted->profile, site);

	for (size_t i = 0; i < weighted->nr_values; i++) {
		struct stack_value *series = &weighted->values[i];
		enum reload_state state = weighted_stacks_state(weighted, i, &site->key.site.owner);

		sample_sum_add(&series->whole, site->sums[i]);
		if (!shown)
			continue;
		sample_sum_add(&series->shown, site->sums[i]);
		series->state = MAX(series->state, state);
		series->nr_unknown += state == RELOAD_UNKNOWN;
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
		if (goes_with(all.at[i], sample_type) && add_series(weighted, all.at[i]))
			return -ENOMEM;
	}
	weighted->primary =
		MAX(weighted_stacks_find(weighted, sample_type.kind, sample_type.event), 0);
	for (struct site site = {}; step(weighted, &site);)
		add_to_totals(weighted, &site);
	return 0;
}

void weighted_stacks_free(struct weighted_stacks *weighted)
{
	for (size_t i = 0; i < ARRAY_SIZE(weighted->reloads); i++)
		site_reloads_free(&weighted->reloads[i]);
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

enum reload_state weighted_stacks_state(const struct weighted_stacks *weighted, size_t series,
					const struct owner *owner)
{
	struct sample_type sample_type = weighted->values[series].sample_type;

	if (sample_type.kind != SAMPLE_TYPE_RELOAD)
		return RELOAD_ESTIMATE;
	if (!owner)
		return weighted->values[series].state;
	return site_reload_state(&weighted->reloads[sample_type.event], owner);
}

struct completeness weighted_stacks_completeness(const struct weighted_stacks *weighted)
{
	struct completeness completeness = {};

	for (struct site site = {}; weighted_stacks_next(weighted, &site);) {
		const struct stack *stack = site.key.site.stack;
		uint64_t samples = site.sums[weighted->primary].samples;

		completeness.samples += samples;
		if (site.key.site.owner.kind == CACHEBLAME_KIND_OVERFLOW) {
			completeness.overflow += samples;
			continue;
		}
		completeness.by_end[stack->end] += samples;
		if (stack->nr_user || stack->end != STACK_COMPLETE)
			completeness.in_user_code += samples;
	}
	return completeness;
}
