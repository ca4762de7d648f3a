/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What several tables show has one title, key and help here. Each opens a column's descriptor:
 * table_column(table, RELOAD_COLUMN, .cell = reload).
 */
#pragma once

#include "output/table/table.h"

/* clang-format off */
#define SAMPLES_COLUMN "SAMPLES", "samples", .adds = true, \
	.help = "the samples behind the estimate"
#define MISS_RATIO_COLUMN "MISS%", "miss_ratio", .alias = "ratio", \
	.help = "misses as a share of accesses"
#define ON_CPU_COLUMN "ON-CPU", "on_cpu_ns", .adds = true, \
	.help = "time spent running"
#define OFF_CPU_COLUMN "OFF-CPU", "off_cpu_ns", .adds = true, \
	.help = "time spent waiting, summed over threads"
#define WEIGHT_SHARE_COLUMN "SHARE", NULL, .adds = true, .bar = true, \
	.help = "the share of the profile's weight"
#define SELF_COLUMN "SELF", NULL, .adds = true, .bar = true, \
	.help = "the share of the weight that fell in the function or line itself"
#define TOTAL_COLUMN "TOTAL", NULL, .bar = true, \
	.help = "the share of the weight, with all that it calls"
#define INTERRUPTS_COLUMN "IRQ%", "interrupt_share", .alias = "interrupts", \
	.help = "the share that interrupts and softirqs took"
#define RELOAD_COLUMN "WAKING", "reload", .adds = true, \
	.help = "misses above the warm rate after waking: refill or new work"
#define RELOAD_STATE_COLUMN "STATE", "reload_state", .json = "reload_states.*", \
	.help = "estimate, lower-bound or unknown"
#define STEADY_COLUMN "STEADY", "steady", .json = "reload_split.*.steady", .adds = true, \
	.help = "misses that a warm cache would have had too"
#define SLEPT_COLUMN "SLEPT", "after_sleep", .json = "reload_split.*.after_sleep", .adds = true, \
	.help = "those after sleeping"
#define PREEMPTED_COLUMN "PREEMPTED", "after_preemption", \
	.json = "reload_split.*.after_preemption", .adds = true, \
	.help = "those after being preempted"
#define MIGRATED_COLUMN "MIGRATED", "after_migration", \
	.json = "reload_split.*.after_migration", .adds = true, \
	.help = "those after moving to another CPU"
#define EVIDENCE_COLUMN "EVIDENCE", "evidence", .since = 1, \
	.help = "possible, observed or not-seen"
#define CAUSED_SHARE_COLUMN "CAUSED%", "caused_share", .since = 1, \
	.help = "the share of the victim's misses that would vanish without the evictor"
#define SLOWDOWN_COLUMN "SLOWER", "slowdown", .since = 1, \
	.help = "how much more CPU time the victim needs for each unit of work because of the evictor"
/* clang-format on */
