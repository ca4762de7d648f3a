/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reading this CPU's counters, and charging what they moved by. */
#pragma once

#include "bpf/maps.h"

/* Up to this many, a switch reads its counters without a call. More would be slow to verify. */
#define FEW_COUNTERS 4
/* A group's clock that falls this far behind ours may have stopped. */
#define SUSPECT_LAG_NS 1000000
#define LONGEST_TICK_NS 10000000

/* Reads every counter into its `moved`, and the time into cpu->read_ns. */
int counters_read(void);
int clock_has_stopped(__u64 slot, __u64 enabled_ns);

/* Never before the slice's start, which a counter's clock may have put a little ahead. */
INLINE __u64 read_clock(const struct cpu_state *cpu)
{
	__u64 now = bpf_ktime_get_ns();

	return max(now, cpu->since_ns);
}

/* How far `value` is past `*last`. Never negative, so that no fault can wrap a delta. */
INLINE __u64 advance(__u64 *last, __u64 value)
{
	__u64 before = *last;

	if (unlikely(value < before))
		return 0;
	*last = value;
	return value - before;
}

/* Reads a counter with its group's times. False if this CPU does not have it. */
INLINE bool read_with_times(struct counter_state *counter, __u64 slot)
{
	struct counter_total *last = &counter->last, *moved = &counter->moved;
	struct bpf_perf_event_value value;

	if (unlikely(bpf_perf_event_read_value(&counters, slot, &value, sizeof(value))))
		return false;
	counter->enabled_ns = value.enabled;
	moved->count = advance(&last->count, value.counter);
	moved->covered_ns = advance(&last->covered_ns, value.running);
	moved->uncovered_ns = advance(&last->uncovered_ns, value.enabled - value.running);
	return true;
}

/* Cheaper by a read of the clock, for a counter in the same group as the one before it. */
INLINE bool read_count(struct counter_state *counter, __u64 slot)
{
	__u64 count = bpf_perf_event_read(&counters, slot);

	if (unlikely(count >= (__u64)-MAX_ERRNO))
		return false;
	counter->moved.count = advance(&counter->last.count, count);
	counter->moved.covered_ns = counter[-1].moved.covered_ns;
	counter->moved.uncovered_ns = counter[-1].moved.uncovered_ns;
	return true;
}

INLINE void check_times(struct cpu_state *cpu, struct counter_state *counter, __u64 slot,
			__u64 elapsed_ns)
{
	struct counter_total *moved = &counter->moved;
	__u64 enabled_ns = moved->covered_ns + moved->uncovered_ns;

	if (unlikely(!enabled_ns || enabled_ns + SUSPECT_LAG_NS < elapsed_ns) &&
	    clock_has_stopped(slot, counter->enabled_ns)) {
		moved->uncovered_ns = elapsed_ns - moved->covered_ns;
		cpu->stalled = true;
	}
}

/* `after_read` says that the counter before this one was read. Returns whether this one was. */
INLINE bool counter_read(struct cpu_state *cpu, __u32 cpu_id, __u64 index, __u64 elapsed_ns,
			 bool after_read)
{
	__u64 slot = (__u64)cpu_id * config.nr_counters + index;
	struct counter_state *counter = &cpu->counters[index];

	if (after_read && !(config.group_leaders >> index & 1)) {
		if (read_count(counter, slot))
			return true;
	} else if (!cpu->counters_detached && read_with_times(counter, slot)) {
		check_times(cpu, counter, slot, elapsed_ns);
		return true;
	}
	counter->moved = (struct counter_total){ .uncovered_ns = elapsed_ns };
	return false;
}

/*
 * The time since the last read, once the first counter has been read again. Its own times save
 * reading the clock. The clock is still read once in each tick, so that the two cannot drift
 * apart and a counter that has stopped stands out.
 */
INLINE __u64 time_since_read(struct cpu_state *cpu, __u64 slot)
{
	const struct counter_total *moved = &cpu->counters[0].moved;
	bool keeps_time = config.counter_keeps_time && !moved->uncovered_ns && moved->covered_ns &&
			  moved->covered_ns < LONGEST_TICK_NS;
	__u64 tick = bpf_jiffies64(), elapsed_ns;

	if (likely(keeps_time && tick == cpu->clock_tick && cpu->read_ns == cpu->since_ns))
		return moved->covered_ns;
	elapsed_ns = read_clock(cpu) - cpu->read_ns;
	cpu->clock_tick = keeps_time ? tick : 0;
	check_times(cpu, &cpu->counters[0], slot, elapsed_ns);
	return elapsed_ns;
}

/* counters_read(), for a switch. */
INLINE void counters_read_fast(struct cpu_state *cpu, __u32 cpu_id)
{
	__u64 slot = (__u64)cpu_id * config.nr_counters, elapsed_ns;
	bool was_read = true;

	if (unlikely(config.nr_counters > FEW_COUNTERS || cpu->counters_detached ||
		     !read_with_times(&cpu->counters[0], slot))) {
		counters_read();
		return;
	}
	elapsed_ns = time_since_read(cpu, slot);
	cpu->read_ns += elapsed_ns;
#pragma unroll
	for (__u32 i = 1; i < FEW_COUNTERS; i++) {
		if (i >= config.nr_counters)
			break;
		was_read = counter_read(cpu, cpu_id, i, elapsed_ns, was_read);
	}
}

INLINE void counter_add(struct counter_total *into, const struct counter_total *from)
{
	into->count += from->count;
	into->covered_ns += from->covered_ns;
	into->uncovered_ns += from->uncovered_ns;
}

/* Adds what the counters moved by at the last read. */
INLINE void counters_charge(const struct cpu_state *cpu, struct totals *totals)
{
#pragma unroll
	for (__u32 i = 0; i < FEW_COUNTERS; i++) {
		if (i >= config.nr_counters)
			return;
		counter_add(&totals->counters[i], &cpu->counters[i].moved);
	}
	for (__u32 i = FEW_COUNTERS; i < config.nr_counters && i < MAX_COUNTERS; i++)
		counter_add(&totals->counters[i], &cpu->counters[i].moved);
}
