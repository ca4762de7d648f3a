// SPDX-License-Identifier: BSD-2-Clause
#include "collect/duty_cycle.h"

#include <math.h>

#include "base/clock.h"

/* Credits and debts, as the time whose whole budget they equal. A burst is counted exactly. */
#define FIRST_CREDIT_NS (0.2 * NS_PER_S)
#define GREATEST_CREDIT_NS (1.0 * NS_PER_S)
#define HOPELESS_DEBT_NS (3.0 * NS_PER_S)
#define GREATEST_DEBT_NS (5.0 * NS_PER_S)
#define REPAYMENT_NS (2.0 * NS_PER_S)

/* How long the past is remembered. The fixed costs come in lumps, one for each report. */
#define EXACT_MEMORY_NS (50.0 * NS_PER_MS)
#define WINDOWS_MEMORY_NS (2.0 * NS_PER_S)
#define FIXED_MEMORY_NS (10.0 * NS_PER_S)

/* Shares of the budget. What the programs do to the caches is not in their cost, hence the aim. */
#define AIM 0.9
#define LEAST_SHARE 0.1

#define USUAL_CYCLE_NS (100.0 * NS_PER_MS)
#define SHORTEST_WINDOW_NS (4.0 * NS_PER_MS)
#define LONGEST_GAP_NS (10.0 * NS_PER_S)
/* A window's switches are to cost this many times as much as opening and closing it. */
#define SWITCHES_PER_TOGGLE 5

struct duty_cycle duty_cycle_begin(struct duty_budget budget)
{
	return (struct duty_cycle){ .coverage = 1, .credit_ns = budget.allowed * FIRST_CREDIT_NS };
}

/* What counting all the time would cost, per second. */
static double demand_of(const struct duty_cycle *cycle)
{
	return fmax(cycle->counting_ns, 1) / fmax(cycle->open_ns, 1);
}

static double fixed_rate_of(const struct duty_cycle *cycle)
{
	return cycle->fixed_ns / fmax(cycle->elapsed_ns, NS_PER_S);
}

static void remember(struct duty_cycle *cycle, const struct duty_period *period)
{
	double elapsed_ns = (double)period->elapsed_ns;
	double kept =
		exp(-elapsed_ns / (cycle->coverage < 1 ? WINDOWS_MEMORY_NS : EXACT_MEMORY_NS));

	cycle->open_ns = cycle->open_ns * kept + (double)period->open_ns;
	cycle->counting_ns = cycle->counting_ns * kept + (double)period->counting_ns;
	kept = exp(-elapsed_ns / FIXED_MEMORY_NS);
	cycle->elapsed_ns = cycle->elapsed_ns * kept + elapsed_ns;
	cycle->fixed_ns = cycle->fixed_ns * kept + (double)period->fixed_ns;
}

void duty_cycle_review(struct duty_cycle *cycle, struct duty_budget budget,
		       const struct duty_period *period)
{
	double least = LEAST_SHARE * budget.allowed, income, spendable;

	remember(cycle, period);
	income = fmax(budget.allowed - fixed_rate_of(cycle), least);
	cycle->credit_ns += income * (double)period->elapsed_ns - (double)period->counting_ns;
	cycle->credit_ns = fmin(fmax(cycle->credit_ns, -budget.allowed * GREATEST_DEBT_NS),
				budget.allowed * GREATEST_CREDIT_NS);
	if (cycle->coverage == 1 && cycle->credit_ns >= 0)
		return;

	spendable = (AIM - budget.reserved) * budget.allowed - fixed_rate_of(cycle) +
		    fmin(cycle->credit_ns, 0) / REPAYMENT_NS;
	cycle->coverage = fmax(fmin(fmax(spendable, least) / demand_of(cycle), 1),
			       SHORTEST_WINDOW_NS / LONGEST_GAP_NS);
}

bool duty_cycle_falls_short(const struct duty_cycle *cycle, struct duty_budget budget)
{
	return cycle->credit_ns < -budget.allowed * HOPELESS_DEBT_NS ||
	       fixed_rate_of(cycle) > budget.allowed;
}

uint64_t duty_cycle_window_ns(const struct duty_cycle *cycle, uint64_t toggle_ns)
{
	double worthwhile_ns = SWITCHES_PER_TOGGLE * (double)toggle_ns / demand_of(cycle);

	return whole_number(fmax(fmax(cycle->coverage * USUAL_CYCLE_NS, SHORTEST_WINDOW_NS),
				 fmin(worthwhile_ns, USUAL_CYCLE_NS)));
}

uint64_t duty_cycle_gap_ns(const struct duty_cycle *cycle, uint64_t window_ns, double chance)
{
	double mean_ns = fmin((double)window_ns * (1 / cycle->coverage - 1), LONGEST_GAP_NS);

	/* Gaps vary by more than a window's length, so that no rhythm stays in step with them. */
	return whole_number(mean_ns * (0.25 + 1.5 * chance));
}
