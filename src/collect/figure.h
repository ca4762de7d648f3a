/* SPDX-License-Identifier: BSD-2-Clause */
/* A number with what is known of it, and the one rule for adding such numbers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum figure_state {
	/* These have no value. */
	FIGURE_NONE,	    /* nothing to measure, so that no sum lacks it: the empty sum */
	FIGURE_UNKNOWN,	    /* too few samples */
	FIGURE_NOT_COUNTED, /* the event exists here, but no counter measured it */
	FIGURE_UNSUPPORTED, /* this machine lacks the event */
	FIGURE_UNBOUNDED,   /* a sum of parts that may be too high and parts that may be too low */
	/* These have one, from the surest to the least sure. */
	FIGURE_EXACT,
	FIGURE_SAMPLED,	 /* a sum of sample periods */
	FIGURE_SCALED,	 /* a count, scaled up from its coverage */
	FIGURE_ESTIMATE, /* worked out from samples */
	FIGURE_LOWER_BOUND,
	FIGURE_UPPER_BOUND,
};

#define FIGURE_STATES (FIGURE_UPPER_BOUND + 1)

/* The spellings of JSON and CSV. The states that they do not tell apart are "unknown". */
extern const char *const figure_state_names[FIGURE_STATES];

/* A zeroed one is the empty sum. */
struct figure {
	enum figure_state state;
	uint64_t value;	 /* 0 unless the figure is known */
	double coverage; /* of a count: the share of the time that was counted. Otherwise 0 */
};

static inline bool state_known(enum figure_state state)
{
	return state >= FIGURE_EXACT;
}

static inline bool figure_known(struct figure figure)
{
	return state_known(figure.state);
}

/* Drops the value if the state has none. */
static inline struct figure figure_make(enum figure_state state, uint64_t value)
{
	return (struct figure){ .state = state, .value = state_known(state) ? value : 0 };
}

/*
 * A sum is as sure as its least sure part. With a part that has no value it is a lower bound, and
 * with no part that has one it is unknown. The order of the parts does not matter.
 */
enum figure_state state_of_sum(enum figure_state a, enum figure_state b);
/* A ratio of samples is an estimate, and a bound in the divisor turns round. */
enum figure_state state_of_ratio(enum figure_state part, enum figure_state whole);

void figure_add(struct figure *sum, struct figure part);
/* What is left of `whole` without `part`. A bound in the part turns round. */
struct figure figure_rest(struct figure whole, struct figure part);
