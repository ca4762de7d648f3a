// SPDX-License-Identifier: BSD-2-Clause
/* Where data addresses come from: Intel's load latency, AMD's IBS, or else page faults. */
#include "events/planner.h"
#include "events/precision.h"

/* Cycles. Faster loads hit L1 or L2, and would be nearly all of the samples. */
#define LOAD_TERMS "mem-loads,ldlat=30"
#define HELPER_EVENT "mem-loads-aux"
/* One operation in each period, as opposed to one in so many cycles. */
#define IBS_TERMS "cnt_ctl=1"
#define IBS_PERIODS ((struct period_rule){ .least = 144, .step = 16 })
#define SPE_PMU "arm_spe_0"

struct access_specs {
	struct event_spec loads;
	struct event_spec stores;
};

static struct event_spec access_spec(enum addresses addresses, enum event_unit unit,
				     const char *meaning)
{
	struct event_spec spec = { .unit = unit };

	spec.event = (struct event_info){ .level = LEVEL_L1D,
					  .precision = PRECISION_EXACT,
					  .addresses = addresses,
					  .subset_of = -1 };
	snprintf(spec.event.name, sizeof(spec.event.name), "%s",
		 addresses == ADDRESSES_OF_LOADS ? LOADS_EVENT : STORES_EVENT);
	snprintf(spec.event.meaning, sizeof(spec.event.meaning), "%s", meaning);
	event_spec_set_absent(&spec, EVENT_NOT_COUNTED,
			      "the CPU samples a random subset, which gives shares and no count");
	spec.event.sampled = true;
	return spec;
}

static bool opens(const struct planner *planner, struct event_spec *spec, int kind)
{
	struct perf_event_attr attr;

	return planner->probe.cpus[kind] < 0 ||
	       !probe_open(&planner->probe, (struct counter_use){ spec, true }, kind, &attr);
}

static void encode_precise(const struct planner *planner, struct event_spec *spec, int kind,
			   const char *terms)
{
	const struct machine *machine = &planner->list->machine;

	spec->precise[kind] = EXACT_LEVEL;
	if (pmu_encode(machine->root, machine->kinds[kind].pmu, terms, &spec->codes[kind], NULL) ||
	    !opens(planner, spec, kind))
		spec->codes[kind].exists = false;
}

static void reserve(struct probe *probe, struct event_spec *spec, bool sampler)
{
	probe->reserved[probe->nr_reserved++] = (struct counter_use){ spec, sampler };
}

/* These two return NULL, or why there are no such samples. */

static const char *find_load_latency(struct planner *planner, struct access_specs *found)
{
	const struct machine *machine = &planner->list->machine;
	struct event_spec *helper = &planner->list->load_helper;
	struct counter_use uses[] = { { helper, false },
				      { &found->loads, true },
				      { &found->stores, true } };

	found->loads = access_spec(ADDRESSES_OF_LOADS, UNIT_CORE,
				   "loads that missed L1 or the TLB, and took 30 cycles or more");
	found->stores =
		access_spec(ADDRESSES_OF_STORES, UNIT_CORE, "stores, whether or not they hit");
	found->loads.event.contention = CONTENTION_SEEN;
	for (int kind = 0; kind < machine->nr_kinds; kind++) {
		const char *pmu = machine->kinds[kind].pmu;

		encode_precise(planner, &found->loads, kind, LOAD_TERMS);
		encode_precise(planner, &found->stores, kind, STORES_EVENT);
		if (pmu_has_event(machine->root, pmu, HELPER_EVENT))
			pmu_encode(machine->root, pmu, HELPER_EVENT, &helper->codes[kind], NULL);
	}
	if (!event_spec_kinds(&found->loads))
		return planner->host.virtual
			       ? "this virtual machine is not given the CPU's precise load events"
			       : "this CPU has no precise load events";
	if (probe_together(&planner->probe, uses, ARRAY_SIZE(uses), true) <= 0)
		return "the counters that the precise load events need are not free";
	return NULL;
}

static enum contention contention_of_ibs(const struct machine *machine)
{
	if (pmu_has_capability(machine->root, IBS_PMU, "zen4_ibs_extensions"))
		return CONTENTION_SEEN;
	return machine->kinds[0].model.family == FAMILY_ZEN3 ? CONTENTION_UNSEEN
							     : CONTENTION_NEARBY;
}

/* One sampler takes both, so the stores have no code. */
static const char *find_ibs(struct planner *planner, struct access_specs *found)
{
	const struct machine *machine = &planner->list->machine;
	struct event_spec *loads = &found->loads;

	*loads = access_spec(ADDRESSES_OF_LOADS, UNIT_OTHER, "loads that missed L1 or the TLB");
	found->stores =
		access_spec(ADDRESSES_OF_STORES, UNIT_OTHER, "stores, whether or not they hit");
	loads->event.contention = contention_of_ibs(machine);
	loads->period_rule = IBS_PERIODS;
	snprintf(loads->pmu, sizeof(loads->pmu), IBS_PMU);
	if (pmu_encode(machine->root, IBS_PMU, IBS_TERMS, &loads->codes[0], NULL) ||
	    !opens(planner, loads, 0))
		return planner->host.virtual
			       ? "this virtual machine is not given AMD's IBS"
			       : "AMD's IBS is not available; the firmware may turn it off";
	if (!planner->request->kernel_decodes_ibs)
		return "this kernel does not decode the addresses of AMD's IBS, as Linux 6.1 does";
	return NULL;
}

