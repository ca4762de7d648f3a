// SPDX-License-Identifier: BSD-2-Clause
/* What the layers above must know of how this PMU takes samples. */
#include "collect/live/state.h"
#include "events/event_list.h"

bool collector_samples_precisely(const struct collector *collector)
{
	const struct event_list *list = event_plan_list(collector->counters->plan);

	for (size_t i = 0; i < collector->samplers.len; i++) {
		const struct event_spec *spec = &list->specs[collector->samplers.at[i].event];

		if (event_spec_is_precise(spec) || event_gives_shares(&spec->event))
			return true;
	}
	return false;
}

bool collector_needs_unmask_code(const struct collector *collector)
{
	const struct config *config = &collector->programs.config;

	return config->reload_samplers & config->pmu_samplers &&
	       machine_masks_overflows(&event_plan_list(collector->counters->plan)->machine);
}

int collector_set_unmask_code(struct collector *collector, uint64_t start, uint64_t end)
{
	collector->programs.control->unmask_start = start;
	collector->programs.control->unmask_end = end;
	if (start)
		return 0;
	return warnings_add(
		&collector->warnings, "reload-includes-switch",
		"on this CPU the scheduler's own misses are sampled just after a switch, and "
		"without the kernel's addresses they pass for reload, which may be too high; "
		"that takes CAP_SYSLOG, and kernel.kptr_restrict below 2");
}

size_t collector_branch_depth(const struct collector *collector)
{
	const struct machine *machine = &event_plan_list(collector->counters->plan)->machine;
	long depth = MAX_BRANCHES;

	for (int kind = 0; kind < machine->nr_kinds; kind++)
		depth = MIN(depth, machine->kinds[kind].branch_depth);
	return depth;
}
