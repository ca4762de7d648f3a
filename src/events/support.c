// SPDX-License-Identifier: BSD-2-Clause
/* Which events of a list this machine can count. */
#include "base/append.h"
#include "events/planner.h"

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
	int ret = probe_open_counter(&planner->probe, spec, kind, attr);

	if (ret != -EACCES || !planner->request->makes_do || !can_narrow(spec))
		return ret;
	spec->modifiers.user = true;
	ret = probe_open_counter(&planner->probe, spec, kind, attr);
	/* A PMU such as msr has no user mode: its event is there, and it is privileges that lack.
	 */
	if (spec->unit == UNIT_OTHER && probe_error_is_absence(ret)) {
		spec->modifiers.user = false;
		return probe_open_counter(&planner->probe, spec, kind, attr);
	}
	spec->narrowed = !spec->event.nanoseconds; /* a clock counts every mode all the same */
	return ret;
}

/* Intel's top-down events open only behind the event that they are derived from. */
static bool opens_behind_leader(const struct planner *planner, struct event_spec *spec, int kind)
{
	planner_for_each_present(leader, planner) {
		if (spec->group && leader->group == spec->group && leader < spec)
			return spec->derived =
				       probe_opens_behind(&planner->probe, leader, spec, kind);
	}
	return false;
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
		if (ret == -EINVAL && opens_behind_leader(planner, spec, kind))
			ret = 0;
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

static int warn_of_guests(struct planner *planner)
{
	struct name_list host_only = {};
	bool includes_guests = false;

	planner_for_each_present(spec, planner) {
		if (spec->lost_guests)
			name_list_add(&host_only, spec->event.name);
		includes_guests |=
			spec->unit == UNIT_CORE && (spec->modifiers.guest || !spec->modifiers.host);
	}
	if (host_only.count)
		return planner_warn(planner, "guests-excluded",
				    "the kernel refuses events that include virtual machines, so "
				    "these leave them out, as with :H: %s",
				    name_list_text(&host_only));
	if (!includes_guests || !planner->host.mediated_pmu)
		return 0;
	return planner_warn(
		planner, "guests-blocked",
		"while these events are open, KVM refuses to create a virtual machine "
		"with a mediated PMU; add :H to them, as in `events` default:H, to count the "
		"host alone");
}

int planner_find_support(struct planner *planner)
{
	int ret = 0;

	for (size_t i = 0; i < planner->list->nr_specs && !ret; i++) {
		struct event_spec *spec = &planner->list->specs[i];

		if (spec->unit == UNIT_CORE && planner->host.has_pmu && planner->reservation < 0)
			planner->reservation = probe_reserve_pmu();
		/* Each fork would have the kernel read the path again, from the wrong process. */
		if (spec->path[0] && planner->probe.per_task)
			event_spec_set_absent(spec, EVENT_UNSUPPORTED,
					      "uprobes are counted only by sessions, as of stat");
		if (spec->event.presence == EVENT_PRESENT)
			ret = find_support(planner, spec);
		else
			explain_unresolved(planner, spec);
	}
	return ret ?: warn_of_guests(planner);
}
