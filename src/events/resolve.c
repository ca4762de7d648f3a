// SPDX-License-Identifier: BSD-2-Clause
/* From the text of one event to its code and its meaning on each kind of CPU. */
#include "base/append.h"
#include "events/spec.h"
#include "events/suggest.h"
#include "events/trace.h"
#include "events/vendor.h"

#define UNCORE_REASON "it counts for a whole package or device, so no task can be charged for it"

struct resolver {
	const struct machine *machine;
	struct event_spec *spec;
	const char *text;
	struct cacheblame_error *err;
};

struct event_code event_def_encode(const struct event_def *def, const struct machine *machine,
				   int kind)
{
	const struct cpu_kind *cpus = &machine->kinds[kind];
	const struct event_variant *variant = event_variant_find(def, cpus->model.family);
	struct event_code code = { .config = { def->config }, .exists = true };

	/* Arm's driver takes any raw number, and counts nothing for one that the CPU lacks. */
	if (variant && variant->listed_as &&
	    !pmu_has_event(machine->root, cpus->pmu, variant->listed_as))
		return (struct event_code){};
	switch (def->category) {
	case CATEGORY_HARDWARE:
		code.type = PERF_TYPE_HARDWARE;
		return code;
	case CATEGORY_CACHE:
		code.type = PERF_TYPE_HW_CACHE;
		return code;
	case CATEGORY_SOFTWARE:
		code.type = def->tracepoint ? PERF_TYPE_TRACEPOINT : PERF_TYPE_SOFTWARE;
		if (def->tracepoint)
			code.exists = !tracepoint_id(machine->root, def->tracepoint, code.config);
		return code;
	default:
		if (!variant)
			return (struct event_code){};
		return (struct event_code){ { variant->code }, cpus->type, .exists = true };
	}
}

/* Gives the event the meaning that `def` has on the kinds of CPU that have it. */
static void adopt_def(const struct machine *machine, const struct event_def *def,
		      struct event_spec *spec)
{
	struct event_info *event = &spec->event;
	const char *first = NULL;

	spec->def = def;
	event->role = def->role;
	event->level = def->level;
	event->nanoseconds = def->nanoseconds;
	snprintf(event->meaning, sizeof(event->meaning), "%s", def->meaning);
	for (int kind = 0; kind < machine->nr_kinds; kind++) {
		const struct cpu_kind *cpus = &machine->kinds[kind];
		const struct event_variant *variant = event_variant_find(def, cpus->model.family);
		const char *meaning = variant && variant->meaning ? variant->meaning : def->meaning;

		if (!spec->codes[kind].exists)
			continue;
		if (variant && variant->level)
			event->level = variant->level;
		if (!first)
			snprintf(event->meaning, sizeof(event->meaning), "%s", meaning);
		else if (!streq(meaning, first))
			append(event->meaning, sizeof(event->meaning), "; on %s, %s", cpus->pmu,
			       meaning);
		first = first ?: meaning;
	}
}

static void set_unit(struct event_spec *spec, enum event_unit unit)
{
	spec->unit = unit;
	spec->event.source = unit == UNIT_SOFTWARE ? SOURCE_SOFTWARE : SOURCE_HARDWARE;
}

/* `only` is a kind of CPU, or -1 for all. */
static void resolve_def(const struct machine *machine, const struct event_def *def, int only,
			struct event_spec *spec)
{
	const struct cpu_model *model = &machine->kinds[MAX(only, 0)].model;

	set_unit(spec, def->category == CATEGORY_SOFTWARE ? UNIT_SOFTWARE : UNIT_CORE);
	for (int kind = 0; kind < machine->nr_kinds; kind++) {
		if (only < 0 || kind == only)
			spec->codes[kind] = event_def_encode(def, machine, kind);
	}
	adopt_def(machine, def, spec);
	spec->traced = def->tracepoint;
	if (spec->traced)
		snprintf(spec->pmu, sizeof(spec->pmu), "tracepoint");
	if (event_spec_kinds(spec))
		return;
	if (spec->traced)
		event_spec_set_absent(
			spec, EVENT_UNSUPPORTED,
			"it needs the tracepoint %s from tracefs, which root can read",
			def->tracepoint);
	else if (event_variant_find(def, model->family))
		event_spec_set_absent(spec, EVENT_UNSUPPORTED, "this CPU has no such event");
	else
		event_spec_set_absent(spec, EVENT_UNSUPPORTED,
				      "no such event is known for this CPU (%s)", model->name);
}

void event_spec_of_def(const struct machine *machine, const struct event_def *def,
		       struct event_spec *spec)
{
	*spec = (struct event_spec){ .event.subset_of = -1 };
	resolve_def(machine, def, -1, spec);
}

