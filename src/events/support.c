// SPDX-License-Identifier: BSD-2-Clause
/* Which events of a list this machine can count, and which of those it can sample. */
#include "base/append.h"
#include "events/planner.h"

#define MOST_PRECISE 3

static int warn_of_partial_coverage(struct planner *planner, const struct event_spec *spec)
{
	const struct machine *machine = &planner->list->machine;
	char lacking[256] = "", cpus[64];

	for (int kind = 0; kind < machine->nr_kinds; kind++) {
		if (planner->probe.cpus[kind] < 0 || spec->codes[kind].exists)
			continue;
		append(lacking, sizeof(lacking), "%sCPUs %s (%s)", lacking[0] ? " and " : "",
		       cpu_list_format(&machine->kinds[kind].cpus, cpus, sizeof(cpus)),
		       machine->kinds[kind].pmu);
	}
	if (!lacking[0])
		return 0;
	return planner_warn(planner, "partial-coverage",
			    "%s does not exist on %s, so what runs only there has no figure, and "
			    "a figure that spans other CPUs too is scaled up from those",
			    spec->event.name, lacking);
}

static bool is_refusal(int code)
{
	return code == -EACCES || code == -EPERM || code == -ENOSYS;
}

/* The scheduler's events happen in the kernel alone, so that user mode would show a false 0. */
static bool can_narrow(const struct event_spec *spec)
{
	const struct event_modifiers *has = &spec->modifiers;

	return !has->user && !has->kernel && !has->hypervisor &&
	       !(spec->def && spec->def->kernel_only);
}

static int open_counter(const struct planner *planner, struct event_spec *spec, int kind,
			struct perf_event_attr *attr)
{
	struct counter_use use = { .spec = spec };
	int ret = probe_open(&planner->probe, use, kind, attr);

	if (ret != -EACCES || !planner->request->makes_do || !can_narrow(spec))
		return ret;
	spec->modifiers.user = true;
	ret = probe_open(&planner->probe, use, kind, attr);
	/* A PMU such as msr has no user mode: its event is there, and it is privileges that lack.
	 */
	if (spec->unit == UNIT_OTHER && probe_error_is_absence(ret)) {
		spec->modifiers.user = false;
		return probe_open(&planner->probe, use, kind, attr);
	}
	spec->narrowed = !spec->event.nanoseconds; /* a clock counts every mode all the same */
	return ret;
}

/* A kind that is wholly offline cannot be tried, but its CPUs may arrive during the run. */
static bool is_left_out(const struct probe *probe, int kind)
{
	return probe->cpus[kind] < 0 &&
	       (probe->per_task || cpu_list_count(&probe->machine->kinds[kind].cpus));
}

static int find_support(struct planner *planner, struct event_spec *spec)
{
	struct explanation why = { .cause = "none of the selected CPUs has this event" };
	const struct probe *probe = &planner->probe;
	bool opened = false;

	for (int kind = 0; kind < probe->machine->nr_kinds; kind++) {
		struct perf_event_attr attr;
		int ret;

		if (is_left_out(probe, kind) && spec->unit == UNIT_CORE)
			spec->codes[kind].exists = false;
		if (probe->cpus[kind] < 0 || !spec->codes[kind].exists)
			continue;
		ret = open_counter(planner, spec, kind, &attr);
		opened |= !ret;
		if (!ret)
			continue;
		explain_perf_open(&planner->host, &attr, probe_cpu(probe, kind), ret, &why);
		if (planner->request->makes_do && is_refusal(ret)) {
			planner_set_absent(planner, spec, EVENT_NOT_COUNTED, &why);
			return 0;
		}
		/* Whole CPUs are counted for BPF programs, which no sysctl would allow. */
		if (!probe->per_task && (ret == -EACCES || ret == -EPERM) &&
		    explain_missing_privileges(&planner->host, &why))
			return fail_explained(planner->err, ret, &why, "%s", "load BPF programs");
		if (!probe_error_is_absence(ret))
			return fail_explained(planner->err, ret, &why, "count %s",
					      spec->event.name);
		spec->codes[kind].exists = false;
	}
	if (!opened) {
		planner_set_absent(planner, spec, EVENT_UNSUPPORTED, &why);
		return 0;
	}
	event_spec_describe(probe->machine, spec);
	return warn_of_partial_coverage(planner, spec);
}

/* For an event that has no encoding here. That there is no PMU at all says more. */
static void explain_unresolved(struct planner *planner, struct event_spec *spec)
{
	struct explanation why = { .remedy = LIST_REMEDY };
	const struct perf_event_attr any = { .type = PERF_TYPE_HARDWARE };

	snprintf(why.cause, sizeof(why.cause), "%s", spec->event.reason);
	if (spec->unit == UNIT_CORE && !planner->list->machine.has_pmu)
		explain_perf_open(&planner->host, &any, -1, -ENOENT, &why);
	planner_set_absent(planner, spec, EVENT_UNSUPPORTED, &why);
}

