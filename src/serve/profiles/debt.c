// SPDX-License-Identifier: BSD-2-Clause
#include "serve/profiles/debt.h"

#include <math.h>

#include "base/clock.h"

/* The server's own session samples less, to leave profiles this much of the limit, */
#define RESERVED_SHARE 0.25
/* and they get this much even where counting takes all of it. */
#define LEAST_SHARE 0.1
/* Just short of 1, at which a profile may pass the limit. */
#define GREATEST_SHARE 0.95
/* Of a shortened profile's room, the most that goes to pay for earlier ones. */
#define REPAID_SHARE 0.2
/* Below this, starting and ending it is most of a profile's cost. */
#define SHORTEST_PROFILE_NS (0.5 * NS_PER_S)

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

static bool has_rested(const struct profile_debt *debt, struct spending now)
{
	return debt->owed_ns <= 0 &&
	       (debt->in_a_row <= DETAILED_IN_A_ROW || now.at_ns - debt->last_end.at_ns >= REST_NS);
}

double debt_repay(struct profile_debt *debt, struct spending now)
{
	struct spending spent = since(debt->settled, now);
	double allowed_ns = debt->limit * (double)spent.at_ns;

	add_debt(debt, now, -fmax(allowed_ns - (double)spent.all_ns, allowed_ns * LEAST_SHARE));
	return has_rested(debt, now) ? 1 : 1 - RESERVED_SHARE;
}

/* What the server's own session leaves of the limit until the next profile, going by the last. */
static double room_ns(const struct profile_debt *debt, struct spending now, uint64_t duration_ns)
{
	struct spending cycle = since(debt->last.began, now);
	double own = (double)sub_or_zero(cycle.all_ns, debt->last.cost_ns) / (double)cycle.at_ns;
	double room = fmax(debt->limit - own, debt->limit * LEAST_SHARE) *
		      (double)MAX(cycle.at_ns, duration_ns);

	return room - fmin(debt->owed_ns, room * REPAID_SHARE);
}

/*
 * Fewer samples do not make the work at each switch cheaper, but less time does. While there are
 * samples to save, that work may take half of the room.
 */
static uint64_t affordable_ns(const struct profile_debt *debt, struct spending now,
			      uint64_t duration_ns)
{
	const struct past_profile *last = &debt->last;
	uint64_t cost_ns = last->plan.share > LEAST_SHARE ? 2 * last->counting_ns : last->cost_ns;
	double ns = (double)last->plan.duration_ns * room_ns(debt, now, duration_ns) /
		    (double)MAX(cost_ns, 1);

	return (uint64_t)fmin(fmax(ns, SHORTEST_PROFILE_NS), (double)duration_ns);
}

static struct profile_plan plan_within_limit(const struct profile_debt *debt, struct spending now,
					     uint64_t duration_ns)
{
	double owed_share = (debt->counting + debt->owed_ns / (double)duration_ns) / debt->limit;
	struct profile_plan plan = { LEAST_SHARE, affordable_ns(debt, now, duration_ns) };

	if (plan.duration_ns == duration_ns)
		plan.share = fmin(fmax(1 - owed_share, LEAST_SHARE), GREATEST_SHARE);
	return plan;
}

struct profile_plan debt_begin_profile(struct profile_debt *debt, struct spending now,
				       uint64_t duration_ns)
{
	struct profile_plan plan = { 1, duration_ns };

	debt_repay(debt, now);
	debt->began_in_debt = debt->owed_ns > 0;
	/* Once they are held to the limit they stay so, or rich and thin ones would take turns. */
	if (has_rested(debt, now))
		debt->in_a_row = 0;
	if (++debt->in_a_row > DETAILED_IN_A_ROW)
		plan = plan_within_limit(debt, now, duration_ns);
	debt->last = (struct past_profile){ .plan = plan, .began = now };
	return plan;
}

struct profile_cycle debt_end_profile(struct profile_debt *debt, struct spending now,
				      uint64_t counting_ns)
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
			 fmax(allowed_ns, (double)spent.counting_ns + allowed_ns * LEAST_SHARE));
	cycle.over_budget = debt->began_in_debt && cycle.cost > debt->limit;
	debt->counting = (double)spent.counting_ns / (double)spent.at_ns;
	debt->last.cost_ns = sub_or_zero(spent.all_ns, spent.counting_ns);
	debt->last.counting_ns = counting_ns;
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
