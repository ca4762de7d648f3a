// SPDX-License-Identifier: BSD-2-Clause
/*
 * Two threads wake each other on one CPU, while an empty program on sched_switch comes and goes.
 * A shared machine's speed drifts within a millisecond by more than the program costs, so batches
 * are short, and each one with the program is compared with its two neighbours alone.
 */
#include "collect/live/dispatch_cost.h"

#include <bpf/bpf.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>

#include "base/clock.h"
#include "base/util.h"

/* After the system call that attaches or detaches, the scheduler takes other paths for a while. */
#define UNTIMED_TRIPS 4
#define TRIPS_PER_BATCH 4
#define FEWEST_ROUNDS 7
#define MOST_ROUNDS 64
/* Of the thread that times, which does about two thirds of the work. */
#define CPU_BUDGET_NS (3 * NS_PER_MS)
/* On a busy or emulated CPU, the rounds that fit in this have to do. */
#define PATIENCE_NS (50 * NS_PER_MS)

struct ping_pong {
	int program;
	sem_t ping, pong;
	_Atomic bool hurried; /* end after this round */
	_Atomic bool over;
	double added_ns[MOST_ROUNDS]; /* to a switch */
	size_t rounds;
	int error;
};

static int compare_doubles(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

/* The interquartile mean, which an interrupt or another task's slice does not move. Sorts. */
static double middle_mean(double *values, size_t count)
{
	size_t dropped = (count + 1) / 4;
	double sum = 0;

	qsort(values, count, sizeof(*values), compare_doubles);
	for (size_t i = dropped; i < count - dropped; i++)
		sum += values[i];
	return sum / (double)(count - 2 * dropped);
}

/* Without wakeup preemption, every trip takes the same path. Where it is refused, most still do. */
static void forgo_preemption(void)
{
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){});
}

static void await(sem_t *semaphore)
{
	while (sem_wait(semaphore) && errno == EINTR)
		;
}

static void *answer(void *context)
{
	struct ping_pong *game = context;

	forgo_preemption();
	for (await(&game->ping); !game->over; await(&game->ping))
		sem_post(&game->pong);
	return NULL;
}

static double time_switch(struct ping_pong *game)
{
	double switch_ns[UNTIMED_TRIPS + TRIPS_PER_BATCH];
	uint64_t before = now_ns();

	for (size_t i = 0; i < ARRAY_SIZE(switch_ns); i++) {
		uint64_t after;

		sem_post(&game->ping);
		await(&game->pong);
		after = now_ns();
		switch_ns[i] = (double)(after - before) / 2;
		before = after;
	}
	return middle_mean(switch_ns + UNTIMED_TRIPS, TRIPS_PER_BATCH);
}

/* Whether the result is above twice its standard error, or thereabouts. */
static bool stands_out(struct ping_pong *game)
{
	size_t quarter = game->rounds / 4;
	double mean = middle_mean(game->added_ns, game->rounds);
	double spread = game->added_ns[game->rounds - 1 - quarter] - game->added_ns[quarter];

	return game->rounds >= FEWEST_ROUNDS && mean > 2 * spread / sqrt((double)game->rounds);
}

static bool needs_another_round(struct ping_pong *game)
{
	if (game->hurried || game->rounds == MOST_ROUNDS)
		return false;
	return clock_ns(CLOCK_THREAD_CPUTIME_ID) < CPU_BUDGET_NS || !stands_out(game);
}

static void *time_rounds(void *context)
{
	struct ping_pong *game = context;
	double before;

	forgo_preemption();
	time_switch(game); /* warms the caches */
	before = time_switch(game);
	do {
		int link = bpf_raw_tracepoint_open("sched_switch", game->program);
		double during, after;

		if (link < 0) {
			game->error = -errno;
			break;
		}
		during = time_switch(game);
		close(link);
		after = time_switch(game);
		game->added_ns[game->rounds++] = during - (before + after) / 2;
		before = after;
	} while (needs_another_round(game));
	return NULL;
}

/* The caller's signals must not be handled on it. */
static int start_thread(pthread_t *thread, int cpu, void *(*run)(void *), struct ping_pong *game)
{
	pthread_attr_t attributes;
	cpu_set_t one = {};
	sigset_t all, former;
	int ret = pthread_attr_init(&attributes);

	if (ret)
		return -ret;
	CPU_SET(cpu, &one);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &former);
	/* The C library keeps the stacks afterwards, and the usual 8 MiB count under ulimit -v. */
	ret = pthread_attr_setstacksize(&attributes, MIB) ?: pthread_attr_setaffinity_np(&attributes, sizeof(one), &one)
		      ?: pthread_create(thread, &attributes, run, game);
	pthread_sigmask(SIG_SETMASK, &former, NULL);
	pthread_attr_destroy(&attributes);
	return -ret;
}

/* A real-time task may have taken their CPU, so threads that are late may finish on any. */
static void join_timer(struct ping_pong *game, pthread_t timer, pthread_t partner)
{
	uint64_t due_ns = clock_ns(CLOCK_REALTIME) + PATIENCE_NS;
	struct timespec due = { (time_t)(due_ns / NS_PER_S), (long)(due_ns % NS_PER_S) };
	cpu_set_t allowed;

	if (pthread_timedjoin_np(timer, NULL, &due) == 0)
		return;
	game->hurried = true;
	if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) {
		pthread_setaffinity_np(timer, sizeof(allowed), &allowed);
		pthread_setaffinity_np(partner, sizeof(allowed), &allowed);
	}
	pthread_join(timer, NULL);
}

static int play(struct ping_pong *game)
{
	int cpu = sched_getcpu();
	pthread_t timer = 0, partner = 0;
	int ret = cpu < 0 ? -errno : start_thread(&partner, cpu, answer, game);

	if (ret)
		return ret;
	ret = start_thread(&timer, cpu, time_rounds, game);
	if (!ret)
		join_timer(game, timer, partner);
	game->over = true;
	sem_post(&game->ping);
	pthread_join(partner, NULL);
	return ret ?: game->error;
}

int dispatch_cost_measure(uint64_t *dispatch_ns, struct cacheblame_error *err)
{
	static const struct bpf_insn return_zero[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
						       { .code = BPF_JMP | BPF_EXIT } };
	CLEANUP(closep)
	int program = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "empty", "Dual BSD/GPL",
				    return_zero, ARRAY_SIZE(return_zero), NULL);
	struct ping_pong game = { .program = program };
	int ret;

	if (program < 0)
		return fail_errno(err, -errno, "cannot load an empty BPF program");
	sem_init(&game.ping, 0, 0);
	sem_init(&game.pong, 0, 0);
	ret = play(&game);
	sem_destroy(&game.ping);
	sem_destroy(&game.pong);
	if (ret)
		return fail_errno(err, ret, "cannot time the switches between two threads");
	if (!stands_out(&game))
		return fail(err, -EAGAIN, "the machine is too busy, or its speed varies too much");
	*dispatch_ns = whole_number(middle_mean(game.added_ns, game.rounds));
	return 0;
}
