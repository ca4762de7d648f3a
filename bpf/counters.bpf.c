// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "bpf/counters.h"

/*
 * Where the kernel does not trust perf's clock, it holds it still while a tick is overdue. The
 * clock event shows that. It is pinned, so it gives an error once its CPU has been unplugged.
 */
INLINE bool all_clocks_stand_still(void)
{
	__u32 slot =
		CLOCK_EVENT_SLOT(config.nr_cpus, config.nr_counters, bpf_get_smp_processor_id());
	struct bpf_perf_event_value first, second;

	return !bpf_perf_event_read_value(&counters, slot, &first, sizeof(first)) &&
	       !bpf_perf_event_read_value(&counters, slot, &second, sizeof(second)) &&
	       first.enabled == second.enabled;
}

/*
 * An event that was unplugged or failed still reads without an error, but its clock stands still.
 * A second read tells that from a virtual CPU that was merely paused between two instructions.
 */
__noinline int clock_has_stopped(__u64 slot, __u64 enabled_ns)
{
	struct bpf_perf_event_value again;

	if (all_clocks_stand_still())
		return false;
	return bpf_perf_event_read_value(&counters, slot, &again, sizeof(again)) ||
	       again.enabled == enabled_ns;
}

__noinline int counter_read_noinline(__u32 index, __u64 elapsed_ns, int after_read)
{
	__u32 cpu_id = bpf_get_smp_processor_id();
	struct cpu_state *cpu = array_at(&cpus, cpu_id);
	__u64 bounded = index;

	barrier_var(bounded);
	return cpu && bounded < MAX_COUNTERS &&
	       counter_read(cpu, cpu_id, bounded, elapsed_ns, bounded && after_read);
}

__noinline int counters_read(void)
{
	struct cpu_state *cpu = this_cpu();
	int was_read = false;
	__u64 elapsed_ns;

	if (!cpu)
		return 0;
	elapsed_ns = read_clock(cpu) - cpu->read_ns;
	cpu->read_ns += elapsed_ns;
	cpu->clock_tick = 0;
	for (__u32 i = 0; i < config.nr_counters && i < MAX_COUNTERS; i++)
		was_read = counter_read_noinline(i, elapsed_ns, was_read);
	return 0;
}
