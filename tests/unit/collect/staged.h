/* SPDX-License-Identifier: BSD-2-Clause */
/* Snapshots made by hand. */
#pragma once

#include "collect/snapshot.h"

enum {
	STAGED_MISSES,
	STAGED_ACCESSES,
	STAGED_CYCLES,
	STAGED_EVENTS
};

/* Of one CPU, with hardware events that are present and not sampled. */
static inline struct snapshot *staged_snapshot(void)
{
	static const struct event_info events[STAGED_EVENTS] = {
		{ .name = "misses", .role = ROLE_MISS, .subset_of = STAGED_ACCESSES },
		{ .name = "accesses", .role = ROLE_ACCESS, .subset_of = -1 },
		{ .name = "cycles", .role = ROLE_CYCLES, .subset_of = -1 },
	};
	struct snapshot *snapshot = snapshot_new(events, STAGED_EVENTS);

	assert_non_null(snapshot);
	snapshot->nr_cpus = 1;
	snapshot->whole_machine = true;
	return snapshot;
}

static inline struct owner staged_process(int pid, const char *comm, const char *cgroup)
{
	struct owner owner = owner_of_kind(CACHEBLAME_KIND_TASK);

	owner.pid = pid;
	owner.comm = comm;
	owner.cgroup = cgroup;
	return owner;
}

static inline void stage_count(struct snapshot *snapshot, struct owner owner, size_t event,
			       struct count count)
{
	snapshot_task(snapshot, owner)->counts[event] = count;
}
