/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reading this CPU's counters, and charging what they moved by. */
#pragma once

#include "bpf/maps.h"

/* A group's clock that falls this far behind ours may have stopped. */
#define SUSPECT_LAG_NS 1000000

INLINE void charge_counter(struct totals *totals, __u32 index, const struct counter_total *delta)
{
	totals->counters[index].count += delta->count;
	totals->counters[index].covered_ns += delta->covered_ns;
	totals->counters[index].uncovered_ns += delta->uncovered_ns;
}

/* How far `value` is past `*last`. Never negative, so that no fault can wrap a delta. */
INLINE __u64 advance(__u64 *last, __u64 value)
{
	__u64 before = *last;

	if (value < before)
		return 0;
	*last = value;
	return value - before;
}

/*
 * An event that was unplugged or failed still reads without an error, but its clock stands still.
 * A second read tells that from a virtual CPU that was merely paused between two instructions.
 */
SUBPROGRAM bool clock_has_stopped(__u64 slot, __u64 enabled_ns)
{
	struct bpf_perf_event_value again;

	return bpf_perf_event_read_value(&counters, slot, &again, sizeof(again)) ||
	       again.enabled == enabled_ns;
}

/* Reads a counter with its group's times. False if this CPU does not have it. */
INLINE bool read_with_times(struct cpu_state *cpu, __u32 index, __u64 slot, __u64 elapsed_ns,
			    struct counter_total *delta)
{
	struct counter_total *last = &cpu->last[index];
	struct bpf_perf_event_value value;
	__u64 enabled_ns;

	if (bpf_perf_event_read_value(&counters, slot, &value, sizeof(value)))
		return false;
	delta->count = advance(&last->count, value.counter);
	delta->covered_ns = advance(&last->covered_ns, value.running);
	delta->uncovered_ns = advance(&last->uncovered_ns, value.enabled - value.running);
	enabled_ns = delta->covered_ns + delta->uncovered_ns;

	if ((!enabled_ns || enabled_ns + SUSPECT_LAG_NS < elapsed_ns) &&
	    clock_has_stopped(slot, value.enabled)) {
		delta->uncovered_ns = elapsed_ns - delta->covered_ns;
		cpu->stalled = true;
	}
	return true;
}

/* Cheaper by a read of the clock, for a counter whose group's times are known. */
INLINE bool read_count(struct cpu_state *cpu, __u32 index, __u64 slot, struct counter_total *delta)
{
	__u64 count = bpf_perf_event_read(&counters, slot);

	if (count >= (__u64)-MAX_ERRNO)
		return false;
	delta->count = advance(&cpu->last[index].count, count);
	return true;
}

/* Charges what happened since the last read to `totals`, or to nobody if that is NULL. */
INLINE void counters_read(struct cpu_state *cpu, __u32 cpu_id, __u64 now, struct totals *totals)
{
	const struct counter_total missing = { .uncovered_ns = now - cpu->read_ns };
	__u32 nr_counters = config.nr_counters;
	__u64 slot = (__u64)cpu_id * nr_counters;
	struct counter_total delta = {};
	bool have_times = false;

	cpu->read_ns = now;
	for (__u32 i = 0; i < nr_counters && i < MAX_COUNTERS; i++, slot++) {
		if (cpu->blind)
			have_times = false;
		else if (have_times && !(config.group_leaders >> i & 1))
			have_times = read_count(cpu, i, slot, &delta);
		else
			have_times = read_with_times(cpu, i, slot, missing.uncovered_ns, &delta);

		if (!have_times)
			delta = missing;
		if (totals)
			charge_counter(totals, i, &delta);
		if (totals && config.per_cpu && !cpu->idling)
			charge_counter(&cpu->busy, i, &delta);
	}
}
