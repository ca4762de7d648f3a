// SPDX-License-Identifier: BSD-2-Clause
#include "collect/caches.h"

#include <limits.h>

#include "base/sysfile.h"

#define CPU_DIRECTORY "%s/sys/devices/system/cpu/cpu%d"

/* The sysfs index of the CPU's cache at `level`, or of its outermost if that is 0. -1 if none. */
static int find_cache(const char *root, int cpu, long level, const char *unwanted_type)
{
	long outermost = 0, its_level;
	int found = -1;
	char type[32];

	for (int index = 0;
	     !sysfile_read_long(&its_level, CPU_DIRECTORY "/cache/index%d/level", root, cpu, index);
	     index++) {
		sysfile_read(type, sizeof(type), CPU_DIRECTORY "/cache/index%d/type", root, cpu,
			     index);
		if (!streq(type, unwanted_type) &&
		    (level ? its_level == level : its_level > outermost)) {
			outermost = its_level;
			found = index;
		}
	}
	return found;
}

void cache_sharers(const char *root, const struct event_info *event, int cpu,
		   const struct cpu_list *all, struct cpu_list *sharers)
{
	/* A software event stands in for the last level. TLBs and predictors belong to a core. */
	bool last_level = event->level == LEVEL_LLC || event->source == SOURCE_SOFTWARE;
	char path[PATH_MAX];
	int index = -1;

	if (last_level)
		index = find_cache(root, cpu, 0, "Instruction");
	else if (event->level == LEVEL_L1D || event->level == LEVEL_L2)
		index = find_cache(root, cpu, event->level == LEVEL_L2 ? 2 : 1, "Instruction");
	else if (event->level == LEVEL_L1I)
		index = find_cache(root, cpu, 1, "Data");

	if (index >= 0)
		snprintf(path, sizeof(path), CPU_DIRECTORY "/cache/index%d/shared_cpu_list", root,
			 cpu, index);
	else
		snprintf(path, sizeof(path), CPU_DIRECTORY "/topology/thread_siblings_list", root,
			 cpu);
	if (index < 0 && last_level)
		*sharers = *all;
	else if (cpu_list_read(path, sharers, NULL))
		*sharers = (struct cpu_list){};
	cpu_list_add(sharers, cpu);
}

struct topology topology_read(const char *root)
{
	struct topology topology = {};
	struct cpu_list online;
	char path[PATH_MAX];

	if (!cpu_list_of_system(root, "online", &online, NULL))
		cpu_list_format(&online, topology.online_cpus, sizeof(topology.online_cpus));
	/* The kernel makes the mount point only if the CPU has something to control. */
	snprintf(path, sizeof(path), "%s/sys/fs/resctrl", root);
	topology.has_resctrl = access(path, F_OK) == 0;
	return topology;
}
