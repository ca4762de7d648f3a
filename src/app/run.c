// SPDX-License-Identifier: BSD-2-Clause
#include "app/run.h"

#include <signal.h>

#include "app/messages.h"
#include "base/duration.h"

/* Looking for the target may walk every task, so it is not done at each wake-up. */
#define TARGET_CHECK_GAP_NS (200 * NS_PER_MS)

static int release_command(struct run *run, struct cacheblame_error *err)
{
	return run->command && run->command->held ? launch_release(run->command, err) : 0;
}

static void schedule(struct run *run)
{
	uint64_t due_ns = run->target_check_ns;

	if (run->interval_ns)
		due_ns = MIN(due_ns, run->interval_began_ns + run->interval_ns);
	if (run->duration_ns)
		due_ns = MIN(due_ns, run->began_ns + run->duration_ns);
	run->source.due_ns = due_ns;
}

static int start_counting(struct run *run, struct cacheblame_error *err)
{
	int result = cacheblame_session_start(run->session, err);

	if (result)
		return result;
	run->phase = RUN_MEASURING;
	run->began_ns = run->interval_began_ns = now_ns();
	run->intervals = 0;
	run->target_check_ns = run->outlives_target ? NEVER : run->began_ns + TARGET_CHECK_GAP_NS;
	run->source.fd = cacheblame_session_fd(run->session);
	schedule(run);
	return release_command(run, err);
}

static void enter_phase(struct run *run, enum run_phase phase)
{
	run->phase = phase;
	run->source.fd = -1;
	run->source.due_ns = NEVER;
}

static void finish(struct run *run, const char *ending, int signal)
{
	bool measuring = run->phase == RUN_MEASURING;

	if (!measuring && run->phase != RUN_DELAYED)
		return;
	enter_phase(run, RUN_OVER);
	if (measuring)
		cacheblame_session_stop(run->session, run->failure.code ? NULL : &run->failure);
	if (run->command && signal == SIGTERM)
		launch_terminate(run->command);
	else if (run->command && signal && launch_runs(run->command))
		launch_signal(run->command, signal);
	if (measuring && !run->failure.code) {
		struct cacheblame_error err;

		if (run->on_interval(run->context, &err))
			run->failure = err;
	}
	snprintf(run->ending, sizeof(run->ending), "%s", run->failure.code ? "failed" : ending);
}

static void fail_if_delayed(struct run *run, const char *cause)
{
	if (run->phase != RUN_DELAYED)
		return;
	error_set(&run->failure, -ECANCELED, false,
		  "nothing was measured: %s within the delay of %s", cause,
		  duration_text(run->delay_ns));
	error_set_remedy(&run->failure, "shorten --delay; a bare number is seconds");
}

void run_stop(struct run *run, const char *ending)
{
	finish(run, ending, SIGTERM);
}

void run_interrupt(struct run *run, int signal)
{
	fail_if_delayed(run, "a signal came");
	finish(run, "interrupted", signal);
}

static bool stop_if_command_ended(struct run *run)
{
	char ending[sizeof(run->ending)];

	if (!run->command || !launch_ended(run->command))
		return false;
	fail_if_delayed(run, "the command ended");
	snprintf(ending, sizeof(ending), "ended with status %d", run->command->status);
	run->saw_whole_command =
		run->targets_command && !run->delay_ns && run->command->status < STATUS_SIGNALLED;
	run_stop(run, ending);
	return true;
}

static bool target_is_gone(struct run *run, uint64_t now)
{
	if (now < run->target_check_ns)
		return false;
	run->target_check_ns = now + TARGET_CHECK_GAP_NS;
	return !run->command && cacheblame_session_target_gone(run->session);
}

/* Intervals stay on the grid of the first, so that lateness does not add up. */
static int end_interval(struct run *run, struct cacheblame_error *err)
{
	uint64_t interval_ns = run->interval_ns;
	int result = run->on_interval(run->context, err);

	run->interval_began_ns += (now_ns() - run->interval_began_ns) / interval_ns * interval_ns;
	return result;
}

/* Returns whether there is something new to show, or a negative errno. */
static int keep_up(struct run *run, struct cacheblame_error *err)
{
	int result = cacheblame_session_poll(run->session, 0, err);
	uint64_t now = now_ns();
	bool due = run->interval_ns && now >= run->interval_began_ns + run->interval_ns;

	if (result && result != -EINTR)
		return result;
	if ((run->duration_ns && now >= run->began_ns + run->duration_ns) ||
	    (due && ++run->intervals == run->interval_count))
		run_stop(run, "time is up");
	else if (target_is_gone(run, now))
		run_stop(run, "the target has exited");
	if (run->phase == RUN_OVER)
		return true;
	result = due ? end_interval(run, err) : 0;
	schedule(run);
	return result ?: due;
}

static bool dispatch(void *context)
{
	struct run *run = context;
	struct cacheblame_error err;
	int result = 0;

	if (run->phase != RUN_DELAYED && run->phase != RUN_MEASURING)
		return false;
	if (stop_if_command_ended(run))
		return true;
	if (run->phase == RUN_MEASURING)
		result = keep_up(run, &err);
	else if (now_ns() >= run->source.due_ns)
		result = start_counting(run, &err) ?: true;
	if (result < 0) {
		run->failure = err;
		finish(run, "", 0);
	}
	return result;
}

int run_open(struct run *run, struct cacheblame_session_opts opts, struct cacheblame_error *err)
{
	if (run->command && run->targets_command) {
		opts.pids = &run->command->pid;
		opts.nr_pids = 1;
		opts.from_exec = run->command->held && !run->delay_ns;
	}
	opts.flags |= CACHEBLAME_BILL_PROCESS;
	run->source = (struct poll_source){ -1, NEVER, dispatch, run };
	run->failure = (struct cacheblame_error){};
	return cacheblame_session_open(&opts, &run->session, err);
}

int run_start(struct run *run, struct cacheblame_error *err)
{
	if (!run->delay_ns)
		return start_counting(run, err);
	run->phase = RUN_DELAYED;
	run->source.due_ns = now_ns() + run->delay_ns;
	return release_command(run, err);
}

void run_close(struct run *run)
{
	cacheblame_session_close(take(run->session));
	enter_phase(run, RUN_CLOSED);
}

int run_result(const struct run *run, struct cacheblame_error *err)
{
	if (run->failure.code && err)
		*err = run->failure;
	return run->failure.code;
}
