/* SPDX-License-Identifier: BSD-2-Clause */
/* Tries events on one CPU of each kind: whether they open, and whether they run side by side. */
#pragma once

#include "events/spec.h"

struct probe {
	const struct machine *machine;
	struct cpu_list wanted;
	int cpus[CPU_KIND_LIMIT]; /* where each kind is tried; -1 if none of its CPUs is wanted */
	bool per_task;
	bool shared;	     /* another program's events take turns with ours */
	bool waited_in_vain; /* so later failures are believed at once */
};

/* One claim on a counter. An event that is counted and sampled makes two. */
struct counter_use {
	struct event_spec *spec;
	bool sampler;
};

#define COUNTER_USE_LIMIT (EVENT_LIMIT + SAMPLED_EVENT_LIMIT)

/* `cpus` may be NULL for all. With `per_task`, the events are the calling thread's. */
void probe_init(struct probe *probe, const struct machine *machine, const struct cpu_list *cpus,
		bool per_task);
/* The CPU that a diagnosis of the probe's events is about, or -1 for a task's events. */
int probe_cpu(const struct probe *probe, int kind);

/* Opens the event and closes it again. Returns 0 or -errno, and what was asked for in `attr`. */
int probe_open(const struct probe *probe, struct counter_use use, int kind,
	       struct perf_event_attr *attr);
/* Whether this error is about the event, as opposed to privileges or resources. */
bool probe_error_is_absence(int code);

/*
 * Returns 1 if the events run all at once on every kind of CPU, 0 if not, or -errno. If `patient`,
 * it is enough that they get their turn among another program's events.
 */
int probe_together(struct probe *probe, const struct counter_use *uses, size_t nr_uses,
		   bool patient);
/* How many copies of the event run at once on one kind of CPU, or -errno. */
int probe_free_counters(const struct probe *probe, struct event_spec *spec, int kind);
