// SPDX-License-Identifier: BSD-2-Clause
#include "events/catalogue.h"

#include "base/append.h"
#include "events/event_list.h"
#include "events/explain.h"
#include "events/plan.h"
#include "events/precision.h"
#include "events/presets.h"
#include "events/probe.h"
#include "events/vendor.h"

const char *const event_category_names[] = {
	[CATEGORY_PRESET] = "preset", [CATEGORY_HARDWARE] = "hardware", [CATEGORY_CACHE] = "cache",
	[CATEGORY_MODEL] = "model",   [CATEGORY_SOFTWARE] = "software", [CATEGORY_PMU] = "pmu",
	[CATEGORY_VENDOR] = "vendor",
};

struct survey {
	const struct catalogue_request *request;
	struct catalogue *catalogue;
	struct host host;
	struct probe probe;
	struct event_modifiers modifiers; /* with which this process may open events */
	bool can_try;
	const char *pmu; /* whose events are being visited */
};

/* Tries for a whole CPU, then for this thread, then for its user mode alone. */
static int choose_probe(struct survey *survey)
{
	const struct machine *machine = &survey->catalogue->machine;
	struct perf_event_attr attr;
	struct explanation why;
	struct event_spec spec;
	int ret = 0;

	event_spec_of_def(machine, event_def_find("cpu-clock"), &spec);
	for (int step = 0; step < 3 && !survey->can_try; step++) {
		probe_init(&survey->probe, machine, NULL, step > 0);
		survey->modifiers.user = spec.modifiers.user = step == 2;
		ret = probe_open(&survey->probe, (struct counter_use){ .spec = &spec }, 0, &attr);
		survey->can_try = !ret;
	}
	if (survey->can_try)
		return 0;
	explain_perf_open(&survey->host, &attr, -1, ret, &why);
	return warnings_add(&survey->catalogue->warnings, "not-tried", "no event was tried: %s; %s",
			    why.cause, why.remedy);
}

/* Returns how the event works on one kind of CPU, and says why if it does not. */
static enum availability try_on_kind(const struct survey *survey, struct event_spec *spec, int kind,
				     struct explanation *why)
{
	struct perf_event_attr attr;
	int ret;

	if (!spec->codes[kind].exists)
		return WORKS_NOT;
	if (!survey->can_try || survey->probe.cpus[kind] < 0)
		return WORKS_UNTRIED;
	ret = probe_open_counter(&survey->probe, spec, kind, &attr);
	if (!ret)
		return WORKS;
	explain_perf_open(&survey->host, &attr, probe_cpu(&survey->probe, kind), ret, why);
	/* Some PMUs, such as msr, refuse the :u that this process had to add. */
	if (!probe_error_is_absence(ret) || (spec->unit == UNIT_OTHER && survey->modifiers.user))
		return WORKS_UNTRIED;
	return WORKS_NOT;
}

/* Leaves the reason in the event. */
static enum availability try_event(const struct survey *survey, struct event_spec *spec)
{
	const struct machine *machine = &survey->catalogue->machine;
	size_t seen[WORKS_UNTRIED + 1] = {};
	char lacking[128] = "";
	struct explanation why = {};

	event_spec_describe(machine, spec);
	spec->event.precision = precision_at_best(machine, spec);
	if (spec->unit == UNIT_CORE && !machine->has_pmu) {
		explain_no_pmu(&survey->host, &why);
		event_spec_set_absent(spec, EVENT_UNSUPPORTED, "%s", why.cause);
	}
	if (spec->event.presence != EVENT_PRESENT)
		return WORKS_NOT;
	spec->modifiers = survey->modifiers;
	for (int kind = 0; kind < machine->nr_kinds; kind++) {
		enum availability result = try_on_kind(survey, spec, kind, &why);

		seen[result]++;
		if (result == WORKS_NOT)
			append(lacking, sizeof(lacking), " %s", machine->kinds[kind].pmu);
	}
	if (seen[WORKS_NOT] == (size_t)machine->nr_kinds) {
		event_spec_set_absent(spec, EVENT_UNSUPPORTED, "%s", why.cause);
		return WORKS_NOT;
	}
	if (seen[WORKS_NOT])
		snprintf(spec->event.reason, sizeof(spec->event.reason), "not on%s", lacking);
	if (!seen[WORKS])
		return WORKS_UNTRIED;
	return seen[WORKS_NOT] ? WORKS_PARTLY : WORKS;
}

static bool is_wanted(const struct survey *survey, enum event_category category, const char *name,
		      const char *alias)
{
	const char *part = survey->request->part;

	return survey->request->categories & 1U << category &&
	       (!part || strcasestr(name, part) || (alias && strcasestr(alias, part)));
}

static struct catalogue_entry *add_event(struct survey *survey, enum event_category category,
					 const char *name, struct event_spec *spec)
{
	struct catalogue_entry *entry = array_push(&survey->catalogue->entries);

	if (!entry)
		return NULL;
	entry->category = category;
	entry->availability = try_event(survey, spec);
	entry->event = spec->event;
	snprintf(entry->event.name, sizeof(entry->event.name), "%s", name);
	return entry;
}

static int add_def(struct survey *survey, const struct event_def *def)
{
	const struct machine *machine = &survey->catalogue->machine;
	struct event_spec spec, partner;
	struct catalogue_entry *entry;

	event_spec_of_def(machine, def, &spec);
	entry = add_event(survey, def->category, def->name, &spec);
	if (!entry)
		return -ENOMEM;
	entry->alias = def->alias;
	if (!def->partner || entry->availability == WORKS_NOT)
		return 0;
	event_spec_of_def(machine, event_def_find(def->partner), &partner);
	if (try_event(survey, &partner) != WORKS_NOT &&
	    event_spec_is_subset(machine, &spec, &partner))
		entry->subset_of = def->partner;
	return 0;
}

