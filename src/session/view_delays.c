// SPDX-License-Identifier: BSD-2-Clause
/* Who held the CPU that a snapshot's rows waited for, in the public struct. */
#include "base/sized.h"
#include "session/view.h"

static const struct holder *find_holder(const struct delays *delays, const struct owner *victim,
					size_t index)
{
	const struct holder *holder = delays_main_holder(delays, victim);

	while (holder && index--)
		holder = holder->next;
	return holder;
}

int cacheblame_snapshot_holder(struct cacheblame_snapshot *snapshot, size_t row, size_t index,
			       struct cacheblame_holder *theirs, struct cacheblame_error *err)
{
	struct cacheblame_holder holder;
	const struct holder *ours;

	if (row >= snapshot->rows.list.len)
		return fail(err, -ERANGE, "the snapshot has no row %zu", row);
	if (!snapshot->model->has_delays || !grouping_has_reload(snapshot->by))
		return with_remedy(
			err, fail(err, -ENODATA, "delays were not measured for these rows"),
			"use a `mode` that follows waits, and group by process, comm or cgroup");
	if (!snapshot->delays.list.len &&
	    delays_estimate(&snapshot->delays, snapshot->model, snapshot->by)) {
		delays_free(&snapshot->delays);
		return fail_no_memory(err);
	}
	ours = find_holder(&snapshot->delays, &snapshot->rows.list.at[row].owner, index);
	if (!ours)
		return fail(err, -ERANGE, "the row has no holder %zu", index);
	holder = (struct cacheblame_holder){
		.comm = ours->owner.comm,
		.cgroup = ours->owner.cgroup,
		.start_ns = ours->owner.start_ns,
		.kind = ours->owner.kind,
		.pid = ours->owner.pid,
		.delay_ns = view_figure(ours->delay_ns),
		.share = ours->share,
	};
	return sized_export(theirs, &holder, sizeof(holder), err);
}
