/* SPDX-License-Identifier: BSD-2-Clause */
/* The events that have a name of their own, and what each of them is on each family of CPU. */
#pragma once

#include "events/cpu_model.h"
#include "events/event.h"

enum event_category {
	CATEGORY_PRESET,
	CATEGORY_HARDWARE,
	CATEGORY_CACHE,
	CATEGORY_MODEL, /* ours, encoded for each family */
	CATEGORY_SOFTWARE,
	CATEGORY_PMU,	 /* named in sysfs */
	CATEGORY_VENDOR, /* named by libpfm4 */
};

struct event_def {
	const char *name;
	const char *alias;
	const char *meaning;
	const char *partner;	/* counted in one group with it: a miss event's access event */
	const char *tracepoint; /* whose id takes the place of `config` */
	const char *filter;	/* which of its hits count, or NULL for all */
	uint64_t config;
	enum event_category category;
	enum cache_level level;
	enum event_role role;
	unsigned int subset_on; /* the families on which its partner includes all that it counts */
	bool nanoseconds;
	bool kernel_only; /* it happens in the scheduler, so user mode has none */
};

/* Where a family departs from the definition, or adds to it. */
struct event_variant {
	const char *name;
	unsigned int families;
	uint32_t code;	       /* the raw event, which the kernel itself picks for a generic one */
	const char *meaning;   /* or NULL */
	const char *listed_as; /* the CPU has it only if sysfs lists this name */
	enum cache_level level;
};

extern const struct event_def event_defs[];
extern const size_t nr_event_defs;

/* By any of perf's spellings, in either case. These return NULL when there is none. */
const struct event_def *event_def_find(const char *name);
const struct event_def *event_def_of_code(enum cpu_family family, uint64_t code);
const struct event_variant *event_variant_find(const struct event_def *def, enum cpu_family family);
