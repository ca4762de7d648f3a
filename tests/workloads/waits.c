// SPDX-License-Identifier: BSD-2-Clause
/*
 * Waits, and the page faults after them, known by construction:
 *
 *   refill FAULTS ROUNDS    takes FAULTS right after cold_wait(), and none after warm_wait()
 *   steady SLICE_US ROUNDS  faults at one rate all through each slice, and sleeps between them
 *   rare ROUNDS             waits briefly for another thread ROUNDS times, and once for 200 ms;
 *                           prints its tid, then its off-CPU time in each kind of wait and in all
 */
#include <pthread.h>
#include <sched.h>

#include "base/clock.h"
#include "bind.h"
#include "faults.h"
#include "fresh_pages.h"

#define SLICE_AFTER_REFILL_US 2500
/* Address space for the steady scene, which only reads, and so needs no memory. */
#define STEADY_PAGES (8L << 20)

INLINED void nap(long us)
{
	nanosleep(&(struct timespec){ 0, us * 1000 }, NULL);
}

static FRAME void cold_wait(void)
{
	nap(1000);
}

static FRAME void warm_wait(void)
{
	nap(1000);
}

static void spin(long us)
{
	for (uint64_t until = now_ns() + us * NS_PER_US; now_ns() < until;)
		continue;
}

static void refill(long faults, long rounds)
{
	struct fresh_pages pages = fresh_pages_map();

	while (rounds--) {
		cold_wait();
		fresh_pages_touch(&pages, faults);
		spin(SLICE_AFTER_REFILL_US);
		warm_wait();
		spin(SLICE_AFTER_REFILL_US);
	}
}

static void steady(long slice_us, long rounds)
{
	long page_size = sysconf(_SC_PAGESIZE), page = 0;
	volatile char *memory = mmap(NULL, STEADY_PAGES * page_size, PROT_READ,
				     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	check(memory != MAP_FAILED);
	madvise((void *)memory, STEADY_PAGES * page_size, MADV_NOHUGEPAGE);
	while (rounds--) {
		nap(200);
		for (uint64_t until = now_ns() + slice_us * NS_PER_US; now_ns() < until; page++) {
			check(page < STEADY_PAGES);
			(void)memory[page * page_size];
		}
	}
}

static int ping[2], pong[2];

static void *echo(void *unused)
{
	char byte;

	while (read(ping[0], &byte, 1) == 1)
		check(write(pong[1], &byte, 1) == 1);
	return unused;
}

static FRAME void brief_waits(long rounds)
{
	char byte = 0;

	while (rounds--)
		check(write(ping[1], &byte, 1) == 1 && read(pong[0], &byte, 1) == 1);
}

static FRAME void rare_wait(void)
{
	nap(200000);
}

static uint64_t off_cpu_clock_ns(void)
{
	return now_ns() - clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static void rare(long rounds)
{
	uint64_t began = off_cpu_clock_ns(), before, after, ended;
	pthread_t partner;

	bind_to_cpu(sched_getcpu());
	check(pipe(ping) == 0 && pipe(pong) == 0 &&
	      pthread_create(&partner, NULL, echo, NULL) == 0);
	brief_waits(rounds / 2);
	before = off_cpu_clock_ns();
	rare_wait();
	after = off_cpu_clock_ns();
	brief_waits(rounds / 2);
	ended = off_cpu_clock_ns();
	printf("%d %lu %lu %lu\n", gettid(), before - began + ended - after, after - before,
	       ended - began);
}

int main(int argc, char **argv)
{
	long first = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	long second = argc > 3 ? strtol(argv[3], NULL, 10) : 0;

	if (argc == 4 && streq(argv[1], "refill"))
		refill(first, second);
	else if (argc == 4 && streq(argv[1], "steady"))
		steady(first, second);
	else if (argc == 3 && streq(argv[1], "rare"))
		rare(first);
	else
		errx(2, "usage: waits refill FAULTS ROUNDS | steady SLICE_US ROUNDS | rare ROUNDS");
	return 0;
}
