// SPDX-License-Identifier: BSD-2-Clause
/* Counters are few, and a sampler takes one just as a count does. This decides who gets them. */
#include "events/planner.h"

enum rank {
	RANK_MISS, /* and its sampler, without which there are no functions, reload or blame */
	RANK_ACCESS,
	RANK_ACCESS_SAMPLER,
	RANK_INSTRUCTIONS,
	RANK_REST,
};

enum refusal {
	GRANTED,
	REFUSED_FOR_LACK,
	REFUSED_BY_CONSTRAINT,
	REFUSED_TO_LEAVE_ROOM,
	NR_REFUSALS,
};

struct counter_claims {
	struct counter_use uses[COUNTER_USE_LIMIT];
	size_t count;
};

static const char *const reasons[NR_REFUSALS] = {
	[REFUSED_FOR_LACK] = "no counter is free",
	[REFUSED_BY_CONSTRAINT] =
		"the other events have the only counters or registers that it can use",
	[REFUSED_TO_LEAVE_ROOM] = "the last free counter is left to other programs",
};

static enum rank rank_of(struct counter_use use)
{
	enum event_role role = use.spec->event.role;

	/* An event that is sampled for want of a miss event takes the place of one. */
	if (role == ROLE_MISS || (role != ROLE_ACCESS && use.spec->event.sampled))
		return RANK_MISS;
	if (role == ROLE_ACCESS)
		return use.sampler ? RANK_ACCESS_SAMPLER : RANK_ACCESS;
	return role == ROLE_INSTRUCTIONS ? RANK_INSTRUCTIONS : RANK_REST;
}

/* The most wanted first. An event's count comes before its sampler. */
static void list_claims(struct planner *planner, struct counter_claims *claims)
{
	for (enum rank rank = RANK_MISS; rank <= RANK_REST; rank++) {
		planner_for_each_present(spec, planner) {
			for (int sampler = 0; sampler <= spec->event.sampled; sampler++) {
				struct counter_use use = { spec, sampler };

				if (spec->unit == UNIT_CORE && rank_of(use) == rank)
					claims->uses[claims->count++] = use;
			}
		}
	}
}

static bool has_sampler(const struct counter_claims *claims)
{
	for (size_t i = 0; i < claims->count; i++) {
		if (claims->uses[i].sampler)
			return true;
	}
	return false;
}

static void refuse(struct planner *planner, struct counter_use use, enum refusal refusal,
		   const struct counter_claims *granted)
{
	struct explanation why = {};

	snprintf(why.cause, sizeof(why.cause), "%s", reasons[refusal]);
	if (!granted->count)
		explain_held_counters(&planner->host, &why);
	if (!use.sampler)
		planner_set_absent(planner, use.spec, EVENT_NOT_COUNTED, &why);
	else if (planner->request->sampling == SAMPLE_EVERYTHING && !has_sampler(granted) &&
		 !planner->multiplexed)
		planner->multiplexed = true; /* the count and its sampler share one counter */
	else
		use.spec->event.sampled = false;
}

static int warn_of_dropped(struct planner *planner, const struct counter_claims *wanted,
			   const enum refusal *refusals, enum refusal refusal, size_t nr_free)
{
	struct name_list uncounted = {}, unsampled = {};
	char cause[128];
	int ret = 0;

	for (size_t i = 0; i < wanted->count; i++) {
		const struct event_info *event = &wanted->uses[i].spec->event;

		if (refusals[i] == refusal && !wanted->uses[i].sampler)
			name_list_add(&uncounted, event->name);
		else if (refusals[i] == refusal && !event->sampled)
			name_list_add(&unsampled, event->name);
	}
	if (refusal == REFUSED_FOR_LACK)
		snprintf(cause, sizeof(cause), "only %zu %s free%s", nr_free,
			 nr_free == 1 ? "counter is" : "counters are",
			 planner->request->sampling ? " for counts and samples" : "");
	else
		snprintf(cause, sizeof(cause), "%s",
			 refusal == REFUSED_BY_CONSTRAINT
				 ? "some events need the same few counters or registers"
				 : reasons[refusal]);
	if (uncounted.count)
		ret = planner_warn(
			planner, "events-dropped",
			"%s, so these are not counted: %s; events that are named with `events` %s",
			cause, name_list_text(&uncounted),
			refusal == REFUSED_TO_LEAVE_ROOM ? "are all kept"
							 : "are multiplexed instead");
	if (unsampled.count && !ret)
		ret = planner_warn(
			planner, "not-sampled",
			"%s, so these are counted but not sampled: %s; events that are named "
			"with `events` are multiplexed with their samplers instead",
			cause, name_list_text(&unsampled));
	return ret;
}

/* Judges the claim that follows the granted ones. Returns an enum refusal, or -errno. */
static int judge_claim(struct planner *planner, const struct counter_claims *granted)
{
	const struct counter_use *uses = granted->uses;
	size_t count = granted->count;
	int fits = planner_fits(planner, uses, count + 1, !count || planner->probe.shared);

	if (fits < 0)
		return fits;
	if (!fits)
		return count && planner_leaves_a_counter(planner, uses, count)
			       ? REFUSED_BY_CONSTRAINT
			       : REFUSED_FOR_LACK;
	if (planner->request->leaves_a_counter && count && rank_of(uses[count]) == RANK_REST &&
	    planner_leaves_a_counter(planner, uses, count) &&
	    !planner_leaves_a_counter(planner, uses, count + 1))
		return REFUSED_TO_LEAVE_ROOM;
	return GRANTED;
}

/* A claim that fails does not end the search: a later one may fit a fixed counter. */
static int grant_in_order(struct planner *planner, const struct counter_claims *wanted)
{
	enum refusal refusals[COUNTER_USE_LIMIT] = {};
	struct counter_claims granted = {};
	int ret;

	for (size_t i = 0; i < wanted->count; i++) {
		struct counter_use use = wanted->uses[i];

		if (use.spec->event.presence != EVENT_PRESENT)
			continue;
		granted.uses[granted.count] = use;
		ret = judge_claim(planner, &granted);
		if (ret < 0)
			return ret;
		refusals[i] = ret;
		if (refusals[i] == GRANTED)
			granted.count++;
		else
			refuse(planner, use, refusals[i], &granted);
	}
	ret = 0;
	for (enum refusal refusal = GRANTED + 1; refusal < NR_REFUSALS && granted.count && !ret;
	     refusal++)
		ret = warn_of_dropped(planner, wanted, refusals, refusal, granted.count);
	return ret;
}

int planner_spend_counters(struct planner *planner)
{
	bool may_drop = !planner->list->multiplexes && !planner->request->in_rounds;
	struct counter_claims wanted = {};
	int fits;

	list_claims(planner, &wanted);
	if (!wanted.count)
		return 0;
	if (may_drop && planner->request->leaves_a_counter)
		fits = planner_leaves_a_counter(planner, wanted.uses, wanted.count);
	else
		fits = planner_fits(planner, wanted.uses, wanted.count, false);
	if (fits)
		return MIN(fits, 0);
	if (may_drop)
		return grant_in_order(planner, &wanted);
	planner->multiplexed = true;
	return 0;
}
