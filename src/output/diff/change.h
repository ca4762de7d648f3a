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

/* One row's weight in one profile. A zeroed one is nothing, and known to be. */
struct weight {
	struct sample_sum sum;
	bool known;   /* some of it is */
	bool partial; /* some of it is unknown, or a lower bound */
};

extern const char *const delta_verdict_names[VERDICTS];

/* What all rows of one list are judged by. */
struct noise_model {
	uint64_t whole[SIDES];
	double period[SIDES]; /* for a row without samples; 0 to take the other side's */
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

void weight_add(struct weight *into, struct weight from);
enum figure_state weight_state(const struct weight *weight);
struct delta delta_of(const struct weight weights[SIDES], const struct noise_model *model);
