// SPDX-License-Identifier: BSD-2-Clause
/*
 * crowd THREADS CGROUP...: a process of that many sleeping threads in each cgroup. It prints a line
 * once they are all there, and ends them when its standard input ends.
 */
#include <pthread.h>
#include <sys/wait.h>

#include "tools/benchmark/cgroup_procs.h"

static void *wait_for_the_end(void *unused)
{
	char byte;

	while (read(STDIN_FILENO, &byte, 1) > 0)
		continue;
	_exit(0);
	return unused;
}

static void be_a_member(const char *cgroup, long threads, int ready)
{
	pthread_attr_t small;
	pthread_t thread;

	enter_cgroup(cgroup);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
	while (--threads > 0) {
		if (pthread_create(&thread, &small, wait_for_the_end, NULL))
			errx(1, "cannot start a thread");
	}
	close(ready);
	wait_for_the_end(NULL);
}

int main(int argc, char **argv)
{
	int ready[2];
	char byte;

	if (argc < 3 || pipe(ready))
		errx(2, "usage: crowd THREADS CGROUP...");
	for (int i = 2; i < argc; i++) {
		pid_t member = fork();

		if (member < 0)
			err(1, "cannot start a process");
		if (!member)
			be_a_member(argv[i], strtol(argv[1], NULL, 10), ready[1]);
	}
	close(ready[1]);
	if (read(ready[0], &byte, 1) != 0 || puts("ready") < 0 || fflush(stdout))
		return 1;
	while (wait(NULL) > 0)
		continue;
	return 0;
}
