// SPDX-License-Identifier: BSD-2-Clause
#include "profile/split.h"

#include "profile/profile.h"

struct split split_of(const struct snapshot *snapshot, const struct reload_report *report,
		      const struct row *row, size_t event)
{
	const struct reload *reload = dict_find(&report->owners, &row->owner, sizeof(row->owner));
	struct figure exact = usage_figure(snapshot, row->own, event);
	struct split split = { .samples = reload ? reload->samples : 0 };
	double sampled = 0;

	if (!reload || reload->state == RELOAD_UNKNOWN || !reload->total || !figure_known(exact))
		return split;
	split.state = reload->state;
	split.parts[PART_SLEEP] = reload->after_sleep;
	split.parts[PART_PREEMPTION] = reload->after_preemption;
	split.parts[PART_MIGRATION] = reload->after_migration;

	/* Rounding the running sum, and not each part, keeps the parts within the total. */
	for (int part = PART_SLEEP; part < SPLIT_PARTS; part++) {
		uint64_t so_far;

		sampled += (double)split.parts[part];
		so_far = whole_number((double)exact.value * sampled / (double)reload->total);
		split.parts[part] = MIN(so_far, exact.value) - split.reload;
		split.reload += split.parts[part];
	}
	split.parts[PART_STEADY] = exact.value - split.reload;
	return split;
}
