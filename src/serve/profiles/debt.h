/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Keeping profiles within --max-overhead in the long run. One may cost more than its time allows,
 * and what follows makes up for that. This makes no system call.
 */
#pragma once

#include "base/util.h"

/* Sums since the server's start. */
struct spending {
	uint64_t at_ns;
	uint64_t all_ns;
	uint64_t counting_ns; /* of the server's own session, which nothing can slow */
};

/* From the end of one profile to the end of the next. All but `ns` are per second of that. */
struct profile_cycle {
	uint64_t ns;
	double profiling;
	double cost;
	double counting;
	bool over_budget; /* and so was the one before */
};

struct profile_plan {
	double share;	      /* of the limit; 1 also lets it pass the limit */
	uint64_t duration_ns; /* at most what was asked for */
};

struct past_profile {
	struct profile_plan plan;
	struct spending began;
	uint64_t cost_ns;     /* beyond the counting of the server's own session */
	uint64_t counting_ns; /* its own work at each switch, which is part of that */
};

/* Zeroed, but for `limit` and the start's figures in `settled` and `last_end`. */
struct profile_debt {
	double limit; /* CPU seconds in each second; 0 for none */
	struct spending settled;
	struct spending last_end;
	struct past_profile last;
	double owed_ns;
	double counting;       /* during the last profile, per second */
	unsigned int in_a_row; /* profiles since they last came seldom enough */
	bool began_in_debt;
};

/* Between profiles. Returns the share of the limit that the server's own session may use. */
double debt_repay(struct profile_debt *debt, struct spending now);
/* What a profile that begins now can afford. */
struct profile_plan debt_begin_profile(struct profile_debt *debt, struct spending now,
				       uint64_t duration_ns);
/* `counting_ns` is the profile's own. */
struct profile_cycle debt_end_profile(struct profile_debt *debt, struct spending now,
				      uint64_t counting_ns);
/* For how long, after debt_repay(), a client whose last profile ended at `served_ns` must wait. */
uint64_t debt_wait_ns(const struct profile_debt *debt, uint64_t served_ns);
