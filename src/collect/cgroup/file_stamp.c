// SPDX-License-Identifier: BSD-2-Clause
#include "collect/cgroup/file_stamp.h"

#include <sys/stat.h>

#include "base/clock.h"

/* Some file systems keep whole seconds. */
#define COARSEST_TIME_NS (NS_PER_S + NS_PER_S / 10)

bool file_stamp_renew(struct file_stamp *stamp, const char *path)
{
	const struct file_stamp before = *stamp;
	struct stat status;

	*stamp = (struct file_stamp){};
	if (stat(path, &status) == 0) {
		stamp->inode = status.st_ino;
		stamp->changed_ns = status.st_ctim.tv_sec * NS_PER_S + status.st_ctim.tv_nsec;
		stamp->fresh = clock_ns(CLOCK_REALTIME) - stamp->changed_ns < COARSEST_TIME_NS;
	}
	return before.fresh || before.inode != stamp->inode ||
	       before.changed_ns != stamp->changed_ns;
}
