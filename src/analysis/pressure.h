/* SPDX-License-Identifier: BSD-2-Clause */
/* Who missed on each shared cache, and when. This is not reload. */
#pragma once

#include "collect/snapshot.h"

struct cache_load {
	const char *cpus;
	uint64_t misses;
	bool holds_target;
};

struct pressure_slot {
	uint64_t at_ns;
	struct pressure sum;
};

/* One process or cgroup on one cache. */
struct cache_user {
	struct owner owner;
	struct cache_load *cache;
	bool in_target;
	struct pressure sum;
	ARRAY(struct pressure_slot) slots; /* in order, and only those with a sample */
};

/* Borrows from the snapshot. A zeroed one is empty. */
struct pressures {
	ARRAY(struct cache_user) list; /* heaviest first */
	DICT(const char *, struct cache_load) caches;
};

int pressures_build(struct pressures *pressures, const struct snapshot *snapshot, size_t event,
		    enum cacheblame_by by);
void pressures_free(struct pressures *pressures);
