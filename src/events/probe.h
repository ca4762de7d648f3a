/* SPDX-License-Identifier: BSD-2-Clause */
/* Tries events on one CPU of each kind: whether they open, and whether they run side by side. */
#pragma once

#include "events/spec.h"

/* One claim on a counter. An event that is counted and sampled makes two. */
struct counter_use {
	struct event_spec *spec;
	bool sampler;
};

#define RESERVED_USE_LIMIT 3

struct probe {
	const struct machine *machine;
	struct cpu_list wanted;
	int cpus[CPU_KIND_LIMIT]; /* where each kind is tried; -1 if none of its CPUs is wanted */
	bool per_task;
	bool shared;	     /* another program's events are multiplexed with ours */
	bool keeps_one_free; /* every trial must leave a general counter unused */
	int live_counters;   /* where a hypervisor shows more than it has; otherwise 0 */
	bool waited_in_vain; /* so later failures are believed at once */
	struct counter_use reserved[RESERVED_USE_LIMIT]; /* every trial runs beside these */
	size_t nr_reserved;
};

#define COUNTER_USE_LIMIT (EVENT_LIMIT + SAMPLED_EVENT_LIMIT)

/*
 * Opens an event that is never enabled, or returns -errno. Intel's driver builds every CPU's
 * buffers when a machine's first event opens, and without this would do so for each trial.
 */
int probe_reserve_pmu(void);

/* A generic event, in the modes that need no privileges and that every PMU accepts. */
struct event_spec probe_own_event(const struct machine *machine, const char *name);

/* `cpus` may be NULL for all. With `per_task`, the events are the calling thread's. */
void probe_init(struct probe *probe, const struct machine *machine, const struct cpu_list *cpus,
		bool per_task);
/* The CPU that a diagnosis of the probe's events is about, or -1 for a task's events. */
int probe_cpu(const struct probe *probe, int kind);

/* Opens the event and closes it again. Returns 0 or -errno, and what was asked for in `attr`. */
int probe_open(const struct probe *probe, struct counter_use use, int kind,
	       struct perf_event_attr *attr);
/* The same for a count. Where the kernel refuses to include guests, it narrows `spec` to the host.
 */
int probe_open_counter(const struct probe *probe, struct event_spec *spec, int kind,
		       struct perf_event_attr *attr);
bool probe_opens_behind(const struct probe *probe, struct event_spec *leader,
			struct event_spec *member, int kind);
/* Whether the event's sampler both opens with this period and can be changed to it. */
bool probe_takes_period(const struct probe *probe, struct event_spec *spec, int kind,
			uint64_t period);
/* Whether this error is about the event, as opposed to privileges or resources. */
bool probe_error_is_absence(int code);

/*
 * Returns 1 if the events run all at once on every kind of CPU, 0 if not, or -errno. If `patient`,
 * it is enough that they get their turn among another program's events.
 */
int probe_together(struct probe *probe, const struct counter_use *uses, size_t nr_uses,
		   bool patient);

struct probe_reading {
	uint64_t value, enabled_ns, running_ns;
};

/* Of an event that was opened with both times. All zeroes if the read fails. */
struct probe_reading probe_read(int fd);

struct copies {
	int count;
	uint64_t values[COUNTER_USE_LIMIT];
};

/* `fd` is the first copy's. */
typedef void probe_work(int fd, void *context);

/*
 * Runs `first` on the calling thread, with as many copies of `rest` as there are free counters for
 * on that kind of CPU, and reads them all after `work`. `rest` and `work` may be NULL.
 */
void probe_copies(const struct machine *machine, int kind, struct event_spec *first,
		  struct event_spec *rest, probe_work *work, void *context, struct copies *copies);
