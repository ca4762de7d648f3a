/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The maps and variables. They are weak, so that the linker folds every file's into one. */
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "bpf/shared.h"

#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))

/* libbpf has these from 1.6 on. */
#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

/*
 * Work off the common path is done in global functions, which the verifier checks once instead of
 * along every path that leads to them: that makes loading several times faster. Before 5.12 they
 * can take and return only numbers.
 *
 * Every other function is inlined. A static one that is really called can make the verifier of
 * 6.1 lose track of its caller's values, and silently delete code that it takes to be dead.
 */

/* Each file uses some of a header's functions. */
#define INLINE static __always_inline __attribute__((unused))

const volatile struct config config __weak = {};
volatile struct control control __weak = {};

/* The loader sets every size that is missing here. */

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, __u32);
	__type(value, struct cpu_state);
} cpus __weak SEC(".maps");

/* By CPU, then by counter. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} counters __weak SEC(".maps");

/* Of struct task_entry. Preallocated: allocating under the run-queue lock can deadlock. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(key_size, sizeof(__u64));
} tasks __weak SEC(".maps");

/* Zeroes to start an entry from, which is too large for the stack. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct task_entry);
} blank_entry __weak SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} notices __weak SEC(".maps");

/* What the user asked for, in the loader's ids. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, struct wanted);
	__type(value, __u8);
} wanted __weak SEC(".maps");

/* A bit for every possible process and thread, so that the target can never be full. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, __u64);
} marks __weak SEC(".maps");

/* Remembers, as id << 1 | verdict, whether a cgroup lies below a wanted one. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, CGROUP_VERDICTS);
	__type(key, __u32);
	__type(value, __u64);
} cgroup_verdicts __weak SEC(".maps");

/* One for each context: on 5.10, an NMI that updates a map in mid-update can deadlock. */
struct agg_map {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, struct agg_key);
	__type(value, struct agg_value);
};

struct agg_map sample_aggs __weak SEC(".maps");
struct agg_map wait_aggs __weak SEC(".maps");

/* Samples with a data address. One that finds no room here goes to sample_aggs without it. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, struct data_key);
	__type(value, struct data_value);
} data_aggs __weak SEC(".maps");

/* Hashes of process and line. A collision costs only some loads that hit. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, __u64);
} contended_lines __weak SEC(".maps");

/* Of struct stack_record, by CPU and then by context. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(__u32));
} stack_scratch __weak SEC(".maps");

#define OUTSIDERS 8192

/* By tid: see task_is_known_outsider(). A collision costs only the slow path. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, OUTSIDERS);
	__type(key, __u32);
	__type(value, __u64);
} outsiders __weak SEC(".maps");

#define SENT_STACKS 16384

/* Ids that the loader has the frames of. A collision costs only sending a stack again. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, SENT_STACKS);
	__type(key, __u32);
	__type(value, __u64);
} sent_stacks __weak SEC(".maps");

/* Rings of config.history_length, end to end. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, struct recent_miss);
} history __weak SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, struct history_head);
} history_heads __weak SEC(".maps");

INLINE void *array_at(void *map, __u32 index)
{
	return bpf_map_lookup_elem(map, &index);
}

INLINE struct cpu_state *this_cpu(void)
{
	return array_at(&cpus, bpf_get_smp_processor_id());
}

/* Waking the loader costs a switch, so a ring does that only once it is a quarter full. */
INLINE bool ring_is_filling(void *ring)
{
	return bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) >
	       bpf_ringbuf_query(ring, BPF_RB_RING_SIZE) / 4;
}

INLINE bool send_notice(void *notice, __u64 size)
{
	__u64 wakeup = ring_is_filling(&notices) ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;

	return bpf_ringbuf_output(&notices, notice, size, wakeup) == 0;
}

INLINE void wake_loader(void)
{
	__u32 notice = NOTICE_WAKE;

	if (control.loader_woken)
		return;
	control.loader_woken = true;
	/* In an NMI the ring's lock is only tried, so the next caller must try again. */
	if (bpf_ringbuf_output(&notices, &notice, sizeof(notice), BPF_RB_FORCE_WAKEUP))
		control.loader_woken = false;
}

/* Has the loader flush every CPU, and review every waiting task. */
INLINE void report_moved_tasks(void)
{
	control.tasks_moved = true;
	if (config.by_cgroup || config.by_comm)
		control.may_have_left_target = true;
	wake_loader();
}

/* Brackets a program that runs with interrupts on, so that no flush lands inside it. */
INLINE void context_enter(struct cpu_state *cpu, enum context context)
{
	cpu->nesting[context]++;
	barrier();
}

INLINE void context_leave(struct cpu_state *cpu, enum context context)
{
	barrier();
	cpu->nesting[context]--;
}
