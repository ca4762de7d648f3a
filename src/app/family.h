/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A child of the tool, with its descendants in the tool's process group. The group itself cannot be
 * signalled, since the caller's script and the rest of a pipeline are in it too.
 */
#pragma once

#include "app/options.h"

/* A pipe whose closing has the kernel send SIGCONT, should its holder be killed. */
struct sigcont_pipe {
	int ends[2];
};

/* `owner` is a pid, or a process group's id negated. Disarm it also after a failure. */
int sigcont_pipe_open(struct sigcont_pipe *guard, pid_t owner);
void sigcont_pipe_disarm(struct sigcont_pipe *guard);

/* Whether some thread of it is neither stopped nor dead. */
bool process_may_run(pid_t pid);
/* These append to the list, and fail only for lack of memory. What has gone has no pids. */
int process_children(pid_t parent, struct id_list *children);
int pids_read(const char *path, struct id_list *pids);

/*
 * As a terminal would: each process that exists at one instant gets the signal, and none that a
 * handler of it starts. Those that were stopped are continued, so that they can act on it. None is
 * left stopped if the tool is killed meanwhile.
 */
void family_signal(pid_t head, int signal);
