/* SPDX-License-Identifier: BSD-2-Clause */
/* PMUs as sysfs describes them: their types, the terms of their events, and their named events. */
#pragma once

#include "base/error.h"

#define PMU_NAME_SIZE 64
/* Below the root. */
#define PMU_DIRECTORY "/sys/bus/event_source/devices"

/* The part of perf_event_attr that selects an event. */
struct event_code {
	uint64_t config[3]; /* config, config1 and config2 */
	uint32_t type;
	bool exists;
	bool has_factor; /* in sysfs, from its count to the unit that its name means */
};

/* A return other than 0 ends the walk, and is the walk's result. */
typedef int name_visitor(const char *name, void *context);

/* These walk in the order of the names. A directory that is missing is empty. */
int pmu_for_each(const char *root, name_visitor *visit, void *context);
int pmu_for_each_event(const char *root, const char *pmu, name_visitor *visit, void *context);

/* Returns -ENOENT if there is no such PMU. */
int pmu_type(const char *root, const char *pmu, uint32_t *type);
/* Whether it counts for a package or a device, so that no task can be charged. */
bool pmu_is_uncore(const char *root, const char *pmu);
bool pmu_has_event(const char *root, const char *pmu, const char *event);
bool pmu_has_capability(const char *root, const char *pmu, const char *name);

/* Encodes terms such as "event=0x2e,umask=0x41,inv" or "mem-loads,ldlat=30". Later ones win. */
int pmu_encode(const char *root, const char *pmu, const char *terms, struct event_code *code,
	       struct cacheblame_error *err);
/* Reads "r412e" or "r0x412e". */
bool raw_code_parse(const char *text, uint64_t *config);
