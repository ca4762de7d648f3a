/* SPDX-License-Identifier: BSD-2-Clause */
/* A set of CPU numbers, written as the kernel writes it: "0-3,8". A zeroed one is empty. */
#pragma once

#include "base/error.h"

/* The largest NR_CPUS that a kernel can be built with. */
#define CPU_LIMIT 8192

struct cpu_list {
	uint64_t words[CPU_LIMIT / 64];
};

static inline bool cpu_list_has(const struct cpu_list *list, int cpu)
{
	return cpu >= 0 && cpu < CPU_LIMIT && list->words[cpu / 64] >> cpu % 64 & 1;
}

static inline void cpu_list_add(struct cpu_list *list, int cpu)
{
	list->words[cpu / 64] |= UINT64_C(1) << cpu % 64;
}

/* The first CPU above `cpu`, or -1. */
int cpu_list_next(const struct cpu_list *list, int cpu);
/* The highest CPU, or -1. */
int cpu_list_last(const struct cpu_list *list);
int cpu_list_count(const struct cpu_list *list);
void cpu_list_intersect(struct cpu_list *list, const struct cpu_list *other);

#define cpu_list_for_each(cpu, list) \
	for (int(cpu) = cpu_list_next(list, -1); (cpu) >= 0; (cpu) = cpu_list_next(list, cpu))

/* The CPUs that the calling thread may run on. Each returns 0 or -errno. */
int cpu_list_get_affinity(struct cpu_list *list);
int cpu_list_set_affinity(const struct cpu_list *list);

/* Parses what a user typed. An empty list is refused. */
int cpu_list_parse(const char *text, struct cpu_list *list, struct cacheblame_error *err);
/* Reads a list that the kernel wrote, which may be empty. */
int cpu_list_read(const char *path, struct cpu_list *list, struct cacheblame_error *err);
/* Reads ROOT/sys/devices/system/cpu/NAME, such as "online". The running system's root is "". */
int cpu_list_of_system(const char *root, const char *name, struct cpu_list *list,
		       struct cacheblame_error *err);
/* Returns `text`, which ends in "..." if the list did not fit. */
const char *cpu_list_format(const struct cpu_list *list, char *text, size_t size);
