/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A core PMU for a throwaway x86-64 guest. Never load it on a real machine.
 *
 * The kernel groups, multiplexes, pins and throttles its events as it would a real PMU's, and
 * overflows arrive in a real NMI. But counts move only when a workload says so, so they are known.
 */
#pragma once

#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/version.h>

#include "events.h"
#include "testpmu.h"

#define MAX_COUNTERS 64

/* settings.c */

struct event_set {
	bool all;
	unsigned int nr;
	u64 events[64];
};

struct settings {
	unsigned long efficiency_cpus;
	unsigned int counters;
	unsigned int held;
	bool clock;
	unsigned int max_precise;
	unsigned int branches;
	struct event_set lacking;
	unsigned long lacking_cpus;
	struct event_set frozen;
	struct event_set silent;
	struct event_set failing;
	unsigned int cache_lines;
	unsigned int cache_shared;
	unsigned int miss_ns;
};

extern struct settings settings;

bool event_set_has(const struct event_set *set, u64 event);

/* pmu.c */

int pmu_register(void);
/* Has the kernel take every event off the counters and place them anew. */
void pmu_reschedule(void);

/* counting.c */

/* Which event this is, as in events.h. */
#define event_id(event) ((event)->hw.config)
/* An event that needs no counter; see pmu_reschedule(). */
#define NUDGE_CONFIG 0xfeedfeedULL

struct injection {
	u64 event;
	u64 count;
	bool in_kernel;
	unsigned int nr_calls;
	const struct testpmu_call *calls;
};

int counting_init(void);
int counter_add(struct perf_event *event, int flags);
void counter_del(struct perf_event *event, int flags);
void counter_start(struct perf_event *event, int flags);
void counter_stop(struct perf_event *event, int flags);
void counter_read(struct perf_event *event);
/* Counts events on this CPU. Interrupts must be off. */
void inject(const struct injection *injection);

/* cache_model.c */

int cache_model_init(void);
void cache_model_reset(void);
long cache_model_touch(const struct testpmu_touch *touch);
