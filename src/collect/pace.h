/* SPDX-License-Identifier: BSD-2-Clause */
/* Choosing a sampling period that gives enough samples, costs little, and fits no loop's rhythm. */
#pragma once

#include "events/spec.h"

/* The kernel stops a sampler at its `per_tick`th overflow in a tick, until the next. 0 for never.
 */
struct sample_cap {
	uint64_t per_tick;
	double ticks_per_s;
};

/* Samples may come this many times faster than wanted before their period changes. */
#define TOLERATED_EXCESS 1.25
/* One loader reads every stack, so a whole machine gets the rate of this many busy CPUs. */
#define CPUS_AT_FULL_RATE 8
#define NO_CAP ((struct sample_cap){})

struct sample_cap sample_cap_of(uint64_t max_sample_rate, uint64_t tick_ns);
/* `rate`, or as much of it as the cap leaves unthrottled. */
double rate_under(struct sample_cap cap, double rate);

struct pace {
	uint64_t period; /* always a prime */
	uint64_t shortest;
	uint64_t unthrottled;	 /* the shortest that the last throttle allows, */
	uint64_t unthrottled_ns; /* and for how much longer that holds */
	double rate;		 /* samples per second that the busiest CPU should take */
	double allowance;	 /* samples that a burst may still take above that rate */
	uint64_t slow_ns;	 /* for how long samples have been far too few */
	double new_samples;	 /* too few yet to tell a rate, */
	uint64_t new_ns;	 /* and the time that they took */
	bool raised;
};

/* What happened since the last update. */
struct pace_report {
	uint64_t elapsed_ns;
	double samples; /* of the busiest CPU */
	double all_samples;
	double stacks;	   /* that all the CPUs together wanted to take, */
	double stack_rate; /* and how many a second they may; 0 without stacks */
	bool no_bursts;	   /* the loader is not keeping up, or the budget is spent */
	struct sample_cap cap;
	uint64_t gap_events;	 /* the most that passed unsampled in one throttle, */
	uint64_t gap_period;	 /* and its period; 0 if there was none */
	uint64_t handler_events; /* that a sample itself causes, where those are counted */
};

/* `events_per_s` is the rate so far on the busiest CPU, from the exact counter. */
struct pace pace_begin(const struct event_info *event, double rate, struct sample_cap cap,
		       double events_per_s);

/*
 * The rate at which one sample weighs 1/2,500 of all those of a profile that is `age_ns` old. At
 * any age the profile is then as good as one of 5,000 equal samples, and their number grows ever
 * slower.
 */
double rate_for_detail(const struct pace_report *report, uint64_t age_ns);

/* May change the period. `slowdown` (1 or more) divides the rate. */
void pace_update(struct pace *pace, const struct pace_report *report, double slowdown);

/* The nearest period from `period` up that a driver takes; if `uneven`, a prime number of its
 * steps. */
uint64_t period_allowed(struct period_rule rule, uint64_t period, bool uneven);
uint64_t prime_at_least(uint64_t number);
/* Whether loops are likely to be in step with this period. */
bool period_is_round(uint64_t period);
