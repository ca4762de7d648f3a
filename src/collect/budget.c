// SPDX-License-Identifier: BSD-2-Clause
#include "collect/budget.h"

enum budget_verdict budget_review(const struct cost *spent, double allowed_ns, double *slowdown)
{
	double left_ns = allowed_ns - (double)spent->counting_ns;
	double excess;

	if (left_ns <= 0) {
		*slowdown = MIN(*slowdown * 4, GREATEST_SLOWDOWN);
		return BUDGET_PASSED_BY_COUNTING;
	}

	/* Aims a little under the limit, and speeds up only from well under it, so as not to swing.
	 */
	excess = (double)(spent->sampling_ns + spent->loader_ns) / left_ns;
	if (excess > 1 && *slowdown >= GREATEST_SLOWDOWN)
		return BUDGET_PASSED;
	if (excess > 1)
		*slowdown = MIN(*slowdown * MIN(excess * 1.25, 16), GREATEST_SLOWDOWN);
	else if (excess < 0.5)
		*slowdown = MAX(*slowdown / 1.5, 1);
	return *slowdown > 1 ? BUDGET_KEPT_BY_SLOWING : BUDGET_KEPT;
}
