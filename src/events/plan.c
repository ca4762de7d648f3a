// SPDX-License-Identifier: BSD-2-Clause
#include "events/plan.h"

#include "events/liveness.h"
#include "events/planner.h"

static void planner_free(struct planner *planner)
{
	closep(&planner->reservation);
	event_list_free(planner->list);
	free(planner);
}

DEFINE_CLEANUP(struct planner *, planner_free)

/* The names of the absent events that have the reason of `first`, if no earlier one has it. */
static void list_absent_like(const struct event_list *list, size_t first, struct name_list *names)
{
	for (size_t i = 0; i < list->nr_specs; i++) {
		const struct event_info *event = &list->specs[i].event;

		if (event->presence == EVENT_PRESENT ||
		    !streq(event->reason, list->specs[first].event.reason))
			continue;
		if (i < first)
			return;
		name_list_add(names, event->name);
	}
}

/* An event that was held back says more than one that does not exist. */
static int refuse_empty(struct planner *planner)
{
	const struct event_list *list = planner->list;
	struct name_list names = {};
	size_t first = 0;

	for (size_t i = list->nr_specs; i--;) {
		if (list->specs[i].event.presence == EVENT_NOT_COUNTED)
			first = i;
	}
	list_absent_like(list, first, &names);
	return fail_explained(planner->err,
			      list->specs[first].event.presence == EVENT_NOT_COUNTED ? -EBUSY
										     : -ENODEV,
			      &planner->why[first], "count %s", name_list_text(&names));
}

static int require_sampler(struct planner *planner)
{
	const struct event_spec *refused = NULL;

	planner_for_each_present(spec, planner) {
		if (spec->event.sampled)
			return 0;
		if (!refused && planner->why[spec - planner->list->specs].cause[0])
			refused = spec;
	}
	if (!refused)
		return fail(planner->err, -EBUSY, "no counter is free for the events to sample");
	return fail_explained(planner->err, -EOPNOTSUPP,
			      &planner->why[refused - planner->list->specs], "sample %s",
			      refused->event.name);
}

static int warn_of_absent(struct planner *planner)
{
	const struct event_list *list = planner->list;
	int ret = 0;

	for (size_t i = 0; i < list->nr_specs && !ret; i++) {
		const struct event_info *event = &list->specs[i].event;
		bool held = event->presence == EVENT_NOT_COUNTED;
		struct name_list names = {};

		/* The budget has spoken for what it dropped, which has no remedy of its own. */
		if (event->presence == EVENT_PRESENT || (held && !planner->why[i].remedy[0]))
			continue;
		list_absent_like(list, i, &names);
		if (names.count)
			ret = planner_warn(planner, held ? "counters-held" : "events-unsupported",
					   "cannot count %s: %s", name_list_text(&names),
					   event->reason);
	}
	return ret;
}

/* Whether as many plain events would fit, so that it is not the number of counters that lacks. */
static bool is_constrained(struct planner *planner, size_t nr_claims)
{
	struct event_spec plain = probe_own_event(&planner->list->machine, "branch-misses");
	struct counter_use uses[COUNTER_USE_LIMIT];

	for (size_t i = 0; i < nr_claims; i++)
		uses[i] = (struct counter_use){ .spec = &plain };
	return probe_together(&planner->probe, uses, nr_claims, false) > 0;
}

static int warn_of_turns(struct planner *planner)
{
	size_t counts = 0, samplers = 0;
	char need[128];

	planner_for_each_present(spec, planner) {
		counts += spec->unit == UNIT_CORE && !spec->derived;
		samplers += spec->unit == UNIT_CORE && spec->event.sampled;
	}
	planner->multiplexed &= counts + samplers > 1 && !planner->request->in_rounds;
	if (planner->probe.shared) {
		planner->multiplexed = true;
		return planner_warn(
			planner, "counters-shared",
			"another program is using the counters, so its events and these "
			"are multiplexed, and the counts are scaled");
	}
	if (!planner->multiplexed)
		return 0;
	snprintf(need, sizeof(need), "%zu counters%s and fewer are free", counts + samplers,
		 samplers ? " with their samplers" : "");
	return planner_warn(planner, "multiplexed",
			    "the events need %s, so they are multiplexed: the counts are scaled%s",
			    is_constrained(planner, counts + samplers)
				    ? "the same few counters or registers"
				    : need,
			    samplers ? ", and the samples cover part of the time" : "");
}

/* When events are multiplexed, the kernel fills every counter that it knows of. */
static int warn_of_dead_counters(struct planner *planner)
{
	if (!planner->probe.live_counters || !planner->multiplexed)
		return 0;
	return planner_warn(
		planner, "dead-counters",
		"the hypervisor shows more counters than the %d that really count at once, "
		"so any of these counts may be too low; count fewer events",
		planner->probe.live_counters);
}

