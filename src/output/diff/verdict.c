// SPDX-License-Identifier: BSD-2-Clause
#include "output/diff/verdict.h"

#include <math.h>

enum gate_result gate_judge(struct gate *gate, double rise, enum change_verdict verdict)
{
	if (gate->percent < 0 || isnan(rise))
		return GATE_KEPT;
	gate->judged++;
	/* A rise of exactly the limit must not fail by a rounding error. */
	if (100 * rise <= gate->percent + 1e-9)
		return GATE_KEPT;
	if (verdict == VERDICT_SAME || verdict == VERDICT_UNCLEAR) {
		gate->in_noise++;
		return GATE_IN_NOISE;
	}
	gate->over++;
	return GATE_OVER;
}

double relative_change(double before, double after)
{
	if (before > 0)
		return (after - before) / before;
	return after > 0 ? INFINITY : 0;
}
