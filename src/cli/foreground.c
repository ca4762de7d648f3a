// SPDX-License-Identifier: BSD-2-Clause
#include "cli/foreground.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "app/messages.h"
#include "app/pipe.h"
#include "base/duration.h"
#include "output/cell.h"

#define PROGRESS_GAP_NS (200 * NS_PER_MS)
/* For a command to end before the report, so that its last words come first. */
#define SHORT_GRACE_NS NS_PER_S

static int catch_signals(struct foreground *foreground, struct cacheblame_error *err)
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
	foreground->signals = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
	if (foreground->signals < 0)
		return fail_errno(err, -errno, "cannot catch signals");
	sigprocmask(SIG_BLOCK, &set, NULL);
	/* A write that fails is then reported, and the command is not left behind unannounced. */
	signal(SIGPIPE, SIG_IGN);
	/* Messages may share the pipe on which the result has stalled. */
	pipe_replace_stderr();
	return 0;
}

int foreground_init(struct foreground *foreground, const struct measure_settings *settings,
		    char *const *operands, struct cacheblame_error *err)
{
	char *const *command = operands && operands[0] ? operands : NULL;

	*foreground = (struct foreground){
		.settings = settings,
		.command = command,
		.run = { .command = command ? &foreground->launch : NULL,
			 .targets_command = !measure_has_target(settings),
			 .delay_ns = settings->delay_ns,
			 .duration_ns = settings->duration_ns },
		.signals = -1,
	};
	measure_describe(settings, command, foreground->target, sizeof(foreground->target));
	return measure_check(settings, command, err);
}

int foreground_hold(struct foreground *foreground, char *const *argv, bool result_on_stdout,
		    struct cacheblame_error *err)
{
	const int streams[] = { -1, result_on_stdout ? STDERR_FILENO : -1, -1 };
	int result = catch_signals(foreground, err);

	if (result || !argv)
		return result;
	return launch_hold(&foreground->launch, argv, &foreground->settings->launch, streams, err);
}

int foreground_open(struct foreground *foreground, bool result_on_stdout,
		    struct cacheblame_error *err)
{
	return foreground_hold(foreground, foreground->command, result_on_stdout, err)
		       ?: run_open(&foreground->run, measure_session_opts(foreground->settings),
				   err);
}

static void read_signals(struct foreground *foreground)
{
	struct signalfd_siginfo info;

	while (read(foreground->signals, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD || foreground->nr_stop_signals++)
			continue;
		foreground->stop_signal = (int)info.ssi_signo;
		/* Ctrl-C goes to the whole process group, and so to the command. */
		foreground->stop_signal_sent =
			info.ssi_signo == SIGINT && info.ssi_code == SI_KERNEL;
	}
}

void foreground_sleep(struct foreground *foreground, int fd, uint64_t deadline_ns)
{
	struct pollfd fds[] = {
		{ .fd = foreground->signals, .events = POLLIN },
		{ .fd = fd, .events = POLLIN },
	};
	uint64_t left = sub_or_zero(deadline_ns, now_ns());
	struct timespec timeout = { (time_t)(left / NS_PER_S), (long)(left % NS_PER_S) };

	if (ppoll(fds, ARRAY_SIZE(fds), &timeout, NULL) > 0 && fds[0].revents)
		read_signals(foreground);
}

static void sleep_for_command(void *foreground, uint64_t deadline_ns)
{
	foreground_sleep(foreground, -1, deadline_ns);
}

static void show_progress(const struct foreground *foreground)
{
	struct session_progress progress = session_progress(foreground->run.session);
	uint64_t elapsed_ns = now_ns() - foreground->run.began_ns;
	const struct measure_settings *settings = foreground->settings;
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
	if (foreground->command)
		say_progress_aside("[%s]", figures);
	else
		say_progress("%s: %s; Ctrl-C stops", settings->profile ? "recording" : "counting",
			     figures);
}

static int on_interval(void *context, struct cacheblame_error *err)
{
	struct foreground *foreground = context;

	clear_progress();
	if (foreground->run.phase == RUN_OVER)
		launch_await(&foreground->launch, SHORT_GRACE_NS, sleep_for_command, foreground);
	return foreground->report(foreground, foreground->context, err);
}

static void drive(struct foreground *foreground)
{
	struct run *run = &foreground->run;
	uint64_t progress_ns = foreground->shows_progress ? now_ns() + PROGRESS_GAP_NS : NEVER;
	bool announces = foreground->settings->verbose;

	while (run->phase != RUN_OVER) {
		if (announces && run->phase == RUN_MEASURING) {
			say("measuring %s", foreground->target);
			announces = false;
		}
		if (now_ns() >= progress_ns) {
			if (run->phase == RUN_MEASURING)
				show_progress(foreground);
			progress_ns = now_ns() + PROGRESS_GAP_NS;
		}
		if (!foreground->stop_signal)
			foreground_sleep(foreground, run->source.fd,
					 MIN(run->source.due_ns, progress_ns));
		if (foreground->stop_signal)
			run_interrupt(run,
				      foreground->stop_signal_sent ? 0 : foreground->stop_signal);
		else
			run->source.dispatch(run->source.context);
	}
}

int foreground_measure(struct foreground *foreground, report_fn *report, void *context,
		       struct cacheblame_error *err)
{
	struct run *run = &foreground->run;
	int result;

	say_warnings(session_warnings(run->session), &foreground->said);
	read_signals(foreground);
	if (foreground->stop_signal && foreground->command)
		return fail(err, -ECANCELED, "a signal came before the command was started");
	foreground->report = report;
	foreground->context = context;
	run->on_interval = on_interval;
	run->context = foreground;
	result = run_start(run, err);
	if (result)
		return result;
	if (run->delay_ns && foreground->shows_progress && !foreground->command)
		say_progress("waiting %s before measuring", duration_text(run->delay_ns));
	drive(foreground);
	return run_result(run, err);
}

static int end_command(struct foreground *foreground)
{
	struct launch *launch = &foreground->launch;
	int stop_signal = foreground->stop_signal;
	struct cacheblame_error err;

	if (launch_end(launch, sleep_for_command, foreground, &err)) {
		say_error(&err);
		return stop_signal ? STATUS_SIGNALLED + stop_signal : STATUS_DONE;
	}
	/* Ending it when the time is up is what was asked for, and no failure of the command. */
	if (launch->terminated && !stop_signal && launch->status == STATUS_SIGNALLED + SIGTERM)
		return STATUS_DONE;
	return launch->status;
}

static int failure_status(const struct foreground *foreground, const struct cacheblame_error *err)
{
	if (err->bad_usage)
		return STATUS_BAD_USAGE;
	if (!foreground->command)
		return STATUS_FAILED;
	return foreground->launch.never_ran ? foreground->launch.status : STATUS_TOOL_FAILED;
}

int foreground_finish(struct foreground *foreground, int result, const struct cacheblame_error *err)
{
	int status;

	/* A reader that has seen enough, such as head, is no news. */
	if (result && result != -EPIPE)
		say_error(err);
	run_close(&foreground->run);
	status = end_command(foreground);
	if (result)
		status = failure_status(foreground, err);
	launch_close(&foreground->launch);
	warnings_free(&foreground->said);
	closep(&foreground->signals);
	return status;
}
