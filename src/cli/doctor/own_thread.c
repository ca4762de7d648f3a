// SPDX-License-Identifier: BSD-2-Clause
#include "cli/doctor/own_thread.h"

#include "events/diagnose.h"
#include "events/perf.h"
#include "events/plan.h"

bool pin_to_kind(struct pin *pin, const struct cpu_kind *kind)
{
	struct cpu_list choice = kind->cpus, only = {};

	if (cpu_list_get_affinity(&pin->allowed))
		return false;
	cpu_list_intersect(&choice, &pin->allowed);
	pin->cpu = cpu_list_next(&choice, -1);
	if (pin->cpu < 0)
		return false;
	cpu_list_add(&only, pin->cpu);
	pin->pinned = !cpu_list_set_affinity(&only);
	return pin->pinned;
}

void unpin(struct pin *pin)
{
	if (pin->pinned)
		cpu_list_set_affinity(&pin->allowed);
	pin->pinned = false;
}

int plain_counter_open(const char *event, int cpu, struct cacheblame_error *err)
{
	CLEANUP(event_plan_freep) struct event_plan *plan = NULL;
	struct plan_request request = { .root = "", .list = event, .per_task = true };
	struct perf_event_attr attr;
	int fd, ret = event_plan_make(&request, &plan, err);

	if (ret)
		return ret;
	if (event_plan_attr(plan, 0, cpu, false, &attr))
		return fail(err, -ENODEV, "CPU %d does not have %s", cpu, event);
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	fd = perf_open(&attr, 0, -1, -1);
	return fd < 0 ? diagnose_perf_open(event, &attr, -1, fd, err) : fd;
}

int own_session_start(struct cacheblame_session_opts opts, struct cacheblame_session **session,
		      struct cacheblame_error *err)
{
	int tid = gettid();

	opts.size = sizeof(opts);
	opts.tids = &tid;
	opts.nr_tids = 1;
	return cacheblame_session_open(&opts, session, err)
		       ?: cacheblame_session_start(*session, err);
}

int own_session_read(struct cacheblame_session *session, struct own_result *result,
		     struct cacheblame_error *err)
{
	CLEANUP(cacheblame_snapshot_freep) struct cacheblame_snapshot *snapshot = NULL;
	const struct snapshot *model;
	int ret = cacheblame_session_snapshot(session, &snapshot, err);

	if (ret)
		return ret;
	model = session_snapshot_model(snapshot);
	*result = (struct own_result){
		.figure = snapshot_total(model, 0, NULL),
		.sampling = model->sampling[0],
		.waits = session_progress(session).waits,
	};
	return 0;
}
