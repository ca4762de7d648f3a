/* SPDX-License-Identifier: BSD-2-Clause */
/* Whether two weights differ by more than their sampling explains. docs/diff.md has the rule. */
#pragma once

#include "analysis/weighted_stacks.h"
#include "output/diff/verdict.h"

enum side {
	OLD,
	NEW,
	SIDES,
};

extern const char *const delta_verdict_names[VERDICTS];

/* What all rows of one list are judged by. */
struct noise_model {
	uint64_t whole[SIDES];
	double period[SIDES]; /* for a row without samples; 0 to take the other side's */
	double pool[SIDES];   /* the size of a simulation's pools; 0 if it was measured */
	double scale;	      /* of the old weights: 1 unless they are normalised */
	size_t nr_rows;
	bool exact;  /* the weights are counts, each event its own sample */
	bool reload; /* they are estimates of reload */
};

/* In the new profile's units. NAN stands for absent. */
struct delta {
	double by;
	double relative; /* to the old weight */
	double noise;	 /* the largest change that is put down to sampling */
	enum change_verdict verdict;
};

/* A row that one profile lacks has nothing there, and is known to. */
static inline enum figure_state weight_state(const struct stack_sum *weight)
{
	return weight->state == FIGURE_NONE ? FIGURE_ESTIMATE : weight->state;
}

/* Whether it earns a row: it has weight, or may have some. */
static inline bool weight_matters(const struct stack_sum *weight)
{
	return weight->weight || weight->state == FIGURE_LOWER_BOUND ||
	       !state_known(weight_state(weight));
}

struct delta delta_of(const struct stack_sum weights[SIDES], const struct noise_model *model);
