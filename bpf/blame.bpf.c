// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Searching one ring of recent misses for those that fell in a wait. */
#include "bpf/blame.h"

#define HISTORY_SEARCH_STEPS 14
/* A CPU that was sampled this shortly before a wait is taken to have gone on running in it. */
#define RECENT_NS 8000000
#define RECENT_ENTRIES 8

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

__noinline int history_draw(__u32 ring)
{
	struct history_head *head = array_at(&history_heads, ring);
	struct cpu_state *cpu = this_cpu();
	struct evictor_draw *draw;
	__u64 first, end, pick;

	if (!config.blame_samplers || !head || !cpu)
		return 0;
	draw = &cpu->draw;
	end = head->position;
	first = history_search(ring, end, cpu->resume.exposed_ns);
	end = history_search(ring, end, cpu->resume.at_ns);
	if ((__s64)(end - first) <= 0) {
		if (!draw->others_ran)
			draw->others_ran = other_cpu_was_busy(ring, first, cpu->resume.exposed_ns);
		return 0;
	}

	/* Reservoir sampling: the misses of all the rings are equally likely in the end. */
	draw->candidates += end - first;
	pick = bpf_get_prandom_u32() % draw->candidates;
	if (pick < end - first) {
		draw->ring = ring;
		draw->position = first + pick;
	}
	return 0;
}
