// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Reading one counter of this CPU. */
#include "bpf/counters.h"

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

/*
 * An event that was unplugged or failed still reads without an error, but its clock stands still.
 * A second read tells that from a virtual CPU that was merely paused between two instructions.
 */
INLINE bool clock_has_stopped(__u64 slot, __u64 enabled_ns)
{
	struct bpf_perf_event_value again;

	return bpf_perf_event_read_value(&counters, slot, &again, sizeof(again)) ||
	       again.enabled == enabled_ns;
}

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

__noinline int counter_read(__u32 index, __u64 elapsed_ns, int have_times)
{
	__u32 cpu_id = bpf_get_smp_processor_id();
	struct cpu_state *cpu = array_at(&cpus, cpu_id);
	__u64 slot = (__u64)cpu_id * config.nr_counters + index;
	__u64 bounded = index;

	barrier_var(bounded);
	if (!cpu || bounded >= MAX_COUNTERS)
		return false;
	if (!cpu->blind && (have_times ? read_count(cpu, bounded, slot)
				       : read_with_times(cpu, bounded, slot, elapsed_ns)))
		return true;
	cpu->moved = (struct counter_total){ .uncovered_ns = elapsed_ns };
	return false;
}