static void keep_off_dead_counters(struct planner *planner)
{
	bool needs_counters = false;

	planner_for_each_present(spec, planner)
		needs_counters |= spec->unit == UNIT_CORE;
	if (needs_counters && planner->host.virtual)
		planner->probe.live_counters = liveness_counter_limit(&planner->list->machine);
}

static int fit_events(struct planner *planner)
{
	int ret;

	keep_off_dead_counters(planner);
	ret = planner_add_data_samplers(planner) ?: planner_choose_samplers(planner);
	ret = ret ?: planner_spend_counters(planner) ?: planner_form_groups(planner);
	ret = ret ?: planner_find_addresses(planner);
	if (ret)
		return ret;
	if (!planner_count_present(planner) && !planner->request->makes_do)
		return refuse_empty(planner);
	if (planner->request->sampling == SAMPLE_EVERYTHING && !planner->request->data)
		ret = require_sampler(planner);
	return ret ?: warn_of_absent(planner) ?: warn_of_turns(planner) ?: warn_of_dead_counters(planner);
}

static int lay_out(struct planner *planner, struct event_plan *plan)
{
	struct event_list *list = planner->list;
	int ret = 0;

	planner_gather_groups(planner);
	plan->nr_events = list->nr_specs;
	plan->multiplexed = planner->multiplexed;
	plan->nr_rounds = 1;
	for (size_t i = 0; i < list->nr_specs; i++) {
		const struct event_spec *spec = &list->specs[i];
		bool follows = i && plan->leader[i - 1] >= 0 && spec[-1].group == spec->group;

		plan->leader[i] = follows ? plan->leader[i - 1] : (int)i;
		if (spec->event.presence != EVENT_PRESENT)
			plan->leader[i] = -1;
	}
	if (planner->request->in_rounds)
		ret = planner_deal_rounds(planner, plan);
	for (size_t i = 0; i < list->nr_specs; i++) {
		int whole = event_list_superset(list, i);

		/* Counts of different instants are not a whole and its part. */
		if (whole >= 0 && ((plan->multiplexed && plan->leader[whole] != plan->leader[i]) ||
				   plan->round[whole] != plan->round[i]))
			whole = -1;
		list->specs[i].event.subset_of = whole;
		plan->events[i] = list->specs[i].event;
	}
	return ret;
}

int event_plan_make(const struct plan_request *request, struct event_plan **plan,
		    struct cacheblame_error *err)
{
	CLEANUP(planner_freep) struct planner *planner = calloc(1, sizeof(*planner));
	CLEANUP(event_plan_freep) struct event_plan *made = calloc(1, sizeof(*made));
	int ret;

	if (planner)
		planner->reservation = -1;
	if (made)
		made->reservation = -1;
	if (!planner || !made)
		return fail_no_memory(err);
	planner->request = request;
	planner->err = err;
	host_read(request->root, &planner->host);
	ret = planner_choose_events(planner) ?: fit_events(planner) ?: lay_out(planner, made);
	if (ret)
		return ret;
	if (warnings_merge(&made->warnings, &planner->list->warnings))
		return fail_no_memory(err);
	made->list = take(planner->list);
	made->reservation = take_fd(&planner->reservation);
	made->per_task = request->per_task;
	*plan = take(made);
	return 0;
}

void event_plan_free(struct event_plan *plan)
{
	if (!plan)
		return;
	closep(&plan->reservation);
	event_list_free(plan->list);
	warnings_free(&plan->warnings);
	free(plan);
}

int event_plan_attr(const struct event_plan *plan, size_t event, int cpu, bool sampler,
		    struct perf_event_attr *attr)
{
	const struct event_list *list = plan->list;
	const struct event_spec *spec = &list->specs[event];
	int kind = spec->unit == UNIT_CORE ? machine_kind_of_cpu(&list->machine, cpu) : 0;
	int ret;

	if (kind < 0 ||
	    (spec->event.presence != EVENT_PRESENT && !(sampler && spec->event.sampled)))
		return -ENOENT;
	ret = event_spec_attr(&list->machine, spec, kind, plan->per_task, attr);
	if (ret || !sampler)
		return ret;
	attr->precise_ip = spec->precise[kind];
	/* The kernel demands this of a precise event, and it stops samples from being batched. */
	if (attr->precise_ip || event_gives_shares(&spec->event))
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (spec->event.addresses)
		attr->sample_type |= PERF_SAMPLE_ADDR;
	if (event_gives_shares(&spec->event))
		attr->sample_type |= PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT;
	return 0;
}

int event_plan_helper_attr(const struct event_plan *plan, size_t event, int cpu,
			   struct perf_event_attr *attr)
{
	const struct event_list *list = plan->list;
	int kind = machine_kind_of_cpu(&list->machine, cpu);

	if (kind < 0 || plan->events[event].addresses != ADDRESSES_OF_LOADS)
		return -ENOENT;
	return event_spec_attr(&list->machine, &list->load_helper, kind, plan->per_task, attr);
}

const struct event_list *event_plan_list(const struct event_plan *plan)
{
	return plan->list;
}
