// SPDX-License-Identifier: BSD-2-Clause
#include "session/view.h"

#include "base/sized.h"
#include "session/session.h"

struct cacheblame_snapshot *view_new(struct snapshot *model, enum cacheblame_by by)
{
	CLEANUP(cacheblame_snapshot_freep)
	struct cacheblame_snapshot *view = calloc(1, sizeof(*view));

	if (!view) {
		snapshot_free(model);
		return NULL;
	}
	view->model = model;
	view->by = by;
	return rows_group(&view->rows, model, by) ? NULL : take(view);
}

void cacheblame_snapshot_free(struct cacheblame_snapshot *snapshot)
{
	if (!snapshot)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(snapshot->victims); i++) {
		if (snapshot->victims[i])
			victims_free(snapshot->victims[i]);
		free(snapshot->victims[i]);
	}
	delays_free(&snapshot->delays);
	rows_free(&snapshot->rows);
	snapshot_free(snapshot->model);
	free(snapshot);
}

const struct snapshot *session_snapshot_model(const struct cacheblame_snapshot *snapshot)
{
	return snapshot->model;
}

uint64_t cacheblame_snapshot_duration_ns(const struct cacheblame_snapshot *snapshot)
{
	return snapshot->model->duration_ns;
}

size_t cacheblame_snapshot_events(const struct cacheblame_snapshot *snapshot)
{
	return snapshot->model->nr_events;
}

size_t cacheblame_snapshot_rows(const struct cacheblame_snapshot *snapshot)
{
	return snapshot->rows.list.len;
}

static int find_usage(const struct cacheblame_snapshot *snapshot, size_t index, bool subtree,
		      const struct usage **usage)
{
	const struct row *row;

	if (index >= snapshot->rows.list.len)
		return -ERANGE;
	if (subtree && snapshot->by != CACHEBLAME_BY_CGROUP)
		return -ENODATA;
	row = &snapshot->rows.list.at[index];
	*usage = subtree && row->subtree ? row->subtree : row->own;
	return 0;
}

static int export_row(const struct cacheblame_snapshot *snapshot, size_t index, bool subtree,
		      struct cacheblame_row *theirs)
{
	const struct owner *owner;
	const struct usage *usage;
	struct cacheblame_row row;
	int ret = find_usage(snapshot, index, subtree, &usage);

	if (ret)
		return ret;
	owner = &snapshot->rows.list.at[index].owner;
	row = (struct cacheblame_row){
		.comm = owner->thread_comm ?: owner->comm,
		.cgroup = owner->cgroup,
		.start_ns = owner->thread_start_ns ?: owner->start_ns,
		.on_cpu_ns = usage->on_cpu_ns,
		.off_cpu_ns = usage->off_cpu_ns,
		.runqueue_ns = snapshot->model->has_runqueue ? (int64_t)usage->runqueue_ns : -1,
		.switches = usage->switches,
		.kind = owner->kind,
		.pid = owner->pid,
		.tid = owner->tid,
		.cpu = owner->cpu,
		.window_coverage = snapshot_window_coverage(snapshot->model),
	};
	return sized_export(theirs, &row, sizeof(row), NULL);
}

int cacheblame_snapshot_row(const struct cacheblame_snapshot *snapshot, size_t index,
			    struct cacheblame_row *row)
{
	return export_row(snapshot, index, false, row);
}

int cacheblame_snapshot_subtree_row(const struct cacheblame_snapshot *snapshot, size_t index,
				    struct cacheblame_row *row)
{
	return export_row(snapshot, index, true, row);
}

static enum cacheblame_state public_state(enum figure_state state)
{
	if (state_known(state))
		return state == FIGURE_EXACT ? CACHEBLAME_EXACT : CACHEBLAME_SCALED;
	return state == FIGURE_UNSUPPORTED ? CACHEBLAME_UNSUPPORTED : CACHEBLAME_NOT_COUNTED;
}

static int export_reading(struct cacheblame_reading *theirs, const struct event_info *event,
			  struct figure figure, const struct count *count)
{
	struct cacheblame_reading reading = {
		.event = event->name,
		.value = figure.value,
		.raw = count->raw,
		.enabled_ns = count->covered_ns + count->uncovered_ns,
		.running_ns = count->covered_ns,
		.state = public_state(figure.state),
	};

	if (!figure_known(figure))
		reading.reason =
			event->reason[0] ? event->reason : "it had no counter while this ran";
	return sized_export(theirs, &reading, sizeof(reading), NULL);
}

static int export_count(const struct cacheblame_snapshot *snapshot, size_t row, bool subtree,
			size_t event, struct cacheblame_reading *reading)
{
	const struct snapshot *model = snapshot->model;
	const struct usage *usage;
	int ret = event < model->nr_events ? find_usage(snapshot, row, subtree, &usage) : -ERANGE;

	if (ret)
		return ret;
	return export_reading(reading, &model->events[event], usage_figure(model, usage, event),
			      &usage->counts[event]);
}

int cacheblame_snapshot_count(const struct cacheblame_snapshot *snapshot, size_t row, size_t event,
			      struct cacheblame_reading *reading)
{
	return export_count(snapshot, row, false, event, reading);
}

int cacheblame_snapshot_subtree_count(const struct cacheblame_snapshot *snapshot, size_t row,
				      size_t event, struct cacheblame_reading *reading)
{
	return export_count(snapshot, row, true, event, reading);
}

int cacheblame_snapshot_total(const struct cacheblame_snapshot *snapshot, size_t event,
			      struct cacheblame_reading *reading)
{
	struct figure total;
	struct count sum;

	if (event >= snapshot->model->nr_events)
		return -ERANGE;
	total = snapshot_total(snapshot->model, event, &sum);
	return export_reading(reading, &snapshot->model->events[event], total, &sum);
}

const char *cacheblame_snapshot_warning(const struct cacheblame_snapshot *snapshot, size_t index,
					const char **code)
{
	return warnings_at(&snapshot->model->warnings, index, code);
}
