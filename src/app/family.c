// SPDX-License-Identifier: BSD-2-Clause
/*
 * A child that is forked after its parent's children were read would miss the signal, and be out of
 * reach once the parent has died. So each process is stopped before its children are read.
 */
#include "app/family.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/sysfile.h"
#include "symbols/process/proc.h"

/* For all to stop. One in an uninterruptible sleep does not, and must not hold up the rest. */
#define PATIENCE_NS NS_PER_S
#define POLL_US 200

/* Parents come before their children. */
struct descendants {
	ARRAY(pid_t) pids;
	ARRAY(struct sigcont_pipe) guards;
	bool group_guarded;
};

/* Either end may be the one to close last. */
int sigcont_pipe_open(struct sigcont_pipe *guard, pid_t owner)
{
	*guard = (struct sigcont_pipe){ { -1, -1 } };
	if (pipe2(guard->ends, O_CLOEXEC))
		return -errno;
	for (int i = 0; i < 2; i++) {
		if (fcntl(guard->ends[i], F_SETOWN, owner) ||
		    fcntl(guard->ends[i], F_SETSIG, SIGCONT) ||
		    fcntl(guard->ends[i], F_SETFL, O_ASYNC))
			return -errno;
	}
	return 0;
}

void sigcont_pipe_disarm(struct sigcont_pipe *guard)
{
	fcntl(guard->ends[0], F_SETFL, 0);
	fcntl(guard->ends[1], F_SETFL, 0);
	closep(&guard->ends[0]);
	closep(&guard->ends[1]);
}

static bool add_guard(struct descendants *found, pid_t owner)
{
	struct sigcont_pipe *guard = array_push(&found->guards);

	return guard && !sigcont_pipe_open(guard, owner);
}

static void descendants_free(struct descendants *found)
{
	array_for_each(guard, &found->guards)
		sigcont_pipe_disarm(guard);
	array_free(&found->guards);
	array_free(&found->pids);
}

/* Missing a child that it forks just now is better than leaving it stopped for good. */
static void stop_if_guarded(pid_t pid, struct descendants *found)
{
	if ((found->group_guarded && getpgid(pid) == getpgrp()) || add_guard(found, pid))
		kill(pid, SIGSTOP);
}

static void find_thread_files(pid_t pid, const char *name, glob_t *files)
{
	char pattern[64];

	snprintf(pattern, sizeof(pattern), "/proc/%d/task/*/%s", pid, name);
	glob(pattern, GLOB_NOSORT, NULL, files);
}

static bool thread_may_run(const char *stat_path)
{
	const char *name_end;
	char text[2048];

	if (sysfile_read(text, sizeof(text), "%s", stat_path))
		return false;
	name_end = strrchr(text, ')');
	return name_end && name_end[1] && !strchr("TtZX", name_end[2]);
}

bool process_may_run(pid_t pid)
{
	CLEANUP(globfree) glob_t stats = {};

	find_thread_files(pid, "stat", &stats);
	for (size_t i = 0; i < stats.gl_pathc; i++) {
		if (thread_may_run(stats.gl_pathv[i]))
			return true;
	}
	return false;
}

int pids_read(const char *path, struct id_list *pids)
{
	CLEANUP(fclosep) FILE *file = fopen(path, "re");
	char word[16];

	while (file && fscanf(file, "%15s", word) == 1) {
		if (array_append(&pids->list, (int)strtol(word, NULL, 10)))
			return -ENOMEM;
	}
	return 0;
}

int process_children(pid_t parent, struct id_list *children)
{
	CLEANUP(globfree) glob_t lists = {};
	int ret = 0;

	find_thread_files(parent, "children", &lists);
	for (size_t i = 0; i < lists.gl_pathc && !ret; i++)
		ret = pids_read(lists.gl_pathv[i], children);
	return ret;
}

/* `parent` has been sent SIGSTOP, unless it is another user's. */
static void stop_children(pid_t parent, uint64_t deadline_ns, struct descendants *found)
{
	CLEANUP(array_free) struct id_list children = {};

	/* A fork that has begun is completed first. */
	while (now_ns() < deadline_ns && !kill(parent, 0) && process_may_run(parent))
		usleep(POLL_US);
	process_children(parent, &children);
	array_for_each(pid, &children.list) {
		if (*pid > 0 && getpgid(*pid) == getpgrp() && !array_append(&found->pids, *pid))
			stop_if_guarded(*pid, found);
	}
}

static void stop_family(pid_t head, struct descendants *found)
{
	uint64_t deadline_ns = now_ns() + PATIENCE_NS;

	/* The group has no id if it began outside this PID namespace. */
	found->group_guarded = getpgrp() && add_guard(found, -getpgrp());
	stop_if_guarded(head, found);
	stop_children(head, deadline_ns, found);
	for (size_t i = 0; i < found->pids.len; i++)
		stop_children(found->pids.at[i], deadline_ns, found);
}

/* Children first, so that no parent wakes to find a child stopped. */
static void signal_upwards(pid_t head, const struct descendants *found, int signal)
{
	for (size_t i = found->pids.len; i--;)
		kill(found->pids.at[i], signal);
	kill(head, signal);
}

void family_signal(pid_t head, int signal)
{
	CLEANUP(descendants_free) struct descendants found = {};

	if (proc_is_ours())
		stop_family(head, &found);
	signal_upwards(head, &found, signal);
	signal_upwards(head, &found, SIGCONT);
}
