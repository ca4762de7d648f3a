/* SPDX-License-Identifier: BSD-2-Clause */
/* The perf_event_open() system call. */
#pragma once

#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "base/util.h"

/* Returns a descriptor that exec closes, or -errno. */
static inline int perf_open(struct perf_event_attr *attr, int pid, int cpu, int group_fd)
{
	long fd;

	attr->size = sizeof(*attr);
	fd = syscall(SYS_perf_event_open, attr, pid, cpu, group_fd, PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? -errno : (int)fd;
}
