// SPDX-License-Identifier: BSD-2-Clause
#include "events/presets.h"

#include "events/spec.h"

/* clang-format off */
const struct preset presets[] = {
	{ "default", .meaning = "last-level misses and accesses, instructions and cycles" },
	{ "llc", .meaning = "last-level misses and accesses" },
	{ "l2", .meaning = "L2 misses and accesses" },
	{ "l1d", "L1 data cache misses and accesses",
	  .events = "L1-dcache-load-misses,L1-dcache-loads" },
	{ "l1i", "L1 instruction cache misses and accesses",
	  .events = "L1-icache-load-misses,L1-icache-loads" },
	{ "dram", .meaning = "loads that went all the way to memory" },
	{ "tlb", "data and instruction TLB misses and accesses",
	  .events = "dTLB-load-misses,dTLB-loads,iTLB-load-misses,iTLB-loads" },
	{ "branch", .meaning = "mispredicted branches, and all branches" },
	{ "numa", "accesses to remote and to local memory",
	  .events = "node-load-misses,node-loads,node-store-misses,node-stores" },
	{ "ipc", "instructions and cycles", .events = "instructions,cycles" },
	{ "overview", "cache misses, branch misses, instructions and cycles",
	  .events = "cache-misses,branch-misses,ipc" },
	{ "caches", "every generic cache event, multiplexed", .multiplexes = true },
	{ "all", "every generic hardware and cache event, and the faults",
	  .multiplexes = true },
	{ "faults", "page faults, which need no PMU", .events = "page-faults,major-faults" },
};

/* The first row applies whose family this is, and whose first event every kind of CPU has. */
static const struct choice {
	const char *preset;
	unsigned int families;
	const char *events;
	const char *caveat;
} choices[] = {
	{ "llc", ANY_INTEL, .events = "cache-misses,cache-references" },
	{ "llc", FAMILY_ARM, .events = "LLC-load-misses,LLC-loads" },
	{ "llc", ANY_AMD | FAMILY_ARM, .events = "l3-misses,l3-accesses" },
	{ "llc", ANY_AMD, "cache-misses,cache-references",
	  "no last-level event is known, so L2 is measured instead" },
	{ "llc", FAMILY_ARM, "l2-misses,l2-accesses",
	  "the PMU has no event beyond L2, so L2 is measured, which may not be the last level" },
	{ "llc", FAMILY_ARM, "cache-misses,cache-references",
	  "the PMU has no event beyond L1D, so L1D is measured instead of the last level" },
	{ "llc", ANY_FAMILY, "cache-misses,cache-references",
	  "the model is not known, so cache-misses is only presumed to be the last level" },

	{ "l2", FAMILY_AMD_OTHER, .events = "cache-misses,cache-references" },
	{ "l2", ANY_FAMILY, .events = "l2-misses,l2-accesses" },

	{ "dram", ANY_FAMILY, .events = "dram-loads" },
	{ "dram", ANY_FAMILY & ~ANY_AMD, "LLC-load-misses",
	  "no DRAM event is known, so loads that missed the last level are measured instead" },

	{ "branch", FAMILY_ARM, .events = "branch-load-misses,branch-loads" },
	{ "branch", ANY_FAMILY, .events = "branch-misses,branches" },
};
/* clang-format on */

const size_t nr_presets = ARRAY_SIZE(presets);

const struct preset *preset_find(const char *name)
{
	for (size_t i = 0; i < nr_presets; i++) {
		if (!strcasecmp(name, presets[i].name))
			return &presets[i];
	}
	return NULL;
}

static const char *next_name(const char *names, char *name, size_t size)
{
	size_t length = strcspn(names, ",");

	snprintf(name, size, "%.*s", (int)length, names);
	return names[length] ? names + length + 1 : NULL;
}

static void add_names(const char *names, const struct machine *machine,
		      struct preset_events *events);

static void add_category(enum event_category category, struct preset_events *events)
{
	for (size_t i = 0; i < nr_event_defs; i++) {
		if (event_defs[i].category == category)
			events->defs[events->nr_defs++] = &event_defs[i];
	}
}

static bool works_everywhere(const struct choice *choice, const struct machine *machine)
{
	char name[64];

	next_name(choice->events, name, sizeof(name));
	for (int kind = 0; kind < machine->nr_kinds; kind++) {
		if (!event_def_encode(event_def_find(name), machine, kind).exists)
			return false;
	}
	return true;
}

/* When no row works, the first one stands, so that its events are reported as unsupported. */
static const struct choice *choose(const struct preset *preset, const struct machine *machine)
{
	const struct choice *first = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(choices); i++) {
		const struct choice *choice = &choices[i];

		if (!streq(choice->preset, preset->name) ||
		    !(choice->families & machine->kinds[0].model.family))
			continue;
		if (works_everywhere(choice, machine))
			return choice;
		first = first ?: choice;
	}
	return first;
}

static void add_preset(const struct preset *preset, const struct machine *machine,
		       struct preset_events *events)
{
	const struct choice *choice = choose(preset, machine);

	if (choice) {
		add_names(choice->events, machine, events);
		events->caveat = choice->caveat;
	} else if (preset->events) {
		add_names(preset->events, machine, events);
	} else if (streq(preset->name, "default")) {
		add_names(machine->default_cache ?: "llc", machine, events);
		add_names("ipc", machine, events);
	} else if (streq(preset->name, "caches")) {
		add_category(CATEGORY_CACHE, events);
	} else {
		add_category(CATEGORY_HARDWARE, events);
		add_names("caches,faults", machine, events);
	}
}

static void add_names(const char *names, const struct machine *machine,
		      struct preset_events *events)
{
	while (names) {
		const struct preset *preset;
		char name[64];

		names = next_name(names, name, sizeof(name));
		preset = preset_find(name);
		if (preset)
			add_preset(preset, machine, events);
		else
			events->defs[events->nr_defs++] = event_def_find(name);
	}
}

void preset_choose(const struct preset *preset, const struct machine *machine,
		   struct preset_events *events)
{
	*events = (struct preset_events){};
	add_preset(preset, machine, events);
}
