// SPDX-License-Identifier: BSD-2-Clause
#include "tui/run.h"

#include "base/clock.h"

/* How often the target's fate is looked at. */
#define TICK_NS (200 * NS_PER_MS)

static int release_job(struct run *run, struct cacheblame_error *err)
{
	return run->job && run->job->launch.held ? launch_release(&run->job->launch, err) : 0;
}

static int start(struct run *run, struct cacheblame_error *err)
{
	int result = cacheblame_session_start(run->session, err);

	if (result)
		return result;
	run->phase = RUN_MEASURING;
	run->began_ns = run->harvested_ns = now_ns();
	run->chore.fd = cacheblame_session_fd(run->session);
	run->chore.due_ns = 0;
	return release_job(run, err);
}

static void finish(struct run *run, const char *ending)
{
	run->phase = RUN_OVER;
	run->chore.fd = -1;
	run->chore.due_ns = NEVER;
	snprintf(run->ending, sizeof(run->ending), "%s", run->failure.code ? "failed" : ending);
}

void run_stop(struct run *run, const char *ending)
{
	bool measuring = run->phase == RUN_MEASURING;

	if (!measuring && run->phase != RUN_DELAYED)
		return;
	if (measuring && !cacheblame_session_stop(run->session, &run->failure))
		run->harvest(run->context, &run->failure);
	if (run->job)
		job_terminate(run->job);
	finish(run, ending);
}

static bool stop_if_over(struct run *run)
{
	char ending[sizeof(run->ending)];

	if (run->job && launch_ended(&run->job->launch)) {
		snprintf(ending, sizeof(ending), "ended with status %d", run->job->launch.status);
		run_stop(run, ending);
	} else if (run->duration_ns && now_ns() >= run->began_ns + run->duration_ns) {
		run_stop(run, "time is up");
	} else if (!run->job && session_target_gone(run->session)) {
		run_stop(run, "the target has exited");
	}
	return run->phase == RUN_OVER;
}

/* Returns whether there is news, or a negative errno. */
static int keep_up(struct run *run, struct cacheblame_error *err)
{
	int result = cacheblame_session_poll(run->session, 0, err);
	bool due;

	if (result || now_ns() < run->chore.due_ns)
		return result;
	if (stop_if_over(run))
		return true;
	due = now_ns() >= run->harvested_ns + run->interval_ns;
	if (due) {
		run->harvested_ns = now_ns();
		result = run->harvest(run->context, err);
	}
	run->chore.due_ns = MIN(now_ns() + TICK_NS, run->harvested_ns + run->interval_ns);
	if (run->duration_ns)
		run->chore.due_ns = MIN(run->chore.due_ns, run->began_ns + run->duration_ns);
	return result ?: due;
}

static bool tend(void *context)
{
	struct run *run = context;
	struct cacheblame_error err;
	int result = run->phase == RUN_DELAYED ? start(run, &err) ?: true : keep_up(run, &err);

	if (result < 0 && result != -EINTR) {
		run->failure = err;
		cacheblame_session_stop(run->session, NULL);
		finish(run, "");
	}
	return result;
}

int run_open(struct run *run, struct cacheblame_session_opts opts, struct cacheblame_error *err)
{
	int result;

	if (run->job && run->of_job) {
		opts.pids = &run->job->launch.pid;
		opts.nr_pids = 1;
		opts.from_exec = run->job->launch.held && !run->delay_ns;
	}
	result = cacheblame_session_open(&opts, &run->session, err);
	if (result)
		return result;
	run->phase = RUN_DELAYED;
	run->failure = (struct cacheblame_error){};
	run->chore = (struct chore){ -1, now_ns() + run->delay_ns, tend, run, NULL };
	chore_add(&run->chore);
	result = run->delay_ns ? release_job(run, err) : start(run, err);
	if (result)
		run_close(run);
	return result;
}

void run_close(struct run *run)
{
	chore_remove(&run->chore);
	cacheblame_session_close(take(run->session));
	run->phase = RUN_CLOSED;
}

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
