// SPDX-License-Identifier: BSD-2-Clause
#include "events/suggest.h"

#include "base/text.h"
#include "events/presets.h"
#include "events/spec.h"
#include "events/vendor.h"

struct event_search {
	const char *root;
	struct suggestion nearest;
};

static int consider(const char *name, void *context)
{
	struct event_search *search = context;

	suggestion_consider(&search->nearest, name);
	return 0;
}

static int consider_events_of(const char *pmu, void *context)
{
	struct event_search *search = context;

	return pmu_is_uncore(search->root, pmu)
		       ? 0
		       : pmu_for_each_event(search->root, pmu, consider, search);
}

/* Why a name with a colon means nothing, if that is due to the colon; or else 0. */
static int refuse_suffix(const struct machine *machine, const char *name,
			 struct cacheblame_error *err)
{
	const char *colon = strchr(name, ':');
	struct event_modifiers ignored = {};
	char head[EVENT_TEXT_SIZE];
	uint64_t config;
	bool known;

	if (!colon)
		return 0;
	snprintf(head, sizeof(head), "%.*s", (int)(colon - name), name);
	known = event_def_find(head) || preset_find(head) || raw_code_parse(head, &config);
	for (int kind = 0; kind < machine->nr_kinds; kind++)
		known |= pmu_has_event(machine->root, machine->kinds[kind].pmu, head);
	return known ? event_modifiers_parse(colon + 1, &ignored, err) : 0;
}

int refuse_unknown_event(const struct machine *machine, const char *name,
			 struct cacheblame_error *err)
{
	struct event_search search = { .root = machine->root, .nearest.typed = name };
	int ret = refuse_suffix(machine, name, err);

	/* The search takes milliseconds, which are wasted if no one reads its result. */
	if (ret || !err)
		return -EINVAL;
	for (size_t i = 0; i < nr_event_defs; i++) {
		consider(event_defs[i].name, &search);
		if (event_defs[i].alias)
			consider(event_defs[i].alias, &search);
	}
	for (size_t i = 0; i < nr_presets; i++)
		consider(presets[i].name, &search);
	pmu_for_each(machine->root, consider_events_of, &search);
	vendor_for_each(consider, &search);

	if (search.nearest.best[0])
		ret = fail_usage(err, "unknown event '%.200s'; did you mean '%s'?", name,
				 search.nearest.best);
	else
		ret = fail_usage(err, "unknown event '%.200s'", name);
	return with_remedy(err, ret, "try: cacheblame list   (events and presets)");
}

int refuse_unknown_pmu(const struct machine *machine, const char *name,
		       struct cacheblame_error *err)
{
	struct event_search search = { .root = machine->root, .nearest.typed = name };
	int ret;

	if (event_def_find(name))
		return fail_usage(err, "%s takes no term but name=", name);
	pmu_for_each(machine->root, consider, &search);
	if (search.nearest.best[0])
		ret = fail_usage(err, "this machine has no PMU called '%.200s'; did you mean '%s'?",
				 name, search.nearest.best);
	else
		ret = fail_usage(err, "this machine has no PMU called '%.200s'", name);
	return with_remedy(err, ret, "try: ls " PMU_DIRECTORY);
}
