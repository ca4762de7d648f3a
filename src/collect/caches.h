/* SPDX-License-Identifier: BSD-2-Clause */
/* Which CPUs share the cache that an event is about. */
#pragma once

#include "base/cpu_list.h"
#include "collect/snapshot.h"

/*
 * Reads ROOT/sys/devices/system/cpu. Where that does not say, a first or second level is taken to
 * be the CPU's own, and the last to be shared by `all`. The result always includes `cpu`.
 */
void cache_sharers(const char *root, const struct event_info *event, int cpu,
		   const struct cpu_list *all, struct cpu_list *sharers);

struct topology topology_read(const char *root);