static const char *find_accesses(struct planner *planner, struct access_specs *found)
{
	const struct machine *machine = &planner->list->machine;
	enum cpu_family family = machine->kinds[0].model.family;
	uint32_t type;

	if (!pmu_type(machine->root, SPE_PMU, &type))
		return "Arm's SPE has data addresses, but never runs a BPF program (perf mem and perf c2c can read it)";
	if (family == FAMILY_ARM)
		return "Arm's PMU gives no data addresses, and its SPE never runs a BPF program";
	return family & ANY_AMD ? find_ibs(planner, found) : find_load_latency(planner, found);
}

/* It takes the place of a typed event of its name. NULL if the list is full. */
static struct event_spec *place(struct planner *planner, const struct event_spec *spec)
{
	struct event_list *list = planner->list;
	size_t at = 0;

	while (at < list->nr_specs && !streq(list->specs[at].event.name, spec->event.name))
		at++;
	if (at == EVENT_LIMIT)
		return NULL;
	list->nr_specs = MAX(list->nr_specs, at + 1);
	planner->why[at] = (struct explanation){};
	list->specs[at] = *spec;
	list->specs[at].position = (int)at;
	event_spec_describe(&list->machine, &list->specs[at]);
	return &list->specs[at];
}

static int refuse_full(const struct planner *planner)
{
	return with_remedy(planner->err,
			   fail_usage(planner->err, "there is no room to sample data addresses"),
			   "name fewer events");
}

static int add_accesses(struct planner *planner, const struct access_specs *found)
{
	struct event_spec *loads = place(planner, &found->loads), *stores = NULL;
	bool has_stores = found->stores.unit == UNIT_OTHER || event_spec_kinds(&found->stores);

	if (has_stores)
		stores = place(planner, &found->stores);
	if (!loads || (has_stores && !stores))
		return refuse_full(planner);
	if (loads->unit != UNIT_CORE)
		return 0;
	reserve(&planner->probe, &planner->list->load_helper, false);
	reserve(&planner->probe, loads, true);
	if (stores)
		reserve(&planner->probe, stores, true);
	for (int kind = 0; kind < planner->list->machine.nr_kinds; kind++) {
		if (planner->probe.cpus[kind] >= 0 && !loads->codes[kind].exists)
			return planner_warn(
				planner, "data-partial",
				"%s has no precise load events, so what runs there has no data addresses",
				planner->list->machine.kinds[kind].pmu);
	}
	return 0;
}

static bool is_fault(const struct event_spec *spec)
{
	uint64_t config = spec->codes[0].config[0];

	return spec->codes[0].type == PERF_TYPE_SOFTWARE &&
	       (config == PERF_COUNT_SW_PAGE_FAULTS || config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
		config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

int planner_add_data_samplers(struct planner *planner)
{
	const char *why = "none of the events has data addresses";
	bool has_faults = false, uses_pmu = false;
	struct access_specs found = {};
	struct event_spec faults;

	if (!planner->request->data)
		return 0;
	planner_for_each_present(spec, planner) {
		has_faults |= is_fault(spec) && (spec->named || spec->event.role == ROLE_MISS);
		uses_pmu |= spec->unit == UNIT_CORE;
	}
	if (uses_pmu)
		why = find_accesses(planner, &found);
	if (!why)
		return add_accesses(planner, &found);
	if (has_faults && !uses_pmu)
		return 0;
	event_spec_of_def(&planner->list->machine, event_def_find("page-faults"), &faults);
	snprintf(faults.event.name, sizeof(faults.event.name), "%s", faults.def->name);
	if (!has_faults && !place(planner, &faults))
		return refuse_full(planner);
	return planner_warn(
		planner, "data-from-faults",
		"%s, so the data addresses are those of page faults: they show where memory is first touched, and neither misses nor sharing",
		why);
}

int planner_find_addresses(struct planner *planner)
{
	const struct machine *machine = &planner->list->machine;
	bool any = false;

	for (size_t i = 0; planner->request->data && i < planner->list->nr_specs; i++) {
		struct event_spec *spec = &planner->list->specs[i];

		if (spec->event.sampled && !spec->event.addresses &&
		    (is_fault(spec) || precision_gives_addresses(machine, spec)))
			spec->event.addresses = ADDRESSES_ALONE;
		any |= spec->event.addresses;
	}
	return any || !planner->request->data ? 0 : refuse_full(planner);
}
