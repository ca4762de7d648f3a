/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reading this CPU's counters, and charging what they moved by. */
#pragma once

#include "bpf/maps.h"

/* Up to this many, a switch reads its counters without a call. More would be slow to verify. */
#define FEW_COUNTERS 4
/* A group's clock that falls this far behind ours may have stopped. */
#define SUSPECT_LAG_NS 1000000

/* How far `value` is past `*last`. Never negative, so that no fault can wrap a delta. */
INLINE __u64 advance(__u64 *last, __u64 value)
{
	__u64 before = *last;

	if (value < before)
		return 0;
	*last = value;
	return value - before;
}

int clock_has_stopped(__u64 slot, __u64 enabled_ns);

/* Reads a counter with its group's times. False if this CPU does not have it. */
INLINE bool read_with_times(struct cpu_state *cpu, __u64 index, __u64 slot, __u64 elapsed_ns)
{
	struct counter_total *last = &cpu->last[index], *delta = &cpu->moved;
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
INLINE bool read_count(struct cpu_state *cpu, __u64 index, __u64 slot)
{
	__u64 count = bpf_perf_event_read(&counters, slot);

	if (count >= (__u64)-MAX_ERRNO)
		return false;
	cpu->moved.count = advance(&cpu->last[index].count, count);
	return true;
}

/*
 * Leaves in cpu->moved how far the counter has moved. `have_times` says that the times there are
 * its group's already. Returns whether they are now.
 */
INLINE bool counter_read(struct cpu_state *cpu, __u32 cpu_id, __u64 index, __u64 elapsed_ns,
			 bool have_times)
{
	__u64 slot = (__u64)cpu_id * config.nr_counters + index;

	if (!cpu->blind && (have_times ? read_count(cpu, index, slot)
				       : read_with_times(cpu, index, slot, elapsed_ns)))
		return true;
	cpu->moved = (struct counter_total){ .uncovered_ns = elapsed_ns };
	return false;
}

int counter_read_apart(__u32 index, __u64 elapsed_ns, int have_times);

INLINE void counter_add(struct counter_total *into, const struct counter_total *from)
{
	into->count += from->count;
	into->covered_ns += from->covered_ns;
	into->uncovered_ns += from->uncovered_ns;
}

INLINE void counter_charge(struct cpu_state *cpu, __u32 index, struct totals *totals)
{
	if (totals)
		counter_add(&totals->counters[index], &cpu->moved);
	if (totals && config.per_cpu && !cpu->idling)
		counter_add(&cpu->busy.counters[index], &cpu->moved);
}

INLINE bool shares_times(__u32 index)
{
	return !(config.group_leaders >> index & 1);
}

/* Charges what happened since the last read to `totals`, or to nobody if that is NULL. */
INLINE void counters_read(struct cpu_state *cpu, __u64 now, struct totals *totals)
{
	__u64 elapsed_ns = now - cpu->read_ns;
	int have_times = false;

	cpu->read_ns = now;
	for (__u32 i = 0; i < config.nr_counters && i < MAX_COUNTERS; i++) {
		have_times =
			counter_read_apart(i, elapsed_ns, shares_times(i) ? have_times : false);
		counter_charge(cpu, i, totals);
	}
}

/* The same, for a switch. */
INLINE void counters_read_fast(struct cpu_state *cpu, __u32 cpu_id, __u64 now,
			       struct totals *totals)
{
	__u64 elapsed_ns = now - cpu->read_ns;
	bool have_times = false;

	if (config.nr_counters > FEW_COUNTERS) {
		counters_read(cpu, now, totals);
		return;
	}
	cpu->read_ns = now;
#pragma unroll
	for (__u32 i = 0; i < FEW_COUNTERS; i++) {
		if (i == config.nr_counters)
			break;
		have_times =
			counter_read(cpu, cpu_id, i, elapsed_ns, have_times && shares_times(i));
		counter_charge(cpu, i, totals);
	}
}
