// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "bpf/counters.h"

__noinline int counter_read_apart(__u32 index, __u64 elapsed_ns, int have_times)
{
	__u32 cpu_id = bpf_get_smp_processor_id();
	struct cpu_state *cpu = array_at(&cpus, cpu_id);
	__u64 bounded = index;

	barrier_var(bounded);
	return cpu && bounded < MAX_COUNTERS &&
	       counter_read(cpu, cpu_id, bounded, elapsed_ns, have_times);
}
