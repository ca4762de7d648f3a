/* SPDX-License-Identifier: BSD-2-Clause */
/* From an -e list to the perf events that this machine can count and sample together. */
#pragma once

#include <linux/perf_event.h>

#include "base/cpu_list.h"
#include "base/warnings.h"
#include "events/event.h"

enum sampling_need {
	SAMPLE_NOTHING,
	SAMPLE_MISSES,	   /* what reload needs: the miss events, or else the first event */
	SAMPLE_EVERYTHING, /* a preset's misses and accesses, and each event that was named */
};

struct plan_request {
	const char *root;	     /* of sysfs and procfs; "" for the running system */
	const char *list;	     /* NULL for the default preset, or the faults without a PMU */
	const struct cpu_list *cpus; /* NULL for all */
	enum sampling_need sampling;
	/* Plan for a task's events. The probe then takes no privileges beyond those of the events.
	 */
	bool per_task;
	/* Neither drop nor multiplex: share the events out over as many runs as they need. */
	bool in_rounds;
	/*
	 * Make do with the caller's privileges. An event that may not count the kernel counts user
	 * mode, one that is refused is not counted, and the plan may have no present event.
	 */
	bool makes_do;
	/* Go without a preset's least wanted events, where they would take the last free counter.
	 */
	bool leaves_a_counter;
	/* Also sample data addresses. The events for that may be sampled without being present. */
	bool data;
	bool kernel_decodes_ibs;
};

struct event_plan {
	struct event_info events[EVENT_LIMIT];
	/* For a present event, the first event of its group. A group's events are consecutive. */
	int leader[EVENT_LIMIT];
	size_t nr_events;
	/* With `in_rounds`, the run in which a present event is counted; otherwise 0. */
	int round[EVENT_LIMIT];
	int nr_rounds;
	bool multiplexed; /* the events are known to be multiplexed on the counters */
	struct warnings warnings;
	struct event_list *list; /* see event_plan_list() */
	bool per_task;
	int reservation; /* see probe_reserve_pmu(); close it once the events are open for good */
};

/*
 * Probes the machine, and fits counting and sampling events into the counters that are free. At
 * least one event of the plan is present, and with SAMPLE_EVERYTHING at least one is sampled. The
 * events of a group exist on the same CPUs. Free it with event_plan_free().
 */
int event_plan_make(const struct plan_request *request, struct event_plan **plan,
		    struct cacheblame_error *err);
void event_plan_free(struct event_plan *plan);
DEFINE_CLEANUP(struct event_plan *, event_plan_free)

/*
 * Fills `attr` with the event's encoding on `cpu` and its modifiers. Only a sampler gets
 * precise_ip, at the level that the probe found to work. Returns -ENOENT if that kind of CPU
 * lacks the event.
 */
int event_plan_attr(const struct event_plan *plan, size_t event, int cpu, bool sampler,
		    struct perf_event_attr *attr);

/* The same for the event that has to lead the group of this one's sampler; mostly -ENOENT. */
int event_plan_helper_attr(const struct event_plan *plan, size_t event, int cpu,
			   struct perf_event_attr *attr);

/* The events as they were resolved, in the plan's order, for event_spec_attr(). */
const struct event_list *event_plan_list(const struct event_plan *plan);
