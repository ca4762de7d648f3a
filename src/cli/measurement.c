// SPDX-License-Identifier: BSD-2-Clause
#include "cli/measurement.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "app/messages.h"
#include "app/pipe.h"
#include "base/duration.h"
#include "output/cell.h"

/* How often the progress line and the target's fate are looked at. */
#define TICK_NS (200 * NS_PER_MS)
/* For a command to end before the report, so that its last words come first. */
#define SHORT_GRACE_NS NS_PER_S

static int catch_signals(struct measurement *measurement, struct cacheblame_error *err)
{
	struct sigaction hangup;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGCHLD);
	/* Not under nohup. */
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaddset(&set, SIGHUP);
	measurement->signals = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
	if (measurement->signals < 0)
		return fail_errno(err, -errno, "cannot catch signals");
	sigprocmask(SIG_BLOCK, &set, NULL);
	/* A write that fails is then reported, and the command is not left behind unannounced. */
	signal(SIGPIPE, SIG_IGN);
	/* Messages may share the pipe on which the result has stalled. */
	pipe_replace_stderr();
	return 0;
}

int measurement_init(struct measurement *measurement, const struct measure_settings *settings,
		     char *const *operands, struct cacheblame_error *err)
{
	char *const *command = operands && operands[0] ? operands : NULL;

	*measurement =
		(struct measurement){ .settings = settings, .command = command, .signals = -1 };
	measure_describe(settings, command, measurement->target, sizeof(measurement->target));
	return measure_check(settings, command, err);
}

int measurement_open(struct measurement *measurement, bool result_on_stdout,
		     struct cacheblame_error *err)
{
	const struct measure_settings *settings = measurement->settings;
	const int streams[] = { -1, result_on_stdout ? STDERR_FILENO : -1, -1 };
	struct cacheblame_session_opts opts = measure_session_opts(settings);
	char *const *command = measurement->command;
	int result = catch_signals(measurement, err);

	if (!result && command)
		result =
			launch_hold(&measurement->launch, command, &settings->launch, streams, err);
	if (result)
		return result;
	if (command && !measure_has_target(settings)) {
		opts.pids = &measurement->launch.pid;
		opts.nr_pids = 1;
		opts.from_exec = !settings->delay_ns;
	}
	return cacheblame_session_open(&opts, &measurement->session, err);
}

static void read_signals(struct measurement *measurement)
{
	struct signalfd_siginfo info;

	while (read(measurement->signals, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD || measurement->stop_signal)
			continue;
		measurement->stop_signal = (int)info.ssi_signo;
		/* Ctrl-C goes to the whole process group, and so to the command. */
		measurement->stop_signal_sent =
			info.ssi_signo == SIGINT && info.ssi_code == SI_KERNEL;
	}
	if (launch_ended(&measurement->launch) || measurement->stop_signal)
		measurement->over = true;
}

/* Sleeps until `deadline_ns`, a signal, or input on `fd`, which may be -1. */
static void doze(struct measurement *measurement, int fd, uint64_t deadline_ns)
{
	struct pollfd fds[] = {
		{ .fd = measurement->signals, .events = POLLIN },
		{ .fd = fd, .events = POLLIN },
	};
	uint64_t left = sub_or_zero(deadline_ns, now_ns());
	struct timespec timeout = { (time_t)(left / NS_PER_S), (long)(left % NS_PER_S) };

	if (ppoll(fds, ARRAY_SIZE(fds), &timeout, NULL) > 0 && fds[0].revents)
		read_signals(measurement);
}

static int sit_out_delay(struct measurement *measurement, struct cacheblame_error *err)
{
	uint64_t delay_ns = measurement->settings->delay_ns, deadline_ns = now_ns() + delay_ns;

	if (measurement->shows_progress && !measurement->command)
		say_progress("waiting %s before measuring", duration_text(delay_ns));
	while (!measurement->over && now_ns() < deadline_ns)
		doze(measurement, -1, deadline_ns);
	if (!measurement->over)
		return 0;
	return with_remedy(err,
			   fail(err, -ECANCELED, "nothing was measured: %s within the delay of %s",
				measurement->stop_signal ? "a signal came" : "the command ended",
				duration_text(delay_ns)),
			   "shorten --delay; a bare number is seconds");
}

static int release(struct measurement *measurement, struct cacheblame_error *err)
{
	return measurement->launch.held ? launch_release(&measurement->launch, err) : 0;
}

int measurement_start(struct measurement *measurement, struct cacheblame_error *err)
{
	const struct measure_settings *settings = measurement->settings;
	int result = 0;

	say_warnings(session_warnings(measurement->session), &measurement->said);
	read_signals(measurement);
	if (measurement->stop_signal && measurement->command)
		return fail(err, -ECANCELED, "a signal came before the command was started");
	if (settings->delay_ns) {
		result = release(measurement, err);
		if (!result)
			result = sit_out_delay(measurement, err);
	}
	if (!result)
		result = cacheblame_session_start(measurement->session, err);
	if (result)
		return result;
	measurement->began_ns = now_ns();
	if (settings->verbose)
		say("measuring %s", measurement->target);
	return release(measurement, err);
}