/* An event that came by number is as well understood as one of the table that has that number. */
static void recognize(const struct machine *machine, struct event_spec *spec)
{
	const struct event_def *agreed = NULL;

	for (int kind = 0; kind < machine->nr_kinds; kind++) {
		const struct event_code *code = &spec->codes[kind];
		const struct event_def *def;

		if (!code->exists)
			continue;
		def = event_def_of_code(machine->kinds[kind].model.family, code->config[0]);
		if (!def || (agreed && def != agreed) || code->config[1] || code->config[2])
			return;
		agreed = def;
	}
	if (agreed)
		adopt_def(machine, agreed, spec);
}

static void set_meaning(struct event_spec *spec, const char *meaning)
{
	snprintf(spec->event.meaning, sizeof(spec->event.meaning), "%s", meaning);
}

static void resolve_raw(const struct resolver *resolver, uint64_t config)
{
	const struct machine *machine = resolver->machine;

	for (int kind = 0; kind < machine->nr_kinds; kind++) {
		resolver->spec->codes[kind] = (struct event_code){ { config },
								   machine->kinds[kind].type,
								   .exists = true };
	}
	resolver->spec->by_number = true;
	set_meaning(resolver->spec, "a raw event");
	recognize(machine, resolver->spec);
}

/* `only` is a kind of CPU, or -1 for all. */
static int resolve_core_terms(const struct resolver *resolver, int only, const char *terms)
{
	const struct machine *machine = resolver->machine;
	const struct event_def *def = event_def_find(terms);
	struct event_spec *spec = resolver->spec;
	int ret = 0;

	if (def && def->category != CATEGORY_SOFTWARE) {
		resolve_def(machine, def, only, spec);
		return 0;
	}
	set_meaning(spec, "an event of the core PMU");
	if (!machine->has_pmu) {
		event_spec_set_absent(spec, EVENT_UNSUPPORTED, "this machine has no PMU");
		return 0;
	}
	/* One kind of CPU that knows the terms is enough. */
	for (int kind = 0; kind < machine->nr_kinds; kind++) {
		if (only < 0 || kind == only)
			ret = pmu_encode(machine->root, machine->kinds[kind].pmu, terms,
					 &spec->codes[kind], resolver->err)
				      ?: ret;
	}
	spec->by_number = strchr(terms, '=') || raw_code_parse(terms, &(uint64_t){ 0 });
	recognize(machine, spec);
	return event_spec_kinds(spec) ? 0 : ret;
}

static int resolve_other_terms(const struct resolver *resolver, const char *pmu, const char *terms)
{
	const struct machine *machine = resolver->machine;
	struct event_spec *spec = resolver->spec;
	struct event_code code;
	int ret = pmu_encode(machine->root, pmu, terms, &code, resolver->err);

	if (ret)
		return ret;
	if (code.type == PERF_TYPE_TRACEPOINT || code.type == PERF_TYPE_BREAKPOINT)
		return fail_usage(resolver->err, "%s events are not supported", pmu);
	set_unit(spec, code.type == PERF_TYPE_SOFTWARE ? UNIT_SOFTWARE : UNIT_OTHER);
	snprintf(spec->pmu, sizeof(spec->pmu), "%.*s", PMU_NAME_SIZE - 1, pmu);
	snprintf(spec->event.meaning, sizeof(spec->event.meaning), "an event of the %s PMU", pmu);
	for (int kind = 0; kind < machine->nr_kinds; kind++)
		spec->codes[kind] = code;
	for (size_t i = 0; spec->unit == UNIT_SOFTWARE && i < nr_event_defs; i++) {
		if (event_defs[i].category == CATEGORY_SOFTWARE && !event_defs[i].tracepoint &&
		    event_defs[i].config == code.config[0])
			adopt_def(machine, &event_defs[i], spec);
	}
	if (pmu_is_uncore(machine->root, pmu))
		event_spec_set_absent(spec, EVENT_UNSUPPORTED, UNCORE_REASON);
	return 0;
}

/* Copies to `kept` the terms that select the event, and acts on the others. */
static int sift_terms(const struct resolver *resolver, char *terms, char *kept, size_t size)
{
	struct cacheblame_error *err = resolver->err;
	struct event_info *event = &resolver->spec->event;

	kept[0] = '\0';
	while (terms) {
		char *term = strsep(&terms, ",");
		const char *name;

		term += strspn(term, " ");
		name = after_prefix(term, "name=");
		if (after_prefix(term, "period=") || after_prefix(term, "freq="))
			return with_remedy(
				err, fail_usage(err, "'%s' is not supported as a term", term),
				"set the period with `period`, or the frequency with `frequency`");
		if (!name) {
			append(kept, size, "%s%s", kept[0] ? "," : "", term);
			continue;
		}
		name += name[0] == '\'';
		if (!strcspn(name, "'") || strlen(name) >= sizeof(event->name))
			return fail_usage(err, "name= takes 1 to %zu characters",
					  sizeof(event->name) - 1);
		snprintf(event->name, sizeof(event->name), "%.*s", (int)strcspn(name, "'"), name);
	}
	return 0;
}

