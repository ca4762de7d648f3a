/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The kernel takes every perf event from a task whose exec raises its privileges, or runs a file
 * that it may not read. The events then read as those of a task that has ended. The notices tell
 * the two apart: such a task seems to end right after its exec, before its program is mapped.
 * So does one whose exec runs out of memory just then, which is rare and costs only a warning.
 */
#pragma once

#include <linux/perf_event.h>

#include "base/util.h"

#define PRIVILEGED_EXEC_REASON "the kernel does not count a set-user-ID or other privileged program"

/* For one task, without its children. A zeroed one has seen nothing. */
struct exec_ring {
	const struct perf_event_mmap_page *ring;
	pid_t mapped_in; /* a fork does not copy the ring */
};

/* Returns 0 or -errno. */
int exec_ring_open(struct exec_ring *execs, int pid);
void exec_ring_close(struct exec_ring *execs);
bool exec_ring_saw_events_taken(const struct exec_ring *execs);
