/* SPDX-License-Identifier: BSD-2-Clause */
#pragma once

#include <err.h>
#include <fcntl.h>
#include <limits.h>

#include "base/util.h"

/* Moves this process into the cgroup, or exits. */
static inline void enter_cgroup(const char *directory)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/cgroup.procs", directory);
	fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd < 0 || write(fd, "0", 1) != 1 || close(fd))
		err(1, "%s", path);
}
