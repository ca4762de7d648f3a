// SPDX-License-Identifier: BSD-2-Clause
/* A snapshot's reload and evictors, as analysis/victims.h has them, in the public structs. */
#include <math.h>

#include "base/sized.h"
#include "session/view.h"

struct cacheblame_figure view_figure(struct figure figure)
{
	static const enum cacheblame_figure_state states[FIGURE_STATES] = {
		[FIGURE_EXACT] = CACHEBLAME_FIGURE_EXACT,
		[FIGURE_SAMPLED] = CACHEBLAME_FIGURE_SAMPLED,
		[FIGURE_SCALED] = CACHEBLAME_FIGURE_SCALED,
		[FIGURE_ESTIMATE] = CACHEBLAME_FIGURE_ESTIMATE,
		[FIGURE_LOWER_BOUND] = CACHEBLAME_FIGURE_LOWER_BOUND,
		[FIGURE_UPPER_BOUND] = CACHEBLAME_FIGURE_UPPER_BOUND,
	};

	return (struct cacheblame_figure){ figure.value, states[figure.state] };
}

static int estimate_once(struct cacheblame_snapshot *snapshot, size_t event)
{
	struct victims *victims;

	if (snapshot->victims[event])
		return 0;
	victims = calloc(1, sizeof(*victims));
	if (!victims)
		return -ENOMEM;
	if (victims_estimate(victims, snapshot->model, event, snapshot->by, RELOAD_OF_COUNTS)) {
		victims_free(victims);
		free(victims);
		return -ENOMEM;
	}
	snapshot->victims[event] = victims;
	return 0;
}

static int find_victim(struct cacheblame_snapshot *snapshot, size_t row, size_t event,
		       const struct victim **victim, struct cacheblame_error *err)
{
	const struct snapshot *model = snapshot->model;

	if ((row >= snapshot->rows.list.len && row != CACHEBLAME_ALL_ROWS) ||
	    event >= model->nr_events)
		return fail(err, -ERANGE, "the snapshot has no row %zu with an event %zu", row,
			    event);
	if (!model->sampling[event].has_reload)
		return with_remedy(
			err,
			fail(err, -ENODATA, "the reload of %s was not measured",
			     model->events[event].name),
			"it takes a miss event that is sampled, a `mode` that follows waits, and no `frequency`");
	if (!grouping_has_reload(snapshot->by))
		return with_remedy(err, fail(err, -ENODATA, "threads and CPUs have no reload"),
				   "group by process, comm or cgroup");
	if (estimate_once(snapshot, event))
		return fail_no_memory(err);
	*victim = row == CACHEBLAME_ALL_ROWS ? &snapshot->victims[event]->total
					     : victims_find(snapshot->victims[event],
							    &snapshot->rows.list.at[row].owner);
	return 0;
}

int cacheblame_snapshot_reload(struct cacheblame_snapshot *snapshot, size_t row, size_t event,
			       struct cacheblame_reload *theirs, struct cacheblame_error *err)
{
	const struct victim *victim;
	struct cacheblame_reload reload;
	int ret = find_victim(snapshot, row, event, &victim, err);

	if (ret)
		return ret;
	reload = (struct cacheblame_reload){
		.reload = view_figure(victim->reload),
		.steady = view_figure(victim->steady),
		.after_sleep = view_figure(victim->after[CAUSE_SLEPT]),
		.after_preemption = view_figure(victim->after[CAUSE_PREEMPTED]),
		.after_migration = view_figure(victim->after[CAUSE_MIGRATED]),
		.samples = victim->samples,
		.nr_evictors = victim->evictors.len,
	};
	return sized_export(theirs, &reload, sizeof(reload), err);
}

static int export_evictor(struct cacheblame_evictor *theirs, const struct evictor *ours,
			  struct cacheblame_error *err)
{
	const struct cacheblame_evictor evictor = {
		.comm = ours->owner.comm,
		.cgroup = ours->owner.cgroup,
		.start_ns = ours->owner.start_ns,
		.kind = ours->owner.kind,
		.pid = ours->owner.pid,
		.reload = view_figure(ours->reload),
		.after_preemption = view_figure(ours->after_preemption),
		.share = ours->share,
		.evidence = ours->effect.evidence,
		.work = figure_known(ours->caused) ? work_unit_names[ours->effect.unit] : NULL,
		.caused = view_figure(ours->caused),
		.caused_low = ours->caused_low.value,
		.caused_high = ours->caused_high.value,
		.extra_cpu_ns = view_figure(ours->extra_cpu_ns),
		.slowdown = figure_known(ours->extra_cpu_ns) ? ours->effect.slowdown.estimate : NAN,
	};

	return sized_export(theirs, &evictor, sizeof(evictor), err);
}

int cacheblame_snapshot_evictor(struct cacheblame_snapshot *snapshot, size_t row, size_t event,
				size_t index, struct cacheblame_evictor *evictor,
				struct cacheblame_error *err)
{
	const struct victim *victim;
	int ret = find_victim(snapshot, row, event, &victim, err);

	if (ret)
		return ret;
	if (!snapshot->model->sampling[event].has_blame)
		return with_remedy(
			err,
			fail(err, -ENODATA, "blame for %s was not measured",
			     snapshot->model->events[event].name),
			"set `blame` to always; by default only cache and TLB events have it");
	if (index >= victim->evictors.len)
		return fail(err, -ERANGE, "the row has no evictor %zu", index);
	return export_evictor(evictor, &victim->evictors.at[index], err);
}
