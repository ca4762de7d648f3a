// SPDX-License-Identifier: BSD-2-Clause
/* Counters are few, and a sampler takes one just as a count does. This decides who gets them. */
#include "events/planner.h"

enum rank {
	RANK_MISS,
	RANK_ACCESS,
	RANK_MISS_SAMPLER,
	RANK_ACCESS_SAMPLER,
	RANK_INSTRUCTIONS,
	RANK_REST,
};

struct claims {
	struct counter_use uses[COUNTER_USE_LIMIT];
	size_t count;
};

static enum rank rank_of(struct counter_use use, enum sampling_need need)
{
	enum event_role role = use.spec->event.role;
	/* An event that is sampled for want of a miss event takes the place of one. */
	bool leads = role == ROLE_MISS || (role != ROLE_ACCESS && use.spec->event.sampled);

	/* A profile without samples is worth less than one without a miss ratio. */
	if (leads)
		return use.sampler && need != SAMPLE_EVERYTHING ? RANK_MISS_SAMPLER : RANK_MISS;
	if (role == ROLE_ACCESS)
		return use.sampler ? RANK_ACCESS_SAMPLER : RANK_ACCESS;
	return role == ROLE_INSTRUCTIONS ? RANK_INSTRUCTIONS : RANK_REST;
}

/* The most wanted first. An event's count comes before its sampler. */
static void list_claims(struct planner *planner, struct claims *claims)
{
	for (enum rank rank = RANK_MISS; rank <= RANK_REST; rank++) {
		planner_for_each_present(spec, planner) {
			for (int sampler = 0; sampler <= spec->event.sampled; sampler++) {
				struct counter_use use = { spec, sampler };

				if (spec->unit == UNIT_CORE &&
				    rank_of(use, planner->request->sampling) == rank)
					claims->uses[claims->count++] = use;
			}
		}
	}
}

static bool has_sampler(const struct claims *claims)
{
	for (size_t i = 0; i < claims->count; i++) {
		if (claims->uses[i].sampler)
			return true;
	}
	return false;
}

static void refuse(struct planner *planner, struct counter_use use, const struct claims *granted)
{
	struct explanation why = { .cause = "no counter is free" };

	if (!granted->count)
		explain_held_counters(&planner->host, &why);
	if (!use.sampler)
		planner_set_absent(planner, use.spec, EVENT_NOT_COUNTED, &why);
	else if (planner->request->sampling == SAMPLE_EVERYTHING && !has_sampler(granted) &&
		 !planner->multiplexed)
		planner->multiplexed = true; /* one counter: the count and its sampler take turns */
	else
		use.spec->event.sampled = false;
}

static int warn_of_dropped(struct planner *planner, const struct claims *wanted, size_t nr_free)
{
	const char *are = nr_free == 1 ? "counter is" : "counters are";
	struct name_list uncounted = {}, unsampled = {};
	int ret = 0;

	for (size_t i = 0; i < wanted->count; i++) {
		const struct event *event = &wanted->uses[i].spec->event;

		if (!wanted->uses[i].sampler && event->presence != EVENT_PRESENT)
			name_list_add(&uncounted, event->name);
		if (wanted->uses[i].sampler && event->presence == EVENT_PRESENT && !event->sampled)
			name_list_add(&unsampled, event->name);
	}
	if (uncounted.count)
		ret = planner_warn(planner, "events-dropped",
				   "only %zu %s free%s, so these are not counted: %s; events that "
				   "are named with -e take turns instead",
				   nr_free, are,
				   planner->request->sampling ? " for counts and samples" : "",
				   name_list_text(&uncounted));
	if (unsampled.count && !ret)
		ret = planner_warn(planner, "not-sampled",
				   "only %zu %s free, so these are counted but not sampled: %s",
				   nr_free, are, name_list_text(&unsampled));
	return ret;
}

/* A claim that fails does not end the search: a later one may fit a fixed counter. */
static int grant_in_order(struct planner *planner, const struct claims *wanted)
{
	struct claims granted = {};

	for (size_t i = 0; i < wanted->count; i++) {
		struct counter_use use = wanted->uses[i];
		int fits;

		if (use.spec->event.presence != EVENT_PRESENT)
			continue;
		granted.uses[granted.count] = use;
		fits = planner_fits(planner, granted.uses, granted.count + 1,
				    !granted.count || planner->probe.shared);
		if (fits < 0)
			return fits;
		if (fits)
			granted.count++;
		else
			refuse(planner, use, &granted);
	}
	return granted.count ? warn_of_dropped(planner, wanted, granted.count) : 0;
}

int planner_spend_counters(struct planner *planner)
{
	struct claims wanted = {};
	int fits;

	list_claims(planner, &wanted);
	if (!wanted.count)
		return 0;
	fits = planner_fits(planner, wanted.uses, wanted.count, false);
	if (fits)
		return MIN(fits, 0);
	if (!planner->list->multiplexes && !planner->request->in_rounds)
		return grant_in_order(planner, &wanted);
	planner->multiplexed = true;
	return 0;
}