static void show_progress(const struct measurement *measurement, uint64_t elapsed_ns)
{
	struct session_progress progress = session_progress(measurement->session);
	const struct measure_settings *settings = measurement->settings;
	char figures[256];
	size_t used = snprintf(figures, sizeof(figures), "%.1f s", (double)elapsed_ns / NS_PER_S);

	if (settings->duration_ns)
		used += snprintf(figures + used, sizeof(figures) - used, " of %s",
				 duration_text(settings->duration_ns));
	if (settings->profile)
		used += snprintf(figures + used, sizeof(figures) - used, ", %s samples, %s waits",
				 count_text(progress.samples), count_text(progress.waits));
	if (progress.lost)
		snprintf(figures + used, sizeof(figures) - used, ", %s lost",
			 count_text(progress.lost));
	if (measurement->command)
		say_progress_aside("[%s]", figures);
	else
		say_progress("%s: %s; Ctrl-C stops", settings->profile ? "recording" : "counting",
			     figures);
}

static void tick(struct measurement *measurement, uint64_t elapsed_ns)
{
	if (measurement->shows_progress)
		show_progress(measurement, elapsed_ns);
	if (!measurement->command && session_target_gone(measurement->session))
		measurement->over = true;
}

int measurement_wait(struct measurement *measurement, uint64_t until_ns,
		     struct cacheblame_error *err)
{
	uint64_t limit_ns = measurement->settings->duration_ns;
	uint64_t end_ns = limit_ns ? MIN(limit_ns, until_ns) : until_ns;
	uint64_t elapsed_ns = now_ns() - measurement->began_ns;
	uint64_t tick_ns = MIN(elapsed_ns + TICK_NS, end_ns);

	do {
		int result;

		doze(measurement, cacheblame_session_fd(measurement->session),
		     measurement->began_ns + tick_ns);
		result = cacheblame_session_poll(measurement->session, 0, err);
		if (result && result != -EINTR)
			return result;
		elapsed_ns = now_ns() - measurement->began_ns;
		if (elapsed_ns >= tick_ns) {
			tick(measurement, elapsed_ns);
			tick_ns = MIN(elapsed_ns + TICK_NS, end_ns);
		}
	} while (!measurement->over && elapsed_ns < end_ns);

	if (limit_ns && elapsed_ns >= limit_ns)
		measurement->over = true;
	clear_progress();
	return 0;
}

static void await_command(struct measurement *measurement, uint64_t grace_ns)
{
	uint64_t deadline_ns = now_ns() + grace_ns;

	while (launch_runs(&measurement->launch) && now_ns() < deadline_ns)
		doze(measurement, -1, deadline_ns);
}

int measurement_stop(struct measurement *measurement, struct cacheblame_error *err)
{
	int result = cacheblame_session_stop(measurement->session, err);
	int stop_signal = measurement->stop_signal;

	if (!stop_signal || stop_signal == SIGTERM)
		launch_terminate(&measurement->launch);
	else if (!measurement->stop_signal_sent && launch_runs(&measurement->launch))
		launch_signal(&measurement->launch, stop_signal);
	await_command(measurement, SHORT_GRACE_NS);
	return result;
}

static int end_command(struct measurement *measurement)
{
	struct launch *launch = &measurement->launch;
	int stop_signal = measurement->stop_signal;

	launch_terminate(launch);
	await_command(measurement, LAUNCH_GRACE_NS);
	if (launch_runs(launch)) {
		say("'%s' did not end on SIGTERM, and still runs as process %d", launch->argv[0],
		    launch->pid);
		return stop_signal ? STATUS_SIGNALLED + stop_signal : STATUS_DONE;
	}
	/* Ending it when the time is up is what was asked for, and no failure of the command. */
	if (launch->terminated && !stop_signal && launch->status == STATUS_SIGNALLED + SIGTERM)
		return STATUS_DONE;
	return launch->status;
}

static int failure_status(const struct measurement *measurement, const struct cacheblame_error *err)
{
	if (err->bad_usage)
		return STATUS_BAD_USAGE;
	if (!measurement->command)
		return STATUS_FAILED;
	return measurement->launch.never_ran ? measurement->launch.status : STATUS_TOOL_FAILED;
}

int measurement_finish(struct measurement *measurement, int result,
		       const struct cacheblame_error *err)
{
	int status;

	/* A reader that has seen enough, such as head, is no news. */
	if (result && result != -EPIPE)
		say_error(err);
	cacheblame_session_close(take(measurement->session));
	status = end_command(measurement);
	if (result)
		status = failure_status(measurement, err);
	launch_close(&measurement->launch);
	warnings_free(&measurement->said);
	closep(&measurement->signals);
	return status;
}
