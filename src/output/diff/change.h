/* SPDX-License-Identifier: BSD-2-Clause */
/* Whether two weights differ by more than their sampling explains. docs/diff.md has the rule. */
#pragma once

#include "analysis/weighted_stacks.h"

enum side {
	OLD,
	NEW,
	SIDES,
};

/* One row's weight in one profile. A zeroed one is nothing, and known to be. */
struct amount {
	struct sample_sum sum;
	bool known;   /* some of it is */
	bool partial; /* some of it is unknown, or a lower bound */
};

enum shift_verdict {
	SHIFT_UNJUDGED, /* an estimate without a measure of its error, or unknown */
	SHIFT_NOISE,
	SHIFT_LOWER,
	SHIFT_HIGHER,
};

extern const char *const shift_verdict_names[SHIFT_HIGHER + 1];

/* What all rows of one list are judged by. */
struct yardstick {
	uint64_t whole[SIDES];
	double period[SIDES]; /* for a row without samples; 0 to take the other side's */
	double scale;	      /* of the old weights: 1 unless they are normalised */
	size_t nr_rows;
	bool exact;  /* the weights are counts, each event its own sample */
	bool reload; /* they are estimates of reload */
};

/* In the new profile's units. NAN stands for absent. */
struct shift {
	double by;
	double relative; /* to the old weight */
	double noise;	 /* the largest change that is put down to sampling */
	enum shift_verdict verdict;
};

void amount_add(struct amount *into, struct amount from);
enum reload_state amount_state(const struct amount *amount);
struct shift shift_of(const struct amount amounts[SIDES], const struct yardstick *yardstick);
