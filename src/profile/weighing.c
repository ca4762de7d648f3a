// SPDX-License-Identifier: BSD-2-Clause
#include "profile/weighing.h"

static bool goes_with(struct measure other, struct measure chosen)
{
	if (other.kind == MEASURE_SAMPLES || chosen.kind == MEASURE_SAMPLES)
		return other.kind == chosen.kind;
	if (other.kind == MEASURE_WAIT_SAMPLES)
		return other.kind == chosen.kind;
	return measure_of_waits(other) == measure_of_waits(chosen);
}

static int add_series(struct weighing *weighing, struct measure measure)
{
	const struct profile *profile = weighing->profile;
	struct series *series = &weighing->series[weighing->nr_series++];

	series->measure = measure;
	series->is_time = measure_is_time(profile->snapshot, measure);
	measure_name(profile->snapshot, measure, series->name);
	if (measure.kind != MEASURE_RELOAD)
		return 0;
	return site_reloads_estimate(&weighing->reloads[measure.event], profile, measure.event);
}

/* The next site, in focus or not. */
static bool step(const struct weighing *weighing, struct site *site)
{
	const struct profile *profile = weighing->profile;
	const struct dict *entries = weighing->of_waits ? &profile->waits : &profile->samples;

	site->entry = site->entry ? dict_next(site->entry) : dict_first(entries);
	if (!site->entry)
		return false;
	memcpy(&site->key, dict_key(site->entry), dict_key_size(site->entry));
	for (size_t i = 0; i < weighing->nr_series; i++) {
		struct measure measure = weighing->series[i].measure;

		site->sums[i] = weighing->of_waits
					? measure_wait(measure, site->entry, weighing->reloads)
					: measure_samples(measure, site->entry);
	}
	return true;
}

static bool in_focus(const struct profile *profile, const struct site *site)
{
	return !profile->has_focus ||
	       dict_find(&profile->focus, &site->key.site.stack, sizeof(void *));
}

bool weighing_next(const struct weighing *weighing, struct site *site)
{
	while (step(weighing, site)) {
		if (in_focus(weighing->profile, site))
			return true;
	}
	return false;
}

static void add_to_totals(struct weighing *weighing, const struct site *site)
{
	bool shown = in_focus(weighing->profile, site);

	for (size_t i = 0; i < weighing->nr_series; i++) {
		struct series *series = &weighing->series[i];
		enum reload_state state = weighing_state(weighing, i, &site->key.site.owner);

		sample_sum_add(&series->whole, site->sums[i]);
		if (!shown)
			continue;
		sample_sum_add(&series->shown, site->sums[i]);
		series->state = MAX(series->state, state);
		series->nr_unknown += state == RELOAD_UNKNOWN;
	}
}

int weighing_open(struct weighing *weighing, const struct profile *profile, struct measure measure)
{
	struct measures all;

	*weighing = (struct weighing){ .profile = profile, .of_waits = measure_of_waits(measure) };
	measures_of(profile->snapshot, &all);
	for (size_t i = 0; i < all.len; i++) {
		if (goes_with(all.at[i], measure) && add_series(weighing, all.at[i]))
			return -ENOMEM;
	}
	weighing->lead = MAX(weighing_find(weighing, measure.kind, measure.event), 0);
	for (struct site site = {}; step(weighing, &site);)
		add_to_totals(weighing, &site);
	return 0;
}

void weighing_free(struct weighing *weighing)
{
	for (size_t i = 0; i < ARRAY_SIZE(weighing->reloads); i++)
		site_reloads_free(&weighing->reloads[i]);
}

int weighing_find(const struct weighing *weighing, enum measure_kind kind, size_t event)
{
	bool any_event = kind != MEASURE_RELOAD && weighing->of_waits;

	for (size_t i = 0; i < weighing->nr_series; i++) {
		struct measure measure = weighing->series[i].measure;

		if (measure.kind == kind && (any_event || measure.event == event))
			return (int)i;
	}
	return -1;
}

enum reload_state weighing_state(const struct weighing *weighing, size_t series,
				 const struct owner *owner)
{
	struct measure measure = weighing->series[series].measure;

	if (measure.kind != MEASURE_RELOAD)
		return RELOAD_ESTIMATE;
	if (!owner)
		return weighing->series[series].state;
	return site_reload_state(&weighing->reloads[measure.event], owner);
}

struct completeness weighing_completeness(const struct weighing *weighing)
{
	struct completeness completeness = {};

	for (struct site site = {}; weighing_next(weighing, &site);) {
		const struct stack *stack = site.key.site.stack;
		uint64_t samples = site.sums[weighing->lead].samples;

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
