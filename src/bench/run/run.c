// SPDX-License-Identifier: BSD-2-Clause
#include "bench/run/run.h"
#include "app/messages.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/sysfile.h"

static uint64_t resident_bytes(pid_t pid)
{
	uint64_t pages = 0;
	char text[256];

	if (!sysfile_read(text, sizeof(text), "/proc/%d/statm", pid))
		pages = strtoull(text + strcspn(text, " "), NULL, 10);
	return pages * getpagesize();
}

/* Reaps the children that have ended, up to `spared`. Returns whether any child is left. */
static bool reap_children(pid_t spared)
{
	siginfo_t info = {};

	while (!waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT)) {
		if (!info.si_pid || info.si_pid == spared)
			return true;
		waitpid(info.si_pid, NULL, 0);
	}
	return false;
}

static int open_input(const char *path, struct cacheblame_error *err)
{
	struct stat status;
	int fd;

	if (stat(path, &status))
		return fail_errno(err, -errno, "cannot open '%s'", path);
	if (S_ISDIR(status.st_mode))
		return fail_errno(err, -EISDIR, "--input: cannot read '%s'", path);
	if (S_ISFIFO(status.st_mode))
		return with_remedy(err,
				   fail(err, -ESPIPE,
					"--input: '%s' is a pipe, which the first run would empty",
					path),
				   "save what it holds in a file, and name that");
	fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd < 0 ? fail_errno(err, -errno, "cannot open '%s'", path) : fd;
}

int bench_run_hold(struct bench_run *run, const struct run_setup *setup, char *const *argv,
		   struct cacheblame_error *err)
{
	CLEANUP(closep) int input = open_input(setup->input ?: "/dev/null", err);
	CLEANUP(closep) int nowhere = -1;
	int ret, streams[3] = { input, STDERR_FILENO, -1 };

	if (input < 0)
		return input;
	if (!setup->show_output) {
		nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
		ret = nowhere < 0 ? -errno : capture_open(&run->errors);
		if (ret)
			return fail_errno(err, ret, "cannot catch the command's output");
		streams[STDOUT_FILENO] = nowhere;
		streams[STDERR_FILENO] = fileno(run->errors.file);
	}
	run->may_fail = setup->ignore_failure;
	run->only_child = !reap_children(0);
	ret = launch_hold(&run->launch, argv, &setup->launch, streams, err);
	if (!ret)
		run->inherited_bytes = resident_bytes(run->launch.pid);
	return ret;
}

static void add_unless_ignored(sigset_t *signals, int signal)
{
	struct sigaction action;

	if (!sigaction(signal, NULL, &action) && action.sa_handler != SIG_IGN)
		sigaddset(signals, signal);
}

static void read_watch(struct bench_run *run)
{
	exec_watch_read(&run->watch);
	parallelism_look(&run->parallelism);
}

/* Returns 0 if something else ended the wait. */
static int next_signal(struct bench_run *run, int signals, struct signalfd_siginfo *info)
{
	int timeout_ms = parallelism_timeout_ms(&run->parallelism);
	struct pollfd fds[] = {
		{ .fd = signals, .events = POLLIN },
		{ .fd = exec_watch_fd(&run->watch), .events = POLLIN },
		{ .fd = capture_trim(&run->errors, &timeout_ms), .events = POLLIN },
	};

	if (!poll(fds, ARRAY_SIZE(fds), timeout_ms) || fds[1].revents)
		read_watch(run);
	return read(signals, info, sizeof(*info)) == sizeof(*info) ? (int)info->ssi_signo : 0;
}

/* Returns the signal that cut it short, or 0. At a second one, the command is killed. */
static int await_end(struct bench_run *run, int signals)
{
	struct launch *launch = &run->launch;
	int stopped_by = 0;

	while (!launch_ended(launch)) {
		struct signalfd_siginfo info;
		int signal = next_signal(run, signals, &info);

		/* The command may be waiting for an adopted orphan's pid to go. */
		if (signal == SIGCHLD)
			reap_children(launch->pid);
		if (!signal || signal == SIGCHLD)
			continue;
		/* A terminal has sent it to the command too. */
		if (stopped_by || info.ssi_code != SI_KERNEL)
			launch_signal(launch, stopped_by ? SIGKILL : signal);
		stopped_by = signal;
	}
	return stopped_by;
}