static enum availability combine(enum availability a, enum availability b)
{
	if (a == WORKS_UNTRIED || b == WORKS_UNTRIED)
		return WORKS_UNTRIED;
	return a == b ? a : WORKS_PARTLY;
}

static int add_preset(struct survey *survey, const struct preset *preset)
{
	const struct machine *machine = &survey->catalogue->machine;
	struct catalogue_entry *entry = array_push(&survey->catalogue->entries);
	struct preset_events chosen;
	struct event_info *event;

	if (!entry)
		return -ENOMEM;
	event = &entry->event;
	preset_choose(preset, machine, &chosen);
	for (size_t i = 0; i < chosen.nr_defs; i++) {
		enum availability works;
		struct event_spec spec;

		event_spec_of_def(machine, chosen.defs[i], &spec);
		works = try_event(survey, &spec);
		entry->members[i] = chosen.defs[i]->name;
		entry->availability = i ? combine(entry->availability, works) : works;
		if (!i)
			*event = spec.event;
	}
	snprintf(event->name, sizeof(event->name), "%s", preset->name);
	snprintf(event->meaning, sizeof(event->meaning), "%s", preset->meaning);
	event->encoding[0] = '\0';
	if (entry->availability != WORKS_NOT)
		snprintf(event->reason, sizeof(event->reason), "%s", chosen.caveat ?: "");
	else if (streq(preset->name, "default"))
		append(event->reason, sizeof(event->reason), ", so the faults are counted instead");
	if (preset->multiplexes)
		event->level = LEVEL_NONE;
	return 0;
}

/* An event that cannot be encoded as it stands, such as one that needs a term, is left out. */
static int add_named(struct survey *survey, enum event_category category, const char *name)
{
	struct event_spec spec;
	int ret;

	if (!is_wanted(survey, category, name, NULL) || strlen(name) >= sizeof(spec.event.name))
		return 0;
	ret = event_spec_resolve(&survey->catalogue->machine, name, &spec, NULL);
	if (ret)
		return ret == -ENOMEM ? ret : 0;
	return add_event(survey, category, name, &spec) ? 0 : -ENOMEM;
}

static int add_pmu_event(const char *event, void *context)
{
	struct survey *survey = context;
	char name[EVENT_TEXT_SIZE];

	/* The kernel lists the generic events here again. */
	if (event_def_find(event))
		return 0;
	snprintf(name, sizeof(name), "%s/%s/", survey->pmu, event);
	return add_named(survey, CATEGORY_PMU, name);
}

static int add_pmu(const char *pmu, void *context)
{
	struct survey *survey = context;
	const char *root = survey->request->root;

	survey->pmu = pmu;
	return pmu_is_uncore(root, pmu) ? 0 : pmu_for_each_event(root, pmu, add_pmu_event, survey);
}

static int add_vendor_event(const char *name, void *context)
{
	return add_named(context, CATEGORY_VENDOR, name);
}

static int add_entries(struct survey *survey)
{
	const struct catalogue_request *request = survey->request;
	int ret = 0;

	for (size_t i = 0; i < nr_presets && !ret; i++) {
		if (is_wanted(survey, CATEGORY_PRESET, presets[i].name, NULL))
			ret = add_preset(survey, &presets[i]);
	}
	for (size_t i = 0; i < nr_event_defs && !ret; i++) {
		const struct event_def *def = &event_defs[i];

		if (is_wanted(survey, def->category, def->name, def->alias))
			ret = add_def(survey, def);
	}
	if (!ret && request->categories & 1U << CATEGORY_PMU)
		ret = pmu_for_each(request->root, add_pmu, survey);
	/* libpfm4 knows only the CPU that it runs on. */
	if (!ret && request->categories & 1U << CATEGORY_VENDOR && !request->root[0])
		ret = vendor_for_each(add_vendor_event, survey);
	return ret;
}

/* Only a plan finds out which cache the default preset measures here. */
static void find_default_cache(struct machine *machine)
{
	CLEANUP(event_plan_freep) struct event_plan *plan = NULL;
	struct plan_request request = { .root = "", .per_task = true, .makes_do = true };

	if (machine->has_pmu && !event_plan_make(&request, &plan, NULL))
		machine->default_cache = event_plan_list(plan)->machine.default_cache;
}

int catalogue_make(const struct catalogue_request *request, struct catalogue *catalogue,
		   struct cacheblame_error *err)
{
	struct survey survey = { .request = request, .catalogue = catalogue };
	CLEANUP(closep) UNUSED int reservation = request->root[0] ? -1 : probe_reserve_pmu();
	int ret;

	*catalogue = (struct catalogue){};
	ret = machine_read(request->root, &catalogue->machine, err);
	if (ret)
		return ret;
	host_read(request->root, &survey.host);
	if (!request->root[0] && request->categories & 1U << CATEGORY_PRESET)
		find_default_cache(&catalogue->machine);
	if ((!request->root[0] && choose_probe(&survey)) || add_entries(&survey)) {
		catalogue_free(catalogue);
		return fail_no_memory(err);
	}
	return 0;
}

void catalogue_free(struct catalogue *catalogue)
{
	array_free(&catalogue->entries);
	warnings_free(&catalogue->warnings);
}
