/* SPDX-License-Identifier: BSD-2-Clause */
/* What one figure's pairs of arms say. */
#pragma once

#include "base/util.h"

#define FEWEST_ROUNDS 5

enum trial_verdict {
	TRIAL_UNCLEAR,
	TRIAL_NOT_SEEN,
	TRIAL_CONFIRMED,
};

/* One round's figures, per unit of work. */
struct paired_round {
	double with;
	double without;
};

struct effect_rule {
	double risk;  /* that the interval misses the truth */
	double least; /* the change that a confirmed effect exceeds */
	double bound; /* and the most that one which is not seen may be */
	double floor; /* both are relative to this, where it is more than `without` */
};

/* What is not known is NAN. */
struct trial_effect {
	double with, without;
	double change, low, high;
	enum trial_verdict verdict;
};

struct trial_effect effect_unknown(void);
/* Unknown for fewer than FEWEST_ROUNDS pairs. `scratch` has room for `count` values. */
struct trial_effect effect_estimate(const struct paired_round *pairs, size_t count,
				    const struct effect_rule *rule, double *scratch);