static int describe_end(const struct bench_run *run, const char *name, int status,
			struct cacheblame_error *err)
{
	if (WIFEXITED(status) && (!WEXITSTATUS(status) || run->may_fail))
		return 0;
	if (WIFEXITED(status))
		error_set(err, -ECHILD, false, "%.300s failed with status %d", name,
			  WEXITSTATUS(status));
	else
		error_set(err, -ECHILD, false, "%.300s was killed by signal %d (%s)", name,
			  WTERMSIG(status), strsignal(WTERMSIG(status)));
	if (run->errors.file)
		show_tail(run->errors.file);
	error_set_remedy(err, "%s%s",
			 run->errors.file ? "--show-output shows all that it prints\n" : "",
			 WIFEXITED(status) && run->watch.open
				 ? "if that status is right, add --ignore-failure"
				 : "");
	return -ECHILD;
}

int bench_run_finish(struct bench_run *run, const char *name, struct cacheblame_error *err)
{
	CLEANUP(closep) int arrivals = -1;
	int ret, status, stopped_by = 0;
	sigset_t signals, before;
	uint64_t began_ns;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	add_unless_ignored(&signals, SIGINT);
	add_unless_ignored(&signals, SIGTERM);
	add_unless_ignored(&signals, SIGHUP);
	arrivals = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	if (arrivals < 0)
		return fail_errno(err, -errno, "cannot catch signals");
	sigprocmask(SIG_BLOCK, &signals, &before);
	began_ns = now_ns();
	ret = launch_release(&run->launch, err);
	if (!ret)
		stopped_by = await_end(run, arrivals);
	run->wall_ns = now_ns() - began_ns;
	read_watch(run);
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (stopped_by)
		return fail(err, -EINTR, "stopped by SIG%s, with no result",
			    sigabbrev_np(stopped_by));
	if (!ret && wait4(run->launch.pid, &status, 0, &run->usage) < 0)
		return fail_errno(err, -errno, "cannot wait for %.300s", name);
	return ret ?: describe_end(run, name, status, err);
}

int bench_run_finish_adopting(struct bench_run *run, const char *name, bool *outlived,
			      struct cacheblame_error *err)
{
	int ret;

	/* For this run alone: what --prepare leaves running is not the command's. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	ret = bench_run_finish(run, name, err);
	prctl(PR_SET_CHILD_SUBREAPER, 0);
	*outlived = !ret && run->only_child && reap_children(0);
	return ret;
}

void bench_run_close(struct bench_run *run)
{
	launch_close(&run->launch);
	exec_watch_close(&run->watch);
	parallelism_free(&run->parallelism);
	capture_close(&run->errors);
	*run = (struct bench_run){};
}

int first_line_of(char *const *argv, const struct launch_settings *settings, char *line,
		  size_t size, struct cacheblame_error *err)
{
	CLEANUP(closep) int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
	CLEANUP(capture_close) struct capture capture = {};
	CLEANUP(launch_close) struct launch launch = {};
	int ret = nowhere < 0 ? -errno : capture_open(&capture);
	FILE *output = capture.file;

	if (ret)
		return fail_errno(err, ret, "cannot catch the output of %s", argv[0]);
	ret = launch_hold(&launch, argv, settings, (int[]){ nowhere, fileno(output), nowhere },
			  err);
	ret = ret ?: launch_release(&launch, err);
	if (ret)
		return ret;
	if (launch_wait(&launch) || fseek(output, 0, SEEK_SET) || !fgets(line, (int)size, output))
		return fail(err, -ECHILD, "%s failed with status %d", argv[0], launch.status);
	line[strcspn(line, "\n")] = '\0';
	return 0;
}
