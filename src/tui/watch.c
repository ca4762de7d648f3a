// SPDX-License-Identifier: BSD-2-Clause
#include "tui/watch.h"

#include "base/clock.h"

/* How often the target's fate is looked at. */
#define TICK_NS (200 * NS_PER_MS)

static int release_job(struct watch *watch, struct cacheblame_error *err)
{
	return watch->job && watch->job->launch.held ? launch_release(&watch->job->launch, err) : 0;
}

static int start(struct watch *watch, struct cacheblame_error *err)
{
	int result = cacheblame_session_start(watch->session, err);

	if (result)
		return result;
	watch->phase = WATCH_MEASURING;
	watch->began_ns = watch->harvested_ns = now_ns();
	watch->chore.fd = cacheblame_session_fd(watch->session);
	watch->chore.due_ns = 0;
	return release_job(watch, err);
}

static void finish(struct watch *watch, const char *ending)
{
	watch->phase = WATCH_OVER;
	watch->chore.fd = -1;
	watch->chore.due_ns = NEVER;
	snprintf(watch->ending, sizeof(watch->ending), "%s",
		 watch->failure.code ? "failed" : ending);
}

void watch_stop(struct watch *watch, const char *ending)
{
	bool measuring = watch->phase == WATCH_MEASURING;

	if (!measuring && watch->phase != WATCH_DELAYED)
		return;
	if (measuring && !cacheblame_session_stop(watch->session, &watch->failure))
		watch->harvest(watch->context, &watch->failure);
	if (watch->job)
		launch_terminate(&watch->job->launch);
	finish(watch, ending);
}

static bool stop_if_over(struct watch *watch)
{
	char ending[sizeof(watch->ending)];

	if (watch->job && launch_ended(&watch->job->launch)) {
		snprintf(ending, sizeof(ending), "ended with status %d", watch->job->launch.status);
		watch_stop(watch, ending);
	} else if (watch->duration_ns && now_ns() >= watch->began_ns + watch->duration_ns) {
		watch_stop(watch, "time is up");
	} else if (!watch->job && session_target_gone(watch->session)) {
		watch_stop(watch, "the target has exited");
	}
	return watch->phase == WATCH_OVER;
}

/* Returns whether there is news, or a negative errno. */
static int keep_up(struct watch *watch, struct cacheblame_error *err)
{
	int result = cacheblame_session_poll(watch->session, 0, err);
	bool due;

	if (result || now_ns() < watch->chore.due_ns)
		return result;
	if (stop_if_over(watch))
		return true;
	due = now_ns() >= watch->harvested_ns + watch->interval_ns;
	if (due) {
		watch->harvested_ns = now_ns();
		result = watch->harvest(watch->context, err);
	}
	watch->chore.due_ns = MIN(now_ns() + TICK_NS, watch->harvested_ns + watch->interval_ns);
	if (watch->duration_ns)
		watch->chore.due_ns =
			MIN(watch->chore.due_ns, watch->began_ns + watch->duration_ns);
	return result ?: due;
}

static bool tend(void *context)
{
	struct watch *watch = context;
	struct cacheblame_error err;
	int result =
		watch->phase == WATCH_DELAYED ? start(watch, &err) ?: true : keep_up(watch, &err);

	if (result < 0 && result != -EINTR) {
		watch->failure = err;
		cacheblame_session_stop(watch->session, NULL);
		finish(watch, "");
	}
	return result;
}

int watch_open(struct watch *watch, struct cacheblame_session_opts opts,
	       struct cacheblame_error *err)
{
	int result;

	if (watch->job && watch->of_job) {
		opts.pids = &watch->job->launch.pid;
		opts.nr_pids = 1;
		opts.from_exec = watch->job->launch.held && !watch->delay_ns;
	}
	result = cacheblame_session_open(&opts, &watch->session, err);
	if (result)
		return result;
	watch->phase = WATCH_DELAYED;
	watch->failure = (struct cacheblame_error){};
	watch->chore = (struct chore){ -1, now_ns() + watch->delay_ns, tend, watch, NULL };
	chore_add(&watch->chore);
	result = watch->delay_ns ? release_job(watch, err) : start(watch, err);
	if (result)
		watch_close(watch);
	return result;
}

void watch_close(struct watch *watch)
{
	chore_remove(&watch->chore);
	cacheblame_session_close(take(watch->session));
	watch->phase = WATCH_CLOSED;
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
