// SPDX-License-Identifier: BSD-2-Clause
#include "app/launch.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "app/family.h"
#include "app/launch_child.h"
#include "app/messages.h"

/* How long a command is waited for after SIGTERM. */
#define GRACE_NS (3 * NS_PER_S)

#define SETTINGS struct launch_settings

static const struct option_spec options[] = {
	{ .name = "user",
	  .argument = "USER",
	  .help = "run the command as this user, not as the one who called sudo",
	  SETS_TEXT(user),
	  .completion = COMPLETE_USER },
	{ .name = "env",
	  .argument = "NAME=VALUE",
	  .help = "set a variable for the command; a bare NAME removes it",
	  SETS_TEXTS(environment) },
	{ .name = "cwd",
	  .argument = "DIR",
	  .help = "run the command in this directory",
	  SETS_TEXT(directory),
	  .completion = COMPLETE_DIRECTORY },
};

const struct option_group launch_options = OPTION_GROUP("Launched command", options);

static int check_environment(const struct launch_settings *settings, struct cacheblame_error *err)
{
	array_for_each(entry, &settings->environment.list) {
		if (**entry == '=')
			return fail_usage(err, "--env: '%s' has no name before the '='", *entry);
	}
	return 0;
}

/* Sets `*chosen` only if the user has to change. */
static int choose_account(const char *user, struct account *account, const struct account **chosen,
			  struct cacheblame_error *err)
{
	int result = user ? account_find(user, account, err) : 0;

	if (!result && (user || account_of_sudo_user(account)) && account->uid != geteuid())
		*chosen = account;
	return result;
}

/* Returns 0 if the child is ready, or has closed the channel by its exec or its death. */
static int receive_report(struct launch *launch, struct cacheblame_error *err)
{
	struct child_report report = {};
	ssize_t size = TEMP_FAILURE_RETRY(recv(launch->channel, &report, sizeof(report), 0));

	if (size != sizeof(report) || !report.error.code)
		return 0;
	launch_wait(launch);
	launch->never_ran = true;
	if (err)
		*err = report.error;
	return report.error.code;
}

int launch_hold(struct launch *launch, char *const *argv, const struct launch_settings *settings,
		const int streams[3], struct cacheblame_error *err)
{
	struct child_plan plan = { .argv = argv, .settings = settings, .streams = streams };
	struct account account;
	int ends[2], result;
	pid_t pid;

	*launch = (struct launch){ .argv = argv };
	result = check_environment(settings, err);
	if (!result)
		result = choose_account(settings->user, &account, &plan.account, err);
	if (result)
		return result;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return fail_errno(err, -errno, "cannot start '%s'", argv[0]);

	pid = fork();
	if (pid == 0) {
		close(ends[0]);
		plan.channel = ends[1];
		launch_child(&plan);
	}
	closep(&ends[1]);
	if (pid < 0) {
		closep(&ends[0]);
		return with_remedy(
			err, fail_errno(err, -errno, "cannot start '%s'", argv[0]),
			"a limit on processes may be reached: see ulimit -u, and the cgroup's pids.max");
	}
	*launch = (struct launch){ .argv = argv, .pid = pid, .channel = ends[0], .held = true };
	return receive_report(launch, err);
}

int launch_release(struct launch *launch, struct cacheblame_error *err)
{
	int result;

	/* A child that was killed meanwhile shows as one that has ended. */
	send(launch->channel, "", 1, MSG_NOSIGNAL);
	result = receive_report(launch, err);
	closep(&launch->channel);
	launch->held = false;
	return result;
}

static void look(struct launch *launch, int flags)
{
	siginfo_t info = {};

	if (!launch->pid || launch->ended)
		return;
	if (TEMP_FAILURE_RETRY(waitid(P_PID, launch->pid, &info, WEXITED | WNOWAIT | flags))) {
		launch->ended = true;
		launch->status = STATUS_TOOL_FAILED;
	} else if (info.si_pid) {
		launch->ended = true;
		launch->status =
			info.si_status + (info.si_code == CLD_EXITED ? 0 : STATUS_SIGNALLED);
	}
}

bool launch_ended(struct launch *launch)
{
	look(launch, WNOHANG);
	return launch->ended;
}

bool launch_runs(struct launch *launch)
{
	return launch->pid && !launch->held && !launch_ended(launch);
}

int launch_wait(struct launch *launch)
{
	look(launch, 0);
	return launch->status;
}

void launch_signal(const struct launch *launch, int signal)
{
	if (launch->pid && !launch->ended)
		family_signal(launch->pid, signal);
}

void launch_terminate(struct launch *launch)
{
	if (launch->terminated || !launch_runs(launch))
		return;
	launch_signal(launch, SIGTERM);
	launch->terminated = true;
}

void launch_await(struct launch *launch, uint64_t grace_ns, launch_sleep_fn *sleep_fn,
		  void *context)
{
	uint64_t deadline_ns = now_ns() + grace_ns;

	while (launch_runs(launch) && now_ns() < deadline_ns)
		sleep_fn(context, deadline_ns);
}

int launch_end(struct launch *launch, launch_sleep_fn *sleep_fn, void *context,
	       struct cacheblame_error *err)
{
	launch_terminate(launch);
	launch_await(launch, GRACE_NS, sleep_fn, context);
	if (!launch_runs(launch))
		return 0;
	return fail(err, -ETIMEDOUT, "'%s' did not end on SIGTERM, and still runs as process %d",
		    launch->argv[0], launch->pid);
}

void launch_close(struct launch *launch)
{
	if (launch->held) {
		closep(&launch->channel);
		kill(launch->pid, SIGKILL);
	}
	if (launch->pid)
		waitpid(launch->pid, NULL, launch->held ? 0 : WNOHANG);
	*launch = (struct launch){};
}
