/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reading this CPU's counters, and charging what they moved by. */
#pragma once

#include "bpf/maps.h"

/*
 * Leaves in cpu->moved how far the counter has moved. `have_times` says that the times there are
 * its group's already. Returns whether they are now.
 */
int counter_read(__u32 index, __u64 elapsed_ns, int have_times);

INLINE void counter_add(struct counter_total *into, const struct counter_total *from)
{
	into->count += from->count;
	into->covered_ns += from->covered_ns;
	into->uncovered_ns += from->uncovered_ns;
}

/* Charges what happened since the last read to `totals`, or to nobody if that is NULL. */
INLINE void counters_read(struct cpu_state *cpu, __u64 now, struct totals *totals)
{
	__u64 elapsed_ns = now - cpu->read_ns;
	int have_times = false;

	cpu->read_ns = now;
	for (__u32 i = 0; i < config.nr_counters && i < MAX_COUNTERS; i++) {
		have_times = counter_read(i, elapsed_ns,
					  config.group_leaders >> i & 1 ? false : have_times);
		if (totals)
			counter_add(&totals->counters[i], &cpu->moved);
		if (totals && config.per_cpu && !cpu->idling)
			counter_add(&cpu->busy.counters[i], &cpu->moved);
	}
}
