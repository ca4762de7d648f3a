/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Each cache's recent miss samples, and drawing from them who evicted a task during its wait. */
#pragma once

#include "bpf/maps.h"

#define HISTORY_SEARCH_STEPS 14
/* A CPU that was sampled this shortly before a wait is taken to have gone on running in it. */
#define RECENT_NS 8000000
#define RECENT_ENTRIES 8

INLINE struct recent_miss *history_at(__u32 ring, __u64 position)
{
	__u32 length = config.history_length;

	return array_at(&history, ring * length + (position & (length - 1)));
}

INLINE __u32 miss_check(const struct recent_miss *miss)
{
	const __u64 *comm = (const __u64 *)miss->comm;
	__u64 sum = miss->time_ns + miss->process.start_ns + miss->process.cgroup_id * 31 +
		    miss->process.pid + comm[0] + comm[1];

	return sum ^ sum >> 32;
}

/* Two CPUs may take the same position. That drops one sample, and saves every sample a lock. */
INLINE void history_append(__u32 ring, const struct process_key *process, const char *comm,
			   __u64 now)
{
	__u64 *head = array_at(&history_heads, ring);
	struct recent_miss *miss = head ? history_at(ring, (*head)++) : NULL;
	struct recent_miss fresh = { .time_ns = now, .process = *process };

	if (!miss)
		return;
	__builtin_memcpy(fresh.comm, __builtin_assume_aligned(comm, 8), COMM_SIZE);
	fresh.cpu = bpf_get_smp_processor_id();
	fresh.check = miss_check(&fresh);
	*miss = fresh;
}

/* The first position that is not before `time_ns`, between the oldest one kept and `head`. */
INLINE __u64 history_search(__u32 ring, __u64 head, __u64 time_ns)
{
	__u64 position = head;

	/* Steps back by halves. Entries never written have time 0, and so stop it. */
	for (int bit = HISTORY_SEARCH_STEPS - 1; bit >= 0; bit--) {
		struct recent_miss *miss;
		__u64 earlier;

		if (1U << bit >= config.history_length)
			continue;
		miss = history_at(ring, position - (1ULL << bit));
		if (!miss)
			break;
		earlier = miss->time_ns - time_ns;
		barrier_var(earlier);
		position -= (~earlier >> 63) << bit;
	}
	return position;
}

INLINE bool other_cpu_was_busy(__u32 ring, __u64 position, __u64 from_ns)
{
	__u32 cpu_id = bpf_get_smp_processor_id();

	for (int back = 1; back <= RECENT_ENTRIES; back++) {
		struct recent_miss *miss = history_at(ring, position - back);

		if (!miss || miss->time_ns + RECENT_NS < from_ns)
			break;
		if (miss->cpu != cpu_id && miss->process.kind == PROCESS_TASK)
			return true;
	}
	return false;
}

/*
 * Samples weigh the same, so drawing one picks a task in proportion to its misses in the wait.
 * Returns the strength of that vote, up to FULL_VOTE.
 */
INLINE __u64 draw_evictor(const struct resume *resume, __u32 sampler,
			  const struct sampler_state *state, struct process_key *evictor,
			  char *comm)
{
	struct cpu_state *left = array_at(&cpus, resume->from_cpu);
	__u64 *head = array_at(&history_heads, state->history);
	struct recent_miss *drawn, copy;
	__u64 first, end;

	*evictor = (struct process_key){ .kind = PROCESS_UNSAMPLED };
	if (!left || !head)
		return FULL_VOTE;
	if (left->samplers[sampler].cache != state->cache) {
		evictor->kind = PROCESS_MIGRATION;
		return FULL_VOTE;
	}

	end = *head;
	first = history_search(state->history, end, resume->exposed_ns);
	end = history_search(state->history, end, resume->at_ns);
	if ((__s64)(end - first) <= 0) {
		if (!resume->others_ran &&
		    !other_cpu_was_busy(state->history, first, resume->exposed_ns))
			evictor->kind = PROCESS_IDLE;
		return FULL_VOTE;
	}

	drawn = history_at(state->history, first + bpf_get_prandom_u32() % (end - first));
	if (!drawn)
		return FULL_VOTE;
	copy = *drawn;
	if (copy.check != miss_check(&copy) || copy.time_ns >= resume->at_ns)
		return FULL_VOTE;
	*evictor = copy.process;
	__builtin_memcpy(__builtin_assume_aligned(comm, 8), copy.comm, COMM_SIZE);
	return min(end - first, FULL_VOTE);
}
