// SPDX-License-Identifier: BSD-2-Clause
#include "app/launch_child.h"

#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "app/messages.h"

static struct {
	bool known;
	struct rlimit limits[RLIMIT_NLIMITS];
	sigset_t blocked;
	sigset_t ignored;
} origin;

void launch_remember_origin(void)
{
	struct sigaction action;

	for (int i = 0; i < RLIMIT_NLIMITS; i++)
		getrlimit(i, &origin.limits[i]);
	sigprocmask(SIG_SETMASK, NULL, &origin.blocked);
	for (int i = 1; i < NSIG; i++) {
		if (sigaction(i, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
			sigaddset(&origin.ignored, i);
	}
	origin.known = true;
	/* Were it ignored, the kernel would throw away the command's exit status. */
	signal(SIGCHLD, SIG_DFL);
}

static void restore_origin(void)
{
	for (int i = 0; origin.known && i < RLIMIT_NLIMITS; i++)
		setrlimit(i, &origin.limits[i]);
	for (int i = 1; i < NSIG; i++)
		signal(i, sigismember(&origin.ignored, i) == 1 ? SIG_IGN : SIG_DFL);
}

static int redirect(const int *streams, struct cacheblame_error *err)
{
	for (int fd = STDIN_FILENO; streams && fd <= STDERR_FILENO; fd++) {
		if (streams[fd] >= 0 && dup2(streams[fd], fd) < 0)
			return fail_errno(err, -errno, "cannot redirect the command's streams");
	}
	return 0;
}

static int become(const struct account *account, struct cacheblame_error *err)
{
	const char *name = account->name;

	if ((*name ? initgroups(name, account->gid) : setgroups(0, NULL)) || setgid(account->gid) ||
	    setuid(account->uid))
		return with_remedy(
			err,
			fail_errno(err, -errno, "cannot run the command as user %u", account->uid),
			"changing the user needs root: use sudo, or leave out --user");
	if (*name && (setenv("USER", name, 1) || setenv("LOGNAME", name, 1) ||
		      setenv("HOME", account->home, 1)))
		return fail_no_memory(err);
	return 0;
}

static int set_up(const struct child_plan *plan, struct cacheblame_error *err)
{
	const char *directory = plan->settings->directory;
	int result = redirect(plan->streams, err);

	if (!result && plan->account)
		result = become(plan->account, err);
	if (result)
		return result;
	if (directory && chdir(directory))
		return fail_errno(err, -errno, "cannot run the command in '%s'", directory);
	array_for_each(entry, &plan->settings->environment.list) {
		if (strchr(*entry, '=') ? putenv(*entry) : unsetenv(*entry))
			return fail_errno(err, -errno, "cannot set '%s'", *entry);
	}
	return plan->settings->prepare ? plan->settings->prepare(plan->settings->context, err) : 0;
}

static int check_program(const char *path)
{
	struct stat file;

	if (stat(path, &file))
		return -errno;
	if (S_ISDIR(file.st_mode))
		return -EISDIR;
	return faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) ? -errno : 0;
}

/* As execvp() would, but ahead of time: a mistyped command then costs no set-up. */
static int find_program(const char *name, char path[PATH_MAX])
{
	const char *search = getenv("PATH");
	int failure = -ENOENT;

	if (strchr(name, '/'))
		return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX ? check_program(path)
								       : -ENAMETOOLONG;
	for (const char *at = search ? search : "/usr/local/bin:/usr/bin:/bin";; at++) {
		int length = (int)strcspn(at, ":"), result;

		snprintf(path, PATH_MAX, "%.*s/%s", length ? length : 1, length ? at : ".", name);
		result = check_program(path);
		if (!result)
			return 0;
		if (result == -EACCES && access(path, F_OK) == 0)
			failure = result;
		at += length;
		if (!*at)
			return failure;
	}
}

static void describe_failure(const struct child_plan *plan, int code, struct child_report *report)
{
	struct cacheblame_error *err = &report->error;
	const char *name = plan->argv[0];

	report->status = code == -ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
	error_set_errno(err, code, "cannot run '%s'", name);
	if (code == -ENOENT && !strchr(name, '/')) {
		error_set(err, code, false, "cannot run '%s': there is no such command in PATH",
			  name);
		if (access(name, X_OK) == 0)
			error_set_remedy(err, "for the one in this directory, write ./%s", name);
		else if (getenv("SUDO_UID"))
			error_set_remedy(err, "sudo changes PATH: give the command's full path");
	} else if (code == -ENOENT && access(name, F_OK) == 0) {
		error_set_remedy(err,
				 "the file is there, but the interpreter that it names is not");
	} else if (code == -EACCES && plan->account && !plan->settings->user) {
		error_set_remedy(err,
				 "it runs as the user who called sudo; --user root changes that");
	}
}

static void send_report(const struct child_plan *plan, const struct child_report *report)
{
	send(plan->channel, report, sizeof(*report), MSG_NOSIGNAL);
	if (report->error.code)
		_exit(report->status);
}

void launch_child(const struct child_plan *plan)
{
	struct child_report report = { .status = STATUS_TOOL_FAILED };
	char path[PATH_MAX] = "", go;

	restore_origin();
	if (set_up(plan, &report.error) == 0) {
		int result = find_program(plan->argv[0], path);

		if (result)
			describe_failure(plan, result, &report);
	}
	send_report(plan, &report);

	/* If the tool goes away first, the command must not run at all. */
	if (TEMP_FAILURE_RETRY(recv(plan->channel, &go, 1, 0)) != 1)
		_exit(STATUS_TOOL_FAILED);
	sigprocmask(SIG_SETMASK, &origin.blocked, NULL);
	execvp(path, plan->argv);
	describe_failure(plan, -errno, &report);
	send_report(plan, &report);
	_exit(report.status);
}
