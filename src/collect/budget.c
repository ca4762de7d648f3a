// SPDX-License-Identifier: BSD-2-Clause
#include "collect/budget.h"

enum budget_verdict budget_review(const struct cost *spent, double allowed_ns, double share,
				  double *slowdown)
{
	double left_ns = allowed_ns * share - (double)spent->counting_ns;
	double rest_ns = (double)(spent->sampling_ns + spent->loader_ns);
	double excess;

	if (left_ns <= 0) {
		*slowdown = MIN(*slowdown * 4, GREATEST_SLOWDOWN);
		return (double)spent->counting_ns >= allowed_ns ? BUDGET_PASSED_BY_COUNTING
								: BUDGET_KEPT_BY_SLOWING;
	}

	/* Aims a little under the limit, and speeds up only from well under it, so as not to swing.
	 */
	excess = rest_ns / left_ns;
	if (rest_ns > allowed_ns - (double)spent->counting_ns && *slowdown >= GREATEST_SLOWDOWN)
		return BUDGET_PASSED;
	if (excess > 1)
		*slowdown = MIN(*slowdown * MIN(excess * 1.25, 16), GREATEST_SLOWDOWN);
	else if (excess < 0.5)
		*slowdown = MAX(*slowdown / 1.5, 1);
	return *slowdown > 1 ? BUDGET_KEPT_BY_SLOWING : BUDGET_KEPT;
}
