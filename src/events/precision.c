// SPDX-License-Identifier: BSD-2-Clause
#include "events/precision.h"

#include "base/sysfile.h"
#include "events/event_list.h"

#define SELECT_BITS 0xff
#define SELECT_AND_MASK_BITS 0xffff
/* Edge detection, inversion and a threshold make an event count cycles, not instructions. */
#define THRESHOLD_BITS 0xff840000

/* Events that are counted as an instruction retires. tools/check-events compares the named ones. */
static const struct retirement {
	unsigned int families;
	uint16_t code; /* without a unit mask, it stands for every one */
	bool from_ice_lake;
	bool precise_only;
	unsigned int addresses_on; /* the families whose record has its data address */
} retirements[] = {
	{ ANY_BIG_CORE, 0xcd, .precise_only = true }, /* loads by latency */
	{ FAMILY_GRACEMONT | ANY_CRESTMONT, 0x05d0, .precise_only = true },
	{ ANY_BIG_CORE | ANY_ATOM, .code = 0xd0 }, /* loads and stores */
	/* Loads, by the level that served them. */
	{ ANY_BIG_CORE | ANY_ATOM, 0xd1, .addresses_on = ANY_BIG_CORE | FAMILY_GRACEMONT },
	{ ANY_BIG_CORE, 0xd2, .addresses_on = ANY_BIG_CORE },
	{ ANY_BIG_CORE | FAMILY_CRESTMONT_SERVER, 0xd3, .addresses_on = ANY_BIG_CORE },
	{ ANY_BIG_CORE, .code = 0xd4 },
	{ ANY_BIG_CORE, .code = 0xc6 },	  /* instructions that missed in the front end */
	{ ANY_BIG_CORE, .code = 0x01c0 }, /* instructions */
	{ ANY_BIG_CORE, .code = 0x04c4 }, /* branches */
	{ ANY_BIG_CORE, .code = 0x04c5 }, /* mispredicted ones */
	{ ANY_BIG_CORE, 0xc0, .from_ice_lake = true },
	{ ANY_BIG_CORE, 0xc4, .from_ice_lake = true },
	{ ANY_BIG_CORE, 0xc5, .from_ice_lake = true },
	{ ANY_ATOM, .code = 0xc0 },
	{ ANY_ATOM, .code = 0xc4 },
	{ ANY_ATOM, .code = 0xc5 },
	/* The kernel hands these two, cycles and operations, to IBS. */
	{ ANY_AMD, .code = 0x76 },
	{ ANY_AMD, .code = 0xc1 },
};

/* What the counter is programmed with, or 0 for a generic event whose code is not known. */
static uint64_t raw_code(const struct cpu_kind *cpus, const struct event_spec *spec,
			 const struct event_code *code)
{
	const struct event_variant *variant;

	if (code->type == cpus->type)
		return code->config[0];
	variant = spec->def ? event_variant_find(spec->def, cpus->model.family) : NULL;
	return variant ? variant->code : 0;
}

static const struct retirement *find_retirement(const struct machine *machine,
						const struct event_spec *spec, int kind)
{
	const struct cpu_kind *cpus = &machine->kinds[kind];
	uint64_t code = raw_code(cpus, spec, &spec->codes[kind]);

	if (spec->unit != UNIT_CORE || !spec->codes[kind].exists || code & THRESHOLD_BITS)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(retirements); i++) {
		const struct retirement *row = &retirements[i];
		uint64_t bits = row->code > SELECT_BITS ? SELECT_AND_MASK_BITS : SELECT_BITS;

		if (row->families & cpus->model.family && (code & bits) == row->code &&
		    (!row->from_ice_lake || cpus->model.from_ice_lake))
			return row;
	}
	return NULL;
}

bool precision_is_exact(const struct machine *machine, const struct event_spec *spec, int kind,
			int level)
{
	/* The kernel raises a software event at its instruction. A clock is only a timer. */
	if (spec->unit == UNIT_SOFTWARE)
		return !spec->event.nanoseconds;
	return find_retirement(machine, spec, kind) &&
	       level >= (machine->kinds[kind].model.family & ANY_AMD ? 1 : EXACT_LEVEL);
}

enum precision precision_at_best(const struct machine *machine, const struct event_spec *spec)
{
	for (int kind = 0; kind < machine->nr_kinds; kind++) {
		if (spec->codes[kind].exists &&
		    !precision_is_exact(machine, spec, kind, MOST_PRECISE))
			return PRECISION_SKIDDED;
	}
	return event_spec_kinds(spec) ? PRECISION_EXACT : PRECISION_UNKNOWN;
}

bool precision_is_required(const struct machine *machine, const struct event_spec *spec)
{
	for (int kind = 0; kind < machine->nr_kinds; kind++) {
		const struct retirement *row = find_retirement(machine, spec, kind);

		if (row && row->precise_only)
			return true;
	}
	return false;
}

bool precision_gives_addresses(const struct machine *machine, const struct event_spec *spec)
{
	for (int kind = 0; kind < machine->nr_kinds; kind++) {
		const struct retirement *row = find_retirement(machine, spec, kind);

		if (spec->codes[kind].exists &&
		    !(row && row->addresses_on & machine->kinds[kind].model.family))
			return false;
	}
	return spec->event.precision == PRECISION_EXACT;
}

const char *precision_exact_event(const char *root)
{
	static const char name[] = "dram-loads";
	CLEANUP(event_list_freep) struct event_list *list = NULL;
	struct machine machine;

	if (machine_read(root, &machine, NULL) || event_list_parse_for(&machine, name, &list, NULL))
		return "";
	if (!pmu_type(root, IBS_PMU, &(uint32_t){ 0 }))
		return LOADS_EVENT;
	/* A guest has the events of its host, and mostly not its precise sampling. */
	for (int kind = 0; kind < list->machine.nr_kinds; kind++) {
		long level = 0;

		sysfile_read_long(&level, "%s" PMU_DIRECTORY "/%s/caps/max_precise", root,
				  list->machine.kinds[kind].pmu);
		if (!precision_is_exact(&list->machine, &list->specs[0], kind, (int)level))
			return "";
	}
	return name;
}
