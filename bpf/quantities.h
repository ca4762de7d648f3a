/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What is summed for each task beside its counters. This list gives the fields of the programs'
 * totals and of a snapshot's rows, the keys in JSON and in profiles, the columns and the metrics.
 * Add new ones at the end.
 */
#pragma once

/* X(id, name, unit, what it is charged for, column heading, help) */
#define FOR_EACH_QUANTITY(X)                                                                    \
	X(ON_CPU, on_cpu_ns, NS, SLICES, "ON-CPU", "time spent running")                        \
	X(OFF_CPU, off_cpu_ns, NS, WAITS, "OFF-CPU", "time spent waiting, summed over threads") \
	X(RUNQUEUE, runqueue_ns, NS, WAITS, "RUNQUEUE", "the waiting that was for a free CPU")  \
	X(SWITCHES, switches, COUNT, SLICES, "SWITCHES", "times that a thread left a CPU")

#define QUANTITY_ID(id, ...) QUANTITY_##id,

enum quantity {
	FOR_EACH_QUANTITY(QUANTITY_ID) NR_QUANTITIES
};

#define QUANTITY_FIELD(id, name, ...) __UINT64_TYPE__ name;

/* Members of a struct, which can be reached by name or by enum quantity. */
#define QUANTITY_FIELDS                                    \
	union {                                            \
		struct {                                   \
			FOR_EACH_QUANTITY(QUANTITY_FIELD)  \
		};                                         \
		__UINT64_TYPE__ quantities[NR_QUANTITIES]; \
	}
