// SPDX-License-Identifier: BSD-2-Clause
/*
 * churn PARENT CGROUPS PROCESSES PAGES SECONDS: makes PARENT/0, PARENT/1 and so on, spread over
 * that time. In each it runs so many processes that fault on so many pages, and then removes it.
 */
#include <fcntl.h>
#include <limits.h>
#include <linux/sched.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/util.h"
#include "fresh_pages.h"

static void use_cgroup(const char *path, long processes, long pages)
{
	CLEANUP(closep) int cgroup = mkdir(path, 0755) ? -1 : open(path, O_RDONLY | O_DIRECTORY);
	struct clone_args args = { .flags = CLONE_INTO_CGROUP,
				   .exit_signal = SIGCHLD,
				   .cgroup = cgroup };

	while (processes--) {
		long pid = cgroup < 0 ? -1 : syscall(SYS_clone3, &args, sizeof(args));

		if (pid < 0)
			err(1, "cannot start a process in %s", path);
		if (pid == 0) {
			struct fresh_pages fresh = fresh_pages_map();

			fresh_pages_touch(&fresh, pages);
			_exit(0);
		}
	}
	while (wait(NULL) > 0)
		continue;
	while (rmdir(path)) {
		if (errno != EBUSY)
			err(1, "cannot remove %s", path);
		usleep(1000);
	}
}

int main(int argc, char **argv)
{
	uint64_t began_ns = now_ns();
	long cgroups;

	if (argc != 6)
		errx(2, "usage: churn PARENT CGROUPS PROCESSES PAGES SECONDS");
	cgroups = strtol(argv[2], NULL, 10);
	for (long i = 0; i < cgroups; i++) {
		uint64_t due_ns = began_ns + strtol(argv[5], NULL, 10) * NS_PER_S / cgroups * i;
		char path[PATH_MAX];

		usleep(sub_or_zero(due_ns, now_ns()) / NS_PER_US);
		snprintf(path, sizeof(path), "%s/%ld", argv[1], i);
		use_cgroup(path, strtol(argv[3], NULL, 10), strtol(argv[4], NULL, 10));
	}
	return 0;
}
