/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Every view of a profile: its constant, its name, the function that writes it, and what it shows.
 * `folds` says that it is made of stacks, and `groups` that it takes --by.
 */
#pragma once

/* clang-format off */
#define FOR_EACH_VIEW(VIEW) \
	VIEW(SUMMARY, "summary", summary_view, "findings, and what they rest on", .folds = true) \
	VIEW(FUNCTIONS, "functions", functions_view, "the weight of each function", .folds = true) \
	VIEW(LINES, "lines", lines_view, "the weight of each source line") \
	VIEW(SOURCE, "source", source_view, "the hot functions' source, with each line's weight") \
	VIEW(FIELDS, "fields", fields_view, "the weight of each type and member") \
	VIEW(DATA, "data", data_view, "the weight of each variable, stack and mapping") \
	VIEW(SHARING, "sharing", sharing_view, "the cache lines that threads fight over") \
	VIEW(STACKS, "stacks", stacks_view, "the weight of each stack", .folds = true) \
	VIEW(CALLS, "calls", calls_view, "the callers and callees of functions") \
	VIEW(THREADS, "threads", threads_view, "the weight of each thread") \
	VIEW(PROCESSES, "processes", counts_view, "exact counts by process") \
	VIEW(CGROUPS, "cgroups", counts_view, "exact counts by cgroup") \
	VIEW(OFF_CPU, "off-cpu", stacks_view, "where tasks wait, and their misses after waking", .folds = true) \
	VIEW(EVICTORS, "evictors", evictors_view, "who causes whose misses", .groups = true) \
	VIEW(DELAYS, "delays", delays_view, "who held the CPU that others waited for", .groups = true) \
	VIEW(PRESSURE, "pressure", pressure_view, "who misses on each cache, and when", .groups = true) \
	VIEW(WARM_UP, "warm-up", warm_up_view, "the miss rate after a task comes back")
/* clang-format on */
