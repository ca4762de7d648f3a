// SPDX-License-Identifier: BSD-2-Clause
#include "tui/cost.h"

const char *cost_text(const struct snapshot *snapshot, char text[32])
{
	uint64_t spent_ns =
		snapshot->cost_counting_ns + snapshot->cost_sampling_ns + snapshot->cost_loader_ns;
	double percent =
		100 * (double)spent_ns / ((double)snapshot->duration_ns * snapshot->nr_cpus);

	if (!snapshot->duration_ns || !snapshot->nr_cpus)
		snprintf(text, 32, "cost -");
	else
		snprintf(text, 32, "cost %s%.2f%%", percent < 0.01 ? "<" : "", MAX(percent, 0.01));
	return text;
}
