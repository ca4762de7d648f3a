/* SPDX-License-Identifier: BSD-2-Clause */
/* The part of a collector that counts in windows. Its functions do nothing without that option. */
#pragma once

#include "collect/collector.h"
#include "collect/duty_cycle.h"
#include "collect/stratum.h"

/* Over all CPUs, since the start. */
struct window_sums {
	uint64_t timed_ns;
	uint64_t timed_switches;
	uint64_t busy_ns;
	uint64_t hidden_ns;
};

struct windows {
	int timer_fd;
	uint64_t due_ns;     /* when the window or the gap is to end */
	uint64_t changed_ns; /* and when it began */
	unsigned short random[3];

	struct duty_cycle cycle;
	uint64_t reviewed_ns;
	struct cost reviewed;
	uint64_t toggles_ns; /* of CPU time, spent since then in opening and closing windows */
	uint64_t toggle_ns;  /* the same, for the last whole window */

	struct stratum stratum;
	uint64_t stratum_began_ns;
	double stratum_coverage; /* as planned then */
	struct window_sums sums; /* by then */
	double switch_ns;	 /* what the programs added to a switch before then */
	uint64_t gap_ns;	 /* of the stratum's gaps that have ended */
	struct counter_total gap_counts[MAX_COUNTERS]; /* by the last snapshot */
};

void windows_start(struct collector *collector);
void windows_stop(struct collector *collector);
/* Reviews the cost, and opens or closes a window if that is due. */
int windows_work(struct collector *collector, struct cacheblame_error *err);

/* The share of the time that is being counted, roughly. */
double windows_coverage(const struct collector *collector);
bool windows_fall_short(const struct collector *collector);

/* Completes `pending`, once everything has been read into it. These two return 0 or -ENOMEM. */
int windows_end_stratum(struct collector *collector);
/* Call it once for each snapshot. */
int windows_warn(struct collector *collector);
