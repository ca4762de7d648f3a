/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * For how much of the time a session can afford to count. The share follows the cost only slowly:
 * were each gap to pay for the window before it, windows would crowd into the quiet moments.
 */
#pragma once

#include "base/util.h"

/* What happened since the last review. */
struct duty_period {
	uint64_t elapsed_ns;
	uint64_t open_ns;     /* of that, in a window */
	uint64_t counting_ns; /* what the window cost, with opening and closing it */
	uint64_t fixed_ns;    /* the costs that no gap lowers */
};

struct duty_budget {
	double allowed;	 /* CPU seconds in each second */
	double reserved; /* the share of that which windows leave to the samplers */
};

struct duty_cycle {
	double coverage;  /* 1 while there is no need for windows */
	double credit_ns; /* what counting has left unspent, or owes */
	/* Sums in which the past fades. */
	double open_ns, counting_ns;
	double elapsed_ns, fixed_ns;
};

struct duty_cycle duty_cycle_begin(struct duty_budget budget);
/* Sets `coverage`. */
void duty_cycle_review(struct duty_cycle *cycle, struct duty_budget budget,
		       const struct duty_period *period);
/* Whether even the rarest windows cannot keep the cost within the budget. */
bool duty_cycle_falls_short(const struct duty_cycle *cycle, struct duty_budget budget);

/* The length of the next window, if opening and closing one costs `toggle_ns`. */
uint64_t duty_cycle_window_ns(const struct duty_cycle *cycle, uint64_t toggle_ns);
/* That of the gap after a window of `window_ns`. `chance` is drawn evenly from 0 to 1. */
uint64_t duty_cycle_gap_ns(const struct duty_cycle *cycle, uint64_t window_ns, double chance);