int planner_find_support(struct planner *planner)
{
	int ret = 0;

	for (size_t i = 0; i < planner->list->nr_specs && !ret; i++) {
		struct event_spec *spec = &planner->list->specs[i];

		if (spec->event.presence == EVENT_PRESENT)
			ret = find_support(planner, spec);
		else
			explain_unresolved(planner, spec);
	}
	return ret;
}

static bool wants_samples(const struct event_spec *spec, enum sampling_need need)
{
	if (spec->event.role == ROLE_MISS)
		return true;
	return need == SAMPLE_EVERYTHING && (spec->named || spec->event.role == ROLE_ACCESS);
}

/* Of a preset with more misses than can be sampled, its first pair stands for the rest. */
static void mark_wanted(struct planner *planner)
{
	struct event_spec *first = NULL, *first_miss = NULL;
	size_t wanted = 0;

	planner_for_each_present(spec, planner) {
		spec->event.sampled = wants_samples(spec, planner->request->sampling);
		wanted += spec->event.sampled;
		first = first ?: spec;
		if (!first_miss && spec->event.role == ROLE_MISS)
			first_miss = spec;
	}
	if (first && !wanted)
		first->event.sampled = true;
	if (!first_miss || wanted <= SAMPLED_EVENT_LIMIT)
		return;
	planner_for_each_present(spec, planner) {
		if (!spec->named && spec != first_miss && !event_specs_pair(first_miss, spec))
			spec->event.sampled = false;
	}
}

/* Steps down from the precision asked for until the sampler opens. */
static int open_sampler(struct planner *planner, struct event_spec *spec, int kind,
			struct explanation *why)
{
	const struct event_modifiers *asked = &spec->modifiers;
	struct counter_use use = { .spec = spec, .sampler = true };
	struct perf_event_attr attr;
	int ret;

	/* A software event has no skid to begin with. */
	if (spec->unit != UNIT_SOFTWARE)
		spec->precise[kind] = asked->most_precise ? MOST_PRECISE : asked->precise;
	while ((ret = probe_open(&planner->probe, use, kind, &attr)) && spec->precise[kind])
		spec->precise[kind]--;
	if (ret)
		explain_perf_open(&planner->host, &attr, probe_cpu(&planner->probe, kind), ret,
				  why);
	return ret;
}

static int warn_of_skid(struct planner *planner, const struct event_spec *spec, int kind)
{
	const struct machine *machine = &planner->list->machine;
	int least = spec->modifiers.most_precise ? 1 : spec->modifiers.precise;
	const char *where = machine->nr_kinds > 1 ? machine->kinds[kind].pmu : "this CPU";

	if (spec->unit == UNIT_SOFTWARE || spec->precise[kind] >= least)
		return 0;
	if (spec->precise[kind])
		return planner_warn(planner, "less-precise",
				    "%s samples %s only as precisely as :%.*s", where,
				    spec->event.name, spec->precise[kind], "ppp");
	return planner_warn(planner, "less-precise",
			    "%s cannot sample %s precisely, so a sample may land some instructions "
			    "after its event",
			    where, spec->event.name);
}

static int try_sampler(struct planner *planner, struct event_spec *spec)
{
	struct explanation *why = &planner->why[spec - planner->list->specs];
	int ret = 0;

	for (int kind = 0; kind < CPU_KIND_LIMIT && !ret; kind++) {
		if (planner->probe.cpus[kind] < 0 || !spec->codes[kind].exists)
			continue;
		ret = open_sampler(planner, spec, kind, why);
		if (ret && !probe_error_is_absence(ret))
			return fail_explained(planner->err, ret, why, "sample %s",
					      spec->event.name);
		if (ret) {
			spec->event.sampled = false;
			return planner_warn(planner, "not-sampled", "cannot sample %s: %s",
					    spec->event.name, why->cause);
		}
		ret = warn_of_skid(planner, spec, kind);
	}
	return ret;
}

int planner_choose_samplers(struct planner *planner)
{
	struct name_list beyond = {};
	size_t sampled = 0;

	if (planner->request->sampling == SAMPLE_NOTHING)
		return 0;
	mark_wanted(planner);
	planner_for_each_present(spec, planner) {
		int ret;

		if (spec->event.sampled && sampled == SAMPLED_EVENT_LIMIT) {
			spec->event.sampled = false;
			name_list_add(&beyond, spec->event.name);
		}
		ret = spec->event.sampled ? try_sampler(planner, spec) : 0;
		if (ret)
			return ret;
		sampled += spec->event.sampled;
	}
	if (!beyond.count)
		return 0;
	return planner_warn(planner, "not-sampled",
			    "at most %d events are sampled at once, so these are only counted: %s",
			    SAMPLED_EVENT_LIMIT, name_list_text(&beyond));
}
