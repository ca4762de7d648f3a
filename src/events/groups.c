// SPDX-License-Identifier: BSD-2-Clause
/* Events of one group are on the PMU at the same instants, and share one pair of times. */
#include "events/planner.h"

static int new_group(struct planner *planner)
{
	return ++planner->nr_groups;
}

/* What was not typed between braces goes with its partner, or with the other software events. */
static void group_by_kinship(struct planner *planner)
{
	int software = new_group(planner);

	planner_for_each_present(spec, planner) {
		if (!spec->group && spec->unit == UNIT_SOFTWARE)
			spec->group = software;
		planner_for_each_present(other, planner) {
			if (!spec->group && !other->group && event_specs_pair(spec, other))
				spec->group = other->group = new_group(planner);
		}
	}
	planner_for_each_present(spec, planner) {
		if (!spec->group)
			spec->group = new_group(planner);
	}
}

/* Returns 1 if the last of `uses` can be in one group with the others. */
static int can_join(struct planner *planner, const struct counter_use *uses, size_t nr_uses)
{
	const struct event_spec *leader = uses[0].spec, *last = uses[nr_uses - 1].spec;
	bool needs_trial = false;

	if (event_spec_kinds(leader) != event_spec_kinds(last) ||
	    (planner->list->machine.nr_kinds > 1 && leader->unit != last->unit))
		return 0;
	for (size_t i = 0; i < nr_uses; i++) {
		enum event_unit unit = uses[i].spec->unit;

		needs_trial |= unit == UNIT_OTHER || (unit == UNIT_CORE && planner->multiplexed);
	}
	if (!needs_trial)
		return 1;
	return planner_fits(planner, uses, nr_uses, !planner->request->in_rounds);
}

/* Keeps in the group what can run as one, and moves the rest to a new group. */
static int settle_group(struct planner *planner, int group)
{
	struct counter_use kept[EVENT_LIMIT];
	struct name_list moved = {};
	size_t nr_kept = 0;
	int rest = 0;

	planner_for_each_present(spec, planner) {
		struct explanation why;
		int ret;

		if (spec->group != group)
			continue;
		kept[nr_kept] = (struct counter_use){ .spec = spec };
		ret = can_join(planner, kept, nr_kept + 1);
		if (ret < 0)
			return ret;
		if (ret) {
			nr_kept++;
		} else if (nr_kept) {
			spec->group = rest = rest ?: new_group(planner);
			name_list_add(&moved, spec->event.name);
		} else {
			explain_held_counters(&planner->host, &why);
			planner_set_absent(planner, spec, EVENT_NOT_COUNTED, &why);
		}
	}
	if (!moved.count)
		return 0;
	return planner_warn(planner, "group-split",
			    "these cannot run in one group with %s here, and are counted apart: %s",
			    kept[0].spec->event.name, name_list_text(&moved));
}

int planner_form_groups(struct planner *planner)
{
	int ret = 0;

	for (size_t i = 0; i < planner->list->nr_specs; i++)
		planner->nr_groups = MAX(planner->nr_groups, planner->list->specs[i].group);
	group_by_kinship(planner);
	for (int group = 1; group <= planner->nr_groups && !ret; group++)
		ret = settle_group(planner, group);
	return ret;
}

static bool same_group(const struct event_spec *a, const struct event_spec *b)
{
	return a->event.presence == EVENT_PRESENT && b->event.presence == EVENT_PRESENT &&
	       a->group == b->group;
}

void planner_gather_groups(struct planner *planner)
{
	struct event_spec *specs = planner->list->specs;

	for (size_t placed = 1; placed < planner->list->nr_specs; placed++) {
		for (size_t i = placed; i < planner->list->nr_specs; i++) {
			struct event_spec member;

			if (!same_group(&specs[placed - 1], &specs[i]))
				continue;
			member = specs[i];
			memmove(&specs[placed + 1], &specs[placed], (i - placed) * sizeof(member));
			specs[placed] = member;
			break;
		}
	}
}

/* Returns 1 if the group of `leader` fits beside the earlier groups that `round` has. */
static int fits_round(struct planner *planner, const struct event_plan *plan, int leader, int round)
{
	struct counter_use uses[EVENT_LIMIT];
	bool needs_counter = false;
	size_t nr_uses = 0;

	planner_for_each_present(spec, planner) {
		int event = (int)(spec - planner->list->specs);
		bool own = plan->leader[event] == leader;

		if (spec->unit != UNIT_CORE ||
		    !(own || (event < leader && plan->round[event] == round)))
			continue;
		needs_counter |= own;
		uses[nr_uses++] = (struct counter_use){ .spec = spec };
	}
	return needs_counter ? planner_fits(planner, uses, nr_uses, false) : 1;
}

int planner_deal_rounds(struct planner *planner, struct event_plan *plan)
{
	plan->nr_rounds = 0;
	planner_for_each_present(spec, planner) {
		int event = (int)(spec - planner->list->specs), round = 0;

		if (plan->leader[event] != event) {
			plan->round[event] = plan->round[plan->leader[event]];
			continue;
		}
		for (; round < plan->nr_rounds; round++) {
			int fits = fits_round(planner, plan, event, round);

			if (fits < 0)
				return fits;
			if (fits)
				break;
		}
		plan->round[event] = round;
		plan->nr_rounds = MAX(plan->nr_rounds, round + 1);
	}
	return 0;
}
