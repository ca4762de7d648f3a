/* SPDX-License-Identifier: BSD-2-Clause */
/* One event, resolved for each kind of CPU of a machine. Nothing here opens an event. */
#pragma once

#include <linux/perf_event.h>

#include "events/machine.h"
#include "events/pmu.h"
#include "events/table.h"

/* Room for one event as it is typed. */
#define EVENT_TEXT_SIZE 512

/* What counts the event. */
enum event_unit {
	UNIT_CORE, /* one of the core PMU's few counters */
	UNIT_SOFTWARE,
	UNIT_OTHER, /* another PMU that each CPU has, such as msr */
};

struct event_modifiers {
	bool user, kernel, hypervisor; /* none of them means all, and likewise: */
	bool host, guest;
	bool most_precise;
	uint8_t precise;
};

/* The periods that a sampler's driver takes. A zeroed one allows any. */
struct period_rule {
	uint32_t least;
	uint32_t step;
};

struct event_spec {
	struct event_info event; /* unsupported, with the reason, if no kind of CPU has it */
	struct event_code codes[CPU_KIND_LIMIT];
	struct event_modifiers modifiers;
	const struct event_def *def; /* also for a raw code that the table knows; or NULL */
	enum event_unit unit;
	char pmu[PMU_NAME_SIZE]; /* unless it is a core PMU */
	char path[128];		 /* of the file that a uprobe is in */
	bool traced;		 /* a tracepoint or uprobe, which no sampler can attach to */
	uint8_t precise[CPU_KIND_LIMIT]; /* in a plan: the precise_ip that its sampler gets */
	struct period_rule period_rule;	 /* likewise */
	int group; /* in a list: the same number above 0 for events between one pair of braces */
	bool by_number;	    /* one code for every kind of CPU, as opposed to one name */
	bool named;	    /* in a list: typed, as opposed to brought in by a preset */
	bool narrowed;	    /* in a plan: to user mode, for want of privileges */
	bool leads_default; /* in a list: the miss event of the default preset */
	bool lost_guests;   /* in a plan: narrowed to the host, since the kernel refused guests */
	bool derived;	    /* in a plan: from its group's leader, so that it takes no counter */
	int position;	    /* in a list: its index as typed, which a plan's order may not keep */
};

/* Consumes letters such as "upp". */
int event_modifiers_parse(const char *letters, struct event_modifiers *modifiers,
			  struct cacheblame_error *err);
/* Cuts ":upp", or what follows the terms of "pmu/terms/", off `text`, and adds it to `modifiers`.
 */
int event_modifiers_cut(char *text, struct event_modifiers *modifiers,
			struct cacheblame_error *err);

/* The kernel may still turn down a code that exists. */
struct event_code event_def_encode(const struct event_def *def, const struct machine *machine,
				   int kind);
void event_spec_of_def(const struct machine *machine, const struct event_def *def,
		       struct event_spec *spec);
/*
 * Resolves an event without its modifiers: a name from the table, sysfs or libpfm4, "rNNN" or
 * "pmu/terms/". `event.name` is empty unless a name= term gave one.
 */
int event_spec_resolve(const struct machine *machine, const char *text, struct event_spec *spec,
		       struct cacheblame_error *err);
/* Sets `event.encoding` from the codes and the modifiers. */
void event_spec_describe(const struct machine *machine, struct event_spec *spec);
PRINTF_LIKE(3)
void event_spec_set_absent(struct event_spec *spec, enum event_presence presence,
			   const char *reason_format, ...);

/* A bit for each kind of CPU that has the event. */
unsigned int event_spec_kinds(const struct event_spec *spec);
/* In a plan: whether its sampler has precise_ip on some kind of CPU. */
bool event_spec_is_precise(const struct event_spec *spec);
/* Whether the two cover the same CPUs and privilege levels, and `b` is the partner of `a`. */
bool event_specs_pair(const struct event_spec *a, const struct event_spec *b);
/* Whether `access` includes all that `miss` counts, so that they have a ratio and a difference. */
bool event_spec_is_subset(const struct machine *machine, const struct event_spec *miss,
			  const struct event_spec *access);

/*
 * Fills `attr` to count the event on one kind of CPU, or returns -ENOENT. On a hybrid machine a
 * task's event counts only while the task is on that kind, so open one for each kind and add them
 * up; but only one of an event whose unit is not UNIT_CORE. `attr` may point into `spec`.
 */
int event_spec_attr(const struct machine *machine, const struct event_spec *spec, int kind,
		    bool per_task, struct perf_event_attr *attr);
