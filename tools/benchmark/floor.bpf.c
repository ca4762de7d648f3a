// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Programs that do no more at a context switch than run, or than read two counters. */
#include "vmlinux.h"

#include <bpf/bpf_helpers.h>

char LICENSE[] SEC("license") = "Dual BSD/GPL";

/* By CPU, then by counter. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} counters SEC(".maps");

SEC("tp_btf/sched_switch")
int empty(void *ctx)
{
	return 0;
}

SEC("tp_btf/sched_switch")
int two_reads(void *ctx)
{
	__u64 slot = bpf_get_smp_processor_id() * 2ULL;
	struct bpf_perf_event_value value;

	bpf_perf_event_read_value(&counters, slot, &value, sizeof(value));
	bpf_perf_event_read_value(&counters, slot + 1, &value, sizeof(value));
	return 0;
}

/* As cacheblame reads them: in a group, the second counter's times are the first's. */
SEC("tp_btf/sched_switch")
int times_once(void *ctx)
{
	__u64 slot = bpf_get_smp_processor_id() * 2ULL;
	struct bpf_perf_event_value value;

	bpf_perf_event_read_value(&counters, slot, &value, sizeof(value));
	bpf_perf_event_read(&counters, slot + 1);
	return 0;
}
