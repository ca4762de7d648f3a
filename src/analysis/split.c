// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/split.h"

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

static int rescale_row(struct reload *reload, struct split split, const struct owner *owner,
		       struct dict *factors)
{
	double *factor = dict_get(factors, owner, sizeof(*owner), sizeof(*factor));
	uint64_t sampled = reload_sum(reload);

	if (!factor)
		return -ENOMEM;
	*factor = sampled ? (double)split.reload / (double)sampled : 1;
	reload->steady = split.parts[PART_STEADY];
	reload->after_sleep = split.parts[PART_SLEEP];
	reload->after_preemption = split.parts[PART_PREEMPTION];
	reload->after_migration = split.parts[PART_MIGRATION];
	reload->total = reload->steady + split.reload;
	return 0;
}

int split_rescale(struct reload_report *report, const struct snapshot *snapshot, size_t event,
		  enum cacheblame_by by, struct dict *factors)
{
	CLEANUP(dict_free) struct dict own_factors = {};
	CLEANUP(rows_free) struct rows rows = {};

	factors = factors ?: &own_factors;
	if (rows_group(&rows, snapshot, by))
		return -ENOMEM;
	array_for_each(row, &rows.list) {
		struct reload *reload = dict_find(&report->owners, &row->owner, sizeof(row->owner));
		struct split split = split_of(snapshot, report, row, event);

		if (reload && split.state != RELOAD_UNKNOWN &&
		    rescale_row(reload, split, &row->owner, factors))
			return -ENOMEM;
	}
	array_for_each(blame, &report->blame) {
		const double *factor = dict_find(factors, &blame->victim, sizeof(blame->victim));

		if (!factor)
			continue;
		blame->reload = whole_number((double)blame->reload * *factor);
		blame->after_preemption = whole_number((double)blame->after_preemption * *factor);
	}
	return 0;
}
