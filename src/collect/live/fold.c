// SPDX-License-Identifier: BSD-2-Clause
/* Making the sums of a profile's collector smaller. */
#include "collect/live/state.h"

size_t collector_kept_bytes(const struct collector *collector)
{
	return snapshot_bytes(collector->pending) + snapshot_bytes(collector->earlier) +
	       dict_bytes(&collector->names.tasks);
}

void collector_visit_owners(const struct collector *collector, owner_visit_fn *visit, void *context)
{
	snapshot_visit_owners(collector->earlier, visit, context);
	snapshot_visit_owners(collector->pending, visit, context);
}

int collector_catch_up(struct collector *collector, struct cacheblame_error *err)
{
	return collector->programs.control->phase == PHASE_MEASURING
		       ? report_end_epoch(collector, err)
		       : 0;
}

int collector_fold(struct collector *collector, struct folds *folds,
		   const struct warnings *warnings)
{
	CLEANUP(snapshot_freep) struct snapshot *earlier = NULL, *pending = NULL;

	folds->name = names_apply;
	folds->names = &collector->names;
	earlier = snapshot_fold(collector->earlier, folds);
	pending = snapshot_fold(collector->pending, folds);
	if (!earlier || !pending || warnings_merge(&collector->warnings, warnings))
		return -ENOMEM;
	SWAP(collector->earlier, earlier);
	SWAP(collector->pending, pending);
	return 0;
}

static void keep_names(const struct owner *owner, size_t measure UNUSED, double amount UNUSED,
		       void *names)
{
	names_keep(names, owner);
}

void collector_sweep_names(struct collector *collector, const struct sample_keys *in_use)
{
	struct owner_names *names = &collector->names;

	/* A task that still lives gives its name again, when it exits or is read. */
	names->generation++;
	collector_visit_owners(collector, keep_names, names);
	dict_for_each_key(key, in_use) {
		struct owner thread = key->owner;

		thread.tid = (int)key->thread.tid ?: NO_ID;
		thread.thread_start_ns = key->thread.start_ns;
		names_keep(names, &thread);
	}
	names_sweep_tasks(names);
}
