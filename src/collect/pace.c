// SPDX-License-Identifier: BSD-2-Clause
#include "collect/pace.h"

#include "base/clock.h"

/* A short run takes its first second's samples as fast as they come. */
#define BURST_SECONDS 1.0
/*
 * The period rises in steps, each with a burst of its own. After one leap, a run that ended soon
 * would rest mostly on a few heavy samples.
 */
#define RISING_STEP 3
#define BEARABLE_EXCESS 8
/* A period is shortened only after a long lull, or bursts would meet a tiny one. */
#define LULL_NS NS_PER_S
#define FIRST_LULL_NS (200 * NS_PER_MS)
#define LULL_FACTOR 4
#define LONGEST_PERIOD 1e11

uint64_t prime_at_least(uint64_t number)
{
	if (number <= 2)
		return 2;
	for (number |= 1;; number += 2) {
		uint64_t divisor = 3;

		while (divisor * divisor <= number && number % divisor)
			divisor += 2;
		if (divisor * divisor > number)
			return number;
	}
}

bool period_is_round(uint64_t period)
{
	return period % 2 == 0 || period % 5 == 0;
}

static void set_period(struct pace *pace, double period)
{
	pace->period = prime_at_least(MAX((uint64_t)MIN(period, LONGEST_PERIOD), pace->shortest));
}

/* A launched command has no past to calibrate from, so each kind of event has a first guess. */
struct pace pace_begin(const struct event *event, double rate, double events_per_s)
{
	struct pace pace = { .rate = rate, .allowance = rate * BURST_SECONDS };
	double guess;

	if (event->nanoseconds) {
		pace.shortest = (uint64_t)(NS_PER_S / rate);
		guess = 0;
	} else if (event->source == SOURCE_SOFTWARE) {
		pace.shortest = 7;
		guess = 17;
	} else if (event->role == ROLE_CYCLES || event->role == ROLE_INSTRUCTIONS) {
		pace.shortest = 10000;
		guess = 5e5;
	} else {
		pace.shortest = 100;
		guess = event->role == ROLE_MISS ? 2e3 : 2e4;
	}
	set_period(&pace, MAX(guess, events_per_s / rate));
	return pace;
}

void pace_update(struct pace *pace, double samples, uint64_t elapsed_ns, bool behind,
		 double slowdown)
{
	double rate = pace->rate / slowdown, due = rate * (double)elapsed_ns / NS_PER_S;

	if (!elapsed_ns)
		return;
	pace->allowance = MIN(pace->allowance + due - samples, rate * BURST_SECONDS);
	if ((pace->allowance < 0 || behind) && samples > 1.25 * due) {
		double excess = samples / due;
		double step =
			behind ? excess : MAX(MIN(excess, RISING_STEP), excess / BEARABLE_EXCESS);

		set_period(pace, (double)pace->period * step);
		pace->allowance = step < excess ? rate * BURST_SECONDS : 0;
		pace->raised = true;
	}
	pace->allowance = MAX(pace->allowance, 0);

	if (samples * LULL_FACTOR > due) {
		pace->slow_ns = 0;
		return;
	}
	pace->slow_ns += elapsed_ns;
	if (pace->slow_ns >= (pace->raised ? LULL_NS : FIRST_LULL_NS)) {
		set_period(pace, (double)pace->period / (pace->raised ? 2 : LULL_FACTOR));
		pace->slow_ns = 0;
	}
}
