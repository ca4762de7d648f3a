// SPDX-License-Identifier: BSD-2-Clause
/*
 * A victim and two evictors, "first" and "second", on the cache model of a guest's test PMU.
 *
 *   evictions TURNS SLICE_US ROUNDS CPU:LINES CPU:LINES CPU:LINES
 *
 * The victim loads lines of its working set at random, and one in 64 from a stream that always
 * misses. An evictor walks through its working set. TURNS says how they share the time:
 *
 *   sleep    after each slice the victim waits while the evictors do one walk each, in any order
 *   doze     as for sleep, but the victim wakes for a moment between the two walks
 *   preempt  all three never stop, and the scheduler decides
 *   overlap  as for sleep, but the evictors also walk, in short bursts, while the victim runs
 */
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/util.h"
#include "bind.h"
#include "tests/guest/testpmu/client.h"

#define BATCH 16
#define STREAM_START (TESTPMU_LINE_LIMIT / 2)
#define OVERLAP_PAUSE_NS 200000

struct actor {
	int cpu;
	uint32_t lines;
	uint32_t position;
	int go[2];
	pid_t pid;
};

static int pmu;
static int done[2];
static bool dozes, preempts, overlaps;

static void become(const char *name, const struct actor *actor)
{
	bind_to_cpu(actor->cpu);
	prctl(PR_SET_NAME, name);
}

/* Gives someone the turn, and the pipe to which they must pass it on. */
static void pass(int to, int then)
{
	if (write(to, &then, sizeof(then)) < 0)
		err(1, "write");
}

static int await(int from)
{
	int then;

	if (read(from, &then, sizeof(then)) != sizeof(then))
		err(1, "read");
	return then;
}

static void walk(struct actor *evictor, uint32_t loads)
{
	uint32_t lines[BATCH];

	for (uint32_t loaded = 0; loaded < loads; loaded += BATCH) {
		for (int i = 0; i < BATCH; i++)
			lines[i] = evictor->position++ % evictor->lines;
		testpmu_touch(pmu, lines, BATCH);
	}
}

static void evict(struct actor *evictor)
{
	struct pollfd go = { .fd = evictor->go[0], .events = POLLIN };
	struct timespec pause = { .tv_nsec = OVERLAP_PAUSE_NS };

	for (;;) {
		if (preempts) {
			walk(evictor, evictor->lines);
		} else if (overlaps && !ppoll(&go, 1, &pause, NULL)) {
			walk(evictor, 4 * BATCH);
		} else {
			int next = await(go.fd);

			walk(evictor, evictor->lines);
			pass(next, done[1]);
		}
	}
}

static void start_evictor(const char *name, struct actor *evictor)
{
	evictor->pid = fork();
	if (evictor->pid < 0)
		err(1, "cannot start %s", name);
	if (evictor->pid)
		return;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	become(name, evictor);
	/* Waking it must not preempt the victim, whose one wait would then be two. */
	if (sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){}))
		err(1, "SCHED_BATCH");
	evict(evictor);
}

static uint32_t draw(uint32_t below)
{
	static uint64_t state = 1;

	state = state * 6364136223846793005ULL + 1442695040888963407ULL;
	return (state >> 32) * below >> 32;
}

static void work(struct actor *victim, uint64_t slice_ns)
{
	uint64_t until = now_ns() + slice_ns;
	uint32_t lines[BATCH];

	while (now_ns() < until) {
		for (int i = 0; i < BATCH; i++)
			lines[i] = draw(64) ? draw(victim->lines)
					    : STREAM_START + victim->position++ % STREAM_START;
		testpmu_touch(pmu, lines, BATCH);
	}
}

static void wait_for(const struct actor evictors[2])
{
	uint32_t leader = draw(2);
	int follower = evictors[!leader].go[1];

	pass(evictors[leader].go[1], dozes ? done[1] : follower);
	await(done[0]);
	if (dozes) {
		pass(follower, done[1]);
		await(done[0]);
	}
}

int main(int argc, char **argv)
{
	struct actor actors[3] = {}, *victim = &actors[0], *evictors = &actors[1];

	if (argc != 7)
		errx(2, "usage: evictions TURNS SLICE_US ROUNDS CPU:LINES x 3");
	dozes = streq(argv[1], "doze");
	preempts = streq(argv[1], "preempt");
	overlaps = streq(argv[1], "overlap");
	for (int i = 0; i < 3; i++) {
		if (sscanf(argv[4 + i], "%d:%u", &actors[i].cpu, &actors[i].lines) != 2 ||
		    !actors[i].lines || actors[i].lines > STREAM_START)
			errx(2, "not a CPU and a number of lines: %s", argv[4 + i]);
	}
	pmu = testpmu_open();
	if (pmu < 0 || pipe(done) || pipe(evictors[0].go) || pipe(evictors[1].go))
		err(1, "this needs the test PMU");
	start_evictor("first", &evictors[0]);
	start_evictor("second", &evictors[1]);
	become("victim", victim);

	for (long round = strtol(argv[3], NULL, 10); round > 0; round--) {
		work(victim, strtol(argv[2], NULL, 10) * 1000);
		if (!preempts)
			wait_for(evictors);
	}
	for (int i = 0; i < 2; i++) {
		kill(evictors[i].pid, SIGKILL);
		waitpid(evictors[i].pid, NULL, 0);
	}
	return 0;
}
