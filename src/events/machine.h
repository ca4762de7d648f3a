/* SPDX-License-Identifier: BSD-2-Clause */
/* A machine's kinds of CPU, as sysfs and procfs describe them. Nothing here opens an event. */
#pragma once

#include "base/cpu_list.h"
#include "events/cpu_model.h"
#include "events/pmu.h"

/* Hybrid CPUs have up to four. */
#define CPU_KIND_LIMIT 8

/* The CPUs that one core PMU serves. */
struct cpu_kind {
	char pmu[PMU_NAME_SIZE]; /* "cpu", "cpu_atom", "armv8_cortex_a55" */
	uint32_t type;		 /* for perf_event_attr */
	long branch_depth;	 /* of its branch recorder; 0 without one */
	struct cpu_model model;
	struct cpu_list cpus; /* those that are online */
};

struct machine {
	char root[1024];
	/* Ordered by their first CPU. Without a PMU, there is one kind that has every CPU. */
	struct cpu_kind kinds[CPU_KIND_LIMIT];
	int nr_kinds;
	bool has_pmu;
	/* The preset that `default` measures in place of `llc`, once that is found not to work. */
	const char *default_cache;
};

/* `root` is where sysfs and procfs are; "" for the running system. */
int machine_read(const char *root, struct machine *machine, struct cacheblame_error *err);
/* The kind of `cpu`, also if it came online after machine_read(), or -1. */
int machine_kind_of_cpu(const struct machine *machine, int cpu);
/* Whether an overflow may be an ordinary interrupt, which waits while those are off. */
bool machine_masks_overflows(const struct machine *machine);
/* The kind that has this PMU, or -1. */
int machine_kind_of_pmu(const struct machine *machine, const char *pmu);
