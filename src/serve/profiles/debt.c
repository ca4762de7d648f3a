// SPDX-License-Identifier: BSD-2-Clause
#include "serve/profiles/debt.h"

#include <math.h>

#include "base/clock.h"

/* Profiles get this much of the limit even where counting takes all of it. */
#define RESERVED_SHARE 0.25
#define LEAST_SHARE 0.1
/* Just short of 1, at which a profile may pass the limit. */
#define GREATEST_SHARE 0.95

/* Someone who looks into a problem takes a few in a row, and needs their detail. */
#define DETAILED_IN_A_ROW 2
#define SERVED_IN_A_ROW 5
/* A row ends after this long without one, once its debt is paid. No client waits for longer. */
#define REST_NS (60 * NS_PER_S)
/* Debts, as the time whose whole budget they equal. */
#define BEARABLE_DEBT_NS (60 * NS_PER_S)
#define GREATEST_DEBT_NS (300 * NS_PER_S)

static struct spending since(struct spending before, struct spending now)
{
	return (struct spending){ MAX(now.at_ns - before.at_ns, 1), now.all_ns - before.all_ns,
				  now.counting_ns - before.counting_ns };
}

static void add_debt(struct profile_debt *debt, struct spending now, double ns)
{
	debt->owed_ns = fmin(fmax(debt->owed_ns + ns, 0), debt->limit * GREATEST_DEBT_NS);
	debt->settled = now;
}

double debt_repay(struct profile_debt *debt, struct spending now)
{
	struct spending spent = since(debt->settled, now);
	double allowed_ns = debt->limit * (double)spent.at_ns;

	add_debt(debt, now, -fmax(allowed_ns - (double)spent.all_ns, allowed_ns * RESERVED_SHARE));
	return debt->owed_ns > 0 ? 1 - RESERVED_SHARE : 1;
}

double debt_begin_profile(struct profile_debt *debt, struct spending now, uint64_t duration_ns)
{
	double owed_share;

	debt_repay(debt, now);
	debt->began_in_debt = debt->owed_ns > 0;
	/* Once they are held to the limit they stay so, or rich and thin ones would take turns. */
	if (!debt->began_in_debt &&
	    (debt->in_a_row <= DETAILED_IN_A_ROW || now.at_ns - debt->last_end.at_ns >= REST_NS))
		debt->in_a_row = 0;
	if (++debt->in_a_row <= DETAILED_IN_A_ROW)
		return 1;
	owed_share = (debt->counting + debt->owed_ns / (double)duration_ns) / debt->limit;
	return fmin(fmax(1 - owed_share, LEAST_SHARE), GREATEST_SHARE);
}

struct profile_cycle debt_end_profile(struct profile_debt *debt, struct spending now)
{
	struct spending spent = since(debt->settled, now), whole = since(debt->last_end, now);
	double allowed_ns = debt->limit * (double)spent.at_ns;
	struct profile_cycle cycle = {
		.ns = whole.at_ns,
		.profiling = (double)spent.at_ns / (double)whole.at_ns,
		.cost = (double)whole.all_ns / (double)whole.at_ns,
		.counting = (double)whole.counting_ns / (double)whole.at_ns,
	};

	add_debt(debt, now,
		 (double)spent.all_ns -
			 fmax(allowed_ns, (double)spent.counting_ns + allowed_ns * RESERVED_SHARE));
	cycle.over_budget = debt->began_in_debt && cycle.cost > debt->limit;
	debt->counting = (double)spent.counting_ns / (double)spent.at_ns;
	debt->last_end = now;
	return cycle;
}

uint64_t debt_wait_ns(const struct profile_debt *debt, uint64_t served_ns)
{
	double excess_ns = debt->owed_ns - debt->limit * BEARABLE_DEBT_NS;

	if (excess_ns <= 0 || debt->in_a_row < SERVED_IN_A_ROW || !served_ns)
		return 0;
	return MIN((uint64_t)(excess_ns / (debt->limit * RESERVED_SHARE)),
		   sub_or_zero(served_ns + REST_NS, debt->settled.at_ns));
}