static int resolve_terms(const struct resolver *resolver)
{
	const struct machine *machine = resolver->machine;
	char copy[EVENT_TEXT_SIZE], kept[EVENT_TEXT_SIZE], *rest = copy, *pmu, *terms;
	const struct event_def *def;
	uint32_t type;
	int kind, ret;

	snprintf(copy, sizeof(copy), "%s", resolver->text);
	pmu = strsep(&rest, "/");
	terms = strsep(&rest, "/");
	if (!rest || *rest)
		return with_remedy(
			resolver->err,
			fail_usage(resolver->err, "'%s' does not have two slashes", resolver->text),
			"write the terms between slashes, as in cpu/event=0x2e,umask=0x41/");
	ret = sift_terms(resolver, terms, kept, sizeof(kept));
	if (ret)
		return ret;

	def = event_def_find(pmu);
	if (def && !kept[0]) { /* as in cycles/name=ticks/ */
		resolve_def(machine, def, -1, resolver->spec);
		return 0;
	}
	kind = machine_kind_of_pmu(machine, pmu);
	if (kind < 0 && !streq(pmu, "cpu") && pmu_type(machine->root, pmu, &type))
		return refuse_unknown_pmu(machine, pmu, resolver->err);
	if (!kept[0])
		return fail_usage(resolver->err, "'%s' names no event", resolver->text);
	if (kind >= 0 || streq(pmu, "cpu"))
		return resolve_core_terms(resolver, kind, kept);
	return resolve_other_terms(resolver, pmu, kept);
}

/* Returns 1 once the event is resolved. */
static int try_other_pmu(const char *pmu, void *context)
{
	const struct resolver *resolver = context;

	if (!pmu_has_event(resolver->machine->root, pmu, resolver->text))
		return 0;
	return resolve_other_terms(resolver, pmu, resolver->text) ?: 1;
}

static int resolve_sysfs_name(struct resolver *resolver)
{
	const struct machine *machine = resolver->machine;
	int ret;

	for (int kind = 0; kind < machine->nr_kinds; kind++) {
		if (pmu_has_event(machine->root, machine->kinds[kind].pmu, resolver->text))
			return resolve_core_terms(resolver, -1, resolver->text);
	}
	ret = pmu_for_each(machine->root, try_other_pmu, resolver);
	return ret ? MIN(ret, 0) : -ENOENT;
}

static int resolve_vendor_name(const struct resolver *resolver)
{
	const struct machine *machine = resolver->machine;
	struct event_spec *spec = resolver->spec;
	struct vendor_event found;
	int ret = vendor_encode(resolver->text, &found, resolver->err);

	if (ret)
		return ret;
	for (int kind = 0; kind < machine->nr_kinds && !found.uncore; kind++) {
		if (machine->nr_kinds == 1 || found.code.type == machine->kinds[kind].type)
			spec->codes[kind] = found.code;
	}
	recognize(machine, spec);
	set_meaning(spec, found.meaning);
	if (found.uncore)
		event_spec_set_absent(spec, EVENT_UNSUPPORTED, UNCORE_REASON);
	else if (!event_spec_kinds(spec))
		event_spec_set_absent(spec, EVENT_UNSUPPORTED,
				      "libpfm4 does not say which kind of CPU has it");
	return 0;
}

int event_spec_resolve(const struct machine *machine, const char *text, struct event_spec *spec,
		       struct cacheblame_error *err)
{
	struct resolver resolver = { .machine = machine, .spec = spec, .text = text, .err = err };
	const struct event_def *def = event_def_find(text);
	uint64_t config;
	int ret;

	*spec = (struct event_spec){ .event.subset_of = -1 };
	if (def) {
		resolve_def(machine, def, -1, spec);
		return 0;
	}
	if (strchr(text, '/'))
		return resolve_terms(&resolver);
	if (raw_code_parse(text, &config)) {
		resolve_raw(&resolver, config);
		return 0;
	}
	ret = resolve_sysfs_name(&resolver);
	if (ret == -ENOENT)
		ret = resolve_vendor_name(&resolver);
	return ret == -ENOENT ? refuse_unknown_event(machine, text, err) : ret;
}
