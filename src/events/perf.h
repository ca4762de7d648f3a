/* SPDX-License-Identifier: BSD-2-Clause */
/* The perf_event_open() system call. */
#pragma once

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "base/util.h"

/*
 * Returns a descriptor that exec closes, or -errno. A tracepoint's config1, which the kernel
 * ignores, points to its filter or is 0.
 */
static inline int perf_open(struct perf_event_attr *attr, int pid, int cpu, int group_fd)
{
	CLEANUP(closep) int fd = -1;

	attr->size = sizeof(*attr);
	fd = (int)syscall(SYS_perf_event_open, attr, pid, cpu, group_fd, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0 || (attr->type == PERF_TYPE_TRACEPOINT && attr->config1 &&
		       ioctl(fd, PERF_EVENT_IOC_SET_FILTER, attr->config1)))
		return -errno;
	return take_fd(&fd);
}
