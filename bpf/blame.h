/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Each cache's recent miss samples, and drawing from them who evicted a task during its wait. */
#pragma once

#include "bpf/maps.h"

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
	struct history_head *head = array_at(&history_heads, ring);
	struct recent_miss *miss = head ? history_at(ring, head->position++) : NULL;
	struct recent_miss fresh = { .time_ns = now, .process = *process };

	if (!miss)
		return;
	__builtin_memcpy(fresh.comm, __builtin_assume_aligned(comm, 8), COMM_SIZE);
	fresh.cpu = bpf_get_smp_processor_id();
	fresh.check = miss_check(&fresh);
	*miss = fresh;
}

/* Lets the ring's misses during the running task's last wait take part in cpu->draw. */
int history_draw(__u32 ring);

/*
 * Samples weigh the same, so drawing one picks a task in proportion to its misses in the wait.
 * Returns the strength of that vote, up to FULL_VOTE.
 */
INLINE __u64 draw_evictor(struct cpu_state *cpu, __u32 sampler, struct process_key *evictor,
			  char *comm)
{
	const struct sampler_state *state = &cpu->samplers[sampler];
	struct cpu_state *left = array_at(&cpus, cpu->resume.from_cpu);
	struct evictor_draw *draw = &cpu->draw;
	struct recent_miss *drawn, copy;

	*evictor = (struct process_key){ .kind = PROCESS_UNSAMPLED };
	if (!left || !state->nr_histories)
		return FULL_VOTE;
	if (left->samplers[sampler].cache != state->cache) {
		evictor->kind = PROCESS_MIGRATION;
		return FULL_VOTE;
	}

	*draw = (struct evictor_draw){ .others_ran = cpu->resume.others_ran };
	for (__u32 i = 0; i < config.most_history_rings && i < state->nr_histories; i++)
		history_draw(state->first_history + i);
	if (!draw->candidates) {
		if (!draw->others_ran)
			evictor->kind = PROCESS_IDLE;
		return FULL_VOTE;
	}

	drawn = history_at(draw->ring, draw->position);
	if (!drawn)
		return FULL_VOTE;
	copy = *drawn;
	if (copy.check != miss_check(&copy) || copy.time_ns >= cpu->resume.at_ns)
		return FULL_VOTE;
	*evictor = copy.process;
	__builtin_memcpy(__builtin_assume_aligned(comm, 8), copy.comm, COMM_SIZE);
	return min(draw->candidates, FULL_VOTE);
}
