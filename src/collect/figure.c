// SPDX-License-Identifier: BSD-2-Clause
#include "collect/figure.h"

#include "base/util.h"

const char *const figure_state_names[] = {
	[FIGURE_NONE] = "unknown",
	[FIGURE_UNKNOWN] = "unknown",
	[FIGURE_NOT_COUNTED] = "not-counted",
	[FIGURE_UNSUPPORTED] = "unsupported",
	[FIGURE_UNBOUNDED] = "unknown",
	[FIGURE_EXACT] = "exact",
	[FIGURE_SAMPLED] = "sampled",
	[FIGURE_SCALED] = "scaled",
	[FIGURE_ESTIMATE] = "estimate",
	[FIGURE_LOWER_BOUND] = "lower-bound",
	[FIGURE_UPPER_BOUND] = "upper-bound",
};

enum figure_state state_of_sum(enum figure_state a, enum figure_state b)
{
	enum figure_state low = MIN(a, b), high = MAX(a, b);

	if (low == FIGURE_NONE || low == high)
		return high;
	if (low == FIGURE_UNBOUNDED || high == FIGURE_UNBOUNDED)
		return FIGURE_UNBOUNDED;
	if (!state_known(high))
		return FIGURE_UNKNOWN;
	if (state_known(low) && low != FIGURE_LOWER_BOUND)
		return high;
	return high == FIGURE_UPPER_BOUND ? FIGURE_UNBOUNDED : FIGURE_LOWER_BOUND;
}

/* The state of what rises with `up` and falls with `down`. */
static enum figure_state state_of_opposites(enum figure_state up, enum figure_state down)
{
	if (!state_known(up) || !state_known(down))
		return state_known(down) ? up : down;
	if (down >= FIGURE_LOWER_BOUND)
		down = down == FIGURE_LOWER_BOUND ? FIGURE_UPPER_BOUND : FIGURE_LOWER_BOUND;
	return state_of_sum(up, down);
}

enum figure_state state_of_ratio(enum figure_state part, enum figure_state whole)
{
	enum figure_state state = state_of_opposites(part, whole);

	return state == FIGURE_SAMPLED ? FIGURE_ESTIMATE : state;
}

void figure_add(struct figure *sum, struct figure part)
{
	if (sum->state == FIGURE_NONE)
		*sum = part;
	else if (part.state != FIGURE_NONE)
		*sum = figure_make(state_of_sum(sum->state, part.state), sum->value + part.value);
}

struct figure figure_rest(struct figure whole, struct figure part)
{
	return figure_make(state_of_opposites(whole.state, part.state),
			   sub_or_zero(whole.value, part.value));
}
