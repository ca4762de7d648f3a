// SPDX-License-Identifier: BSD-2-Clause
/* What the default preset comes to on a PMU that has only some caches' events, or none. */
#include "events/liveness.h"
#include "events/planner.h"

/* The farthest first. */
static const char *const default_caches[] = { "llc", "l2", "l1d" };

enum cache_state {
	CACHE_MISSING,
	CACHE_DEAD,
	CACHE_WORKS,
};

static int start_with(struct planner *planner, struct machine *machine, const char *text,
		      const char *cache)
{
	const struct plan_request *request = planner->request;
	int ret;

	event_list_free(take(planner->list));
	machine->default_cache = cache;
	ret = event_list_parse_for(machine, text, &planner->list, planner->err);
	if (ret)
		return ret;
	probe_init(&planner->probe, &planner->list->machine, request->cpus, request->per_task);
	return planner_find_support(planner);
}

/* NULL if the list does not have the default preset. */
static const struct event_spec *default_misses(const struct planner *planner)
{
	for (size_t i = 0; i < planner->list->nr_specs; i++) {
		if (planner->list->specs[i].leads_default)
			return &planner->list->specs[i];
	}
	return NULL;
}

static enum cache_state try_default_cache(const struct planner *planner)
{
	const struct event_spec *misses = default_misses(planner);

	if (!misses || misses->event.presence == EVENT_NOT_COUNTED)
		return CACHE_WORKS;
	if (misses->event.presence == EVENT_UNSUPPORTED)
		return CACHE_MISSING;
	return liveness_of_misses(&planner->list->machine, misses) ? CACHE_WORKS : CACHE_DEAD;
}

static int warn_of_step(struct planner *planner, enum cache_state last_level)
{
	const struct event_spec *misses = default_misses(planner);

	if (!misses)
		return 0;
	return planner_warn(
		planner, "preset-fallback", "%s, so the default measures %s in its place, with %s",
		last_level == CACHE_DEAD
			? "the last-level cache's miss event claims to run here but never moves"
			: "this PMU has no miss event for the last-level cache",
		cache_level_names[misses->event.level], misses->event.name);
}

/* If no cache's event moves, the farthest that opens stands, and the measurement tells. */
static int step_down(struct planner *planner, struct machine *machine, const char *text)
{
	enum cache_state last_level = CACHE_MISSING;
	const char *opened = NULL;
	int ret;

	for (size_t i = 0; i < ARRAY_SIZE(default_caches); i++) {
		enum cache_state state;

		ret = start_with(planner, machine, text, default_caches[i]);
		if (ret || !machine->has_pmu)
			return ret;
		state = try_default_cache(planner);
		if (state == CACHE_WORKS)
			return i ? warn_of_step(planner, last_level) : 0;
		if (!i)
			last_level = state;
		if (!opened && state == CACHE_DEAD)
			opened = default_caches[i];
	}
	ret = start_with(planner, machine, text, opened);
	return ret ?: opened && last_level == CACHE_MISSING ? warn_of_step(planner, last_level) : 0;
}

/* Only the default gives way to the faults: what was asked for by name is never replaced. */
int planner_choose_events(struct planner *planner)
{
	const char *text = planner->request->list ?: "default";
	struct explanation why;
	struct machine machine;
	int ret = machine_read(planner->request->root, &machine, planner->err)
			  ?: step_down(planner, &machine, text);

	if (ret || planner_count_present(planner) || !streq(text, "default"))
		return ret;
	explain_no_pmu(&planner->host, &why);
	if (planner->host.has_pmu)
		snprintf(why.cause, sizeof(why.cause),
			 "this machine's PMU counts none of the default events");
	return start_with(planner, &machine, "faults", NULL)
		       ?: planner_warn(
				  planner, "no-pmu",
				  "%s, so page faults are counted in place of cache misses; %s",
				  why.cause, why.remedy);
}
