// SPDX-License-Identifier: BSD-2-Clause
/*
 * ping_pong CPU CGROUP CGROUP: two processes on one CPU, one in each cgroup, that pass a byte to
 * and fro. For each number of round trips on standard input, it prints their CPU time per switch.
 */
#include <sched.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "tools/benchmark/cgroup_procs.h"

static long switches_so_far(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

static void pass(int from, int to)
{
	char byte;

	if (read(from, &byte, 1) != 1 || write(to, &byte, 1) != 1)
		exit(0);
}

int main(int argc, char **argv)
{
	int ping[2], pong[2];
	clockid_t partner_clock;
	cpu_set_t one = {};
	char line[32];
	pid_t partner;

	if (argc != 4)
		errx(2, "usage: ping_pong CPU CGROUP CGROUP");
	CPU_SET(strtol(argv[1], NULL, 10), &one);
	if (sched_setaffinity(0, sizeof(one), &one) || pipe(ping) || pipe(pong) ||
	    (partner = fork()) < 0)
		err(1, "cannot set up");
	enter_cgroup(argv[partner ? 2 : 3]);
	close(partner ? ping[0] : ping[1]);
	if (!partner) {
		for (;;)
			pass(ping[0], pong[1]);
	}

	if (clock_getcpuclockid(partner, &partner_clock) || write(pong[1], "", 1) != 1)
		errx(1, "cannot set up");
	while (fgets(line, sizeof(line), stdin)) {
		uint64_t began_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) + clock_ns(partner_clock);
		long switches = switches_so_far();
		uint64_t spent_ns;

		for (long trips = strtol(line, NULL, 10); trips > 0; trips--)
			pass(pong[0], ping[1]);
		spent_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) + clock_ns(partner_clock) - began_ns;
		/* The partner leaves the CPU as often as this process does. */
		printf("%.1f\n",
		       (double)spent_ns / 2 / (double)MAX(switches_so_far() - switches, 1));
		fflush(stdout);
	}
	return 0;
}
