// SPDX-License-Identifier: BSD-2-Clause
/*
 * sleepers THREADS CGROUP...: a process in each cgroup's directory, with THREADS threads that each
 * run once. Prints a line when all are there, and they sleep until standard input ends.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/util.h"

static void *sleep_on(void *nothing)
{
	pause();
	return nothing;
}

static void live(long threads, int ready)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 256 << 10);
	while (--threads) {
		if (pthread_create(&thread, &small, sleep_on, NULL))
			errx(1, "cannot start a thread");
	}
	_exit(write(ready, "", 1) != 1 || getchar() != EOF);
}

int main(int argc, char **argv)
{
	int ready[2];
	char byte;

	if (argc < 3 || pipe(ready))
		errx(2, "usage: sleepers THREADS CGROUP...");
	for (int i = 2; i < argc; i++) {
		/* Born there, since a move waits for the kernel's readers each time. */
		CLEANUP(closep) int cgroup = open(argv[i], O_RDONLY | O_DIRECTORY);
		struct clone_args args = { .flags = CLONE_INTO_CGROUP,
					   .exit_signal = SIGCHLD,
					   .cgroup = cgroup };
		long pid = syscall(SYS_clone3, &args, sizeof(args));

		if (pid == 0)
			live(strtol(argv[1], NULL, 10), ready[1]);
		if (pid < 0 || read(ready[0], &byte, 1) != 1)
			err(1, "cannot start a process in %s", argv[i]);
	}
	dprintf(STDOUT_FILENO, "ready\n");
	while (wait(NULL) > 0)
		continue;
	return 0;
}
