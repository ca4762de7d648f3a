// SPDX-License-Identifier: BSD-2-Clause
/* From a row of the live view to the target of a second session. */
#include "base/append.h"
#include "collect/cgroup/mount.h"
#include "tui/browser/browser.h"
#include "tui/live/state.h"

/* Copies, since the row goes with the next interval. */
struct row_target {
	struct id_list pids;
	int tid;
	char *name;
	char subject[256];
};

static void row_target_free(struct row_target *target)
{
	array_free(&target->pids);
	free(target->name);
}

static bool is_in_row(const struct owner *task, const struct owner *row)
{
	if (row->pid != NO_ID)
		return task->pid == row->pid;
	return row->comm ? task->comm == row->comm
			 : task->cgroup && path_below(task->cgroup, row->cgroup);
}

static void add_living_pids(struct id_list *pids, const struct snapshot *frame,
			    const struct owner *row)
{
	CLEANUP(rows_free) struct rows processes = {};

	must_succeed(rows_group(&processes, frame, CACHEBLAME_BY_PROCESS));
	array_for_each(process, &processes.list) {
		const struct owner *task = &process->owner;

		if (task->pid != NO_ID && is_in_row(task, row) && !owner_has_exited(task))
			must_append(&pids->list, task->pid);
	}
}

/* The second session never reaches beyond the target of the first, except to leave it out again. */
static int aim(struct browse_request *request, struct row_target *target, const struct live *live,
	       const struct owner *row, struct cacheblame_error *err)
{
	struct cacheblame_session_opts *opts = &request->opts;
	const struct snapshot *frame = live->recent.frame;
	char title[CGROUP_TITLE_SIZE];

	target->name = must(strdup(cell_comm(row).text ?: row->cgroup ?: ""));
	append(target->subject, sizeof(target->subject), "%.200s",
	       cgroup_label_for_people(row->comm ? NULL : row->cgroup, &frame->aliases, title)
		       ?: target->name);
	if (row->pid != NO_ID)
		append(target->subject, sizeof(target->subject), " (%s %d)",
		       row->tid == NO_ID ? "pid" : "tid", row->tid == NO_ID ? row->pid : row->tid);
	if (row->tid != NO_ID) {
		target->tid = row->tid;
		opts->tids = &target->tid;
		opts->nr_tids = 1;
	} else if (row->pid != NO_ID || !frame->whole_machine) {
		add_living_pids(&target->pids, frame, row);
		if (!target->pids.list.len)
			return fail(err, -ESRCH, "no process of that row is left to sample");
		opts->pids = target->pids.list.at;
		opts->nr_pids = target->pids.list.len;
		request->only = &target->pids;
	} else if (row->comm) {
		opts->comm = target->name;
	} else {
		opts->cgroups = (const char *const *)&target->name;
		opts->nr_cgroups = 1;
	}
	return 0;
}

/* The live view's session gives up its counters meanwhile. */
static int browse_alone(struct live *live, struct browse_request *request,
			struct cacheblame_error *err)
{
	int result;

	request->opts.flags &= ~(uint64_t)CACHEBLAME_STRICT_OVERHEAD;
	request->opts.flags |= live->request->settings->data ? CACHEBLAME_DATA : 0;
	live_rest(live);
	result = browse(request, err);
	return live_resume(live, err) ?: result;
}

static int sample_tasks(struct live *live, const struct owner *row, struct cacheblame_error *err)
{
	const struct measure_settings *settings = live->request->settings;
	CLEANUP(row_target_free) struct row_target target = {};
	struct browse_request request = {
		.opts = { .size = sizeof(request.opts),
			  .share_counters_with = live->run.session,
			  .profile = true,
			  .period = settings->period,
			  .max_overhead = settings->max_overhead,
			  .blame = settings->blame,
			  .max_tasks = settings->max_tasks },
		.subject = target.subject,
	};

	if (!settings->data)
		return aim(&request, &target, live, row, err) ?: browse(&request, err);
	/* The samplers of data addresses have to be planned along with the counters. */
	request.opts.share_counters_with = NULL;
	request.opts.events = live_session_opts(live).events;
	request.opts.cpus = settings->cpus;
	request.opts.cgroup_hierarchy = measure_hierarchy(settings);
	return aim(&request, &target, live, row, err) ?: browse_alone(live, &request, err);
}

/* Borrowed counters come with their CPUs, so this needs a session of its own. */
static int sample_cpu(struct live *live, int cpu, struct cacheblame_error *err)
{
	struct browse_request request = { .opts = live_session_opts(live) };
	char cpus[16], subject[sizeof(live->target) + 32];

	snprintf(cpus, sizeof(cpus), "%d", cpu);
	snprintf(subject, sizeof(subject), "CPU %d, of %s", cpu, live->target);
	request.subject = subject;
	request.opts.cpus = cpus;
	request.opts.by = CACHEBLAME_BY_PROCESS;
	request.opts.mode = CACHEBLAME_MODE_BOTH;
	request.opts.profile = true;
	if (live->run.targets_command) {
		request.opts.pids = &live->job.launch.pid;
		request.opts.nr_pids = 1;
	}
	return browse_alone(live, &request, err);
}

int live_check_sampling(const struct live *live, struct cacheblame_error *err)
{
	const struct owner *row = live_row(live) ? &live_row(live)->owner : NULL;

	if (!row)
		return fail(err, -ESRCH, "there is no row to sample");
	if (live->run.phase != RUN_MEASURING)
		return fail(err, -ESRCH, "measuring has ended, so nothing is left to sample");
	if (row->cpu != NO_ID)
		return 0;
	if (row->kind != CACHEBLAME_KIND_TASK)
		return fail(err, -ESRCH, "that row is no task, and cannot be sampled by itself");
	if (live->table.by <= CACHEBLAME_BY_THREAD && row->pid == NO_ID)
		return with_remedy(err,
				   fail(err, -ESRCH, "that task is outside this PID namespace"),
				   "sample its name or its cgroup: press 3 or 4");
	if (!row->comm && !row->cgroup)
		return fail(err, -ESRCH, "nothing is known of that row to sample it by");
	if (owner_has_exited(row))
		return with_remedy(
			err, fail(err, -ESRCH, "that task has exited"),
			"press 3 and Enter to sample the next ones of its name, or l to launch it");
	return 0;
}

void live_sample_row(struct live *live)
{
	const struct count_row *row = live_row(live);
	struct cacheblame_error err;

	if (live_check_sampling(live, &err) ||
	    (row->owner.cpu != NO_ID ? sample_cpu(live, row->owner.cpu, &err)
				     : sample_tasks(live, &row->owner, &err)))
		notice_error(&err);
}
