// SPDX-License-Identifier: BSD-2-Clause
/*
 * Known uses of memory, for data addresses and for verdicts on sharing.
 *
 *   sharing [rounds=N] [times=N] CASE...
 *
 * Each case runs in a process of its own, which takes the case's name and prints that name, its pid
 * and the address that matters. In these, the threads worker-0 and worker-1 use `stats`:
 *
 *   false          they add to hits and to errors, with a load and a store
 *   false-atomic   the same, with one locked instruction
 *   true           both add to hits
 *   readers        they only read hits and errors
 *   one-writer     worker-0 writes hits, and worker-1 reads errors
 *   padded         as false, in `padded_stats`, where each has its own line
 *
 * These would look like false sharing to a tool that went by addresses alone, or would escape it:
 *
 *   private        as false, but the workers are processes, each with its own `stats`
 *   private-pairs  two processes, whose workers truly share hits in one and errors in the other
 *   shared         as false, in two processes that map one file at different addresses
 *   reused         worker-0 maps a page, adds to hits and unmaps it; then worker-1, to errors
 *   reused-pairs   as reused, with a pair of workers that truly share each time
 *
 * In these one thread's loads miss:
 *
 *   split          60% in the global `orders`, 30% in the file sharing.dat, 10% in anonymous memory
 *   levels         in `orders`: three in four are served by L3, and the rest by RAM
 *   tlb            in a large region without huge pages, and they miss the TLB too
 *   remote         in anonymous memory; four in five are served by another node
 *
 * On the test PMU workers take turns, round by round, and each access is reported as `times` alike,
 * on average. Elsewhere they run freely, each on its own CPU, and repeat each round `times` times;
 * the levels are then whatever the machine makes them.
 */
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/util.h"
#include "bind.h"
#include "tests/guest/testpmu/client.h"

#define NOINLINE __attribute__((noinline))
#define LINE_ALIGNED __attribute__((aligned(64)))
#define NR_ORDERS (4 * MIB / sizeof(struct order))
#define LARGE_REGION (256 * MIB)
#define OWN_WORDS 64

struct stats {
	long hits;
	long errors;
} LINE_ALIGNED;

struct padded_stats {
	long hits LINE_ALIGNED;
	long errors LINE_ALIGNED;
};

struct order {
	long id;
	long price;
} LINE_ALIGNED;

struct worker {
	void (*step)(struct stats *counts);
	struct stats *counts;
	int number;
	sem_t *turns; /* one for each of the pair; NULL for a worker that is alone */
};

struct stats stats;
struct padded_stats padded_stats;
struct order orders[NR_ORDERS];
/* Nothing touches it. The test PMU puts its address where a driver leaves garbage. */
struct stats decoy;

static long rounds = 300, times = 1000;
static int pmu;
static const char *case_name;
static __thread unsigned int seed = 1;
/* In the first round lines only settle, so that their past leaves no samples. */
static __thread bool settled;

/* It varies, so that no period falls in step with the rounds. */
static unsigned int some_times(void)
{
	return settled ? times / 2 + rand_r(&seed) % (times + 1) : 0;
}

#define report(instruction, place, value, how)                                              \
	testpmu_access(pmu,                                                                 \
		       (&(struct testpmu_access){ (uintptr_t) & (place), (uintptr_t)&decoy, \
						  some_times(), (how) }),                   \
		       instruction, place, value)

#define load(place, how)                                                                        \
	({                                                                                      \
		long loaded_ = 0;                                                               \
		if (pmu < 0)                                                                    \
			loaded_ = *(volatile long *)&(place);                                   \
		else                                                                            \
			report(TESTPMU_LOAD_INSTRUCTION, place, loaded_, TESTPMU_LOAD | (how)); \
		loaded_;                                                                        \
	})

#define store(place, value)                                                               \
	({                                                                                \
		long stored_ = (value);                                                   \
		if (pmu < 0)                                                              \
			*(volatile long *)&(place) = stored_;                             \
		else                                                                      \
			report(TESTPMU_STORE_INSTRUCTION, place, stored_, TESTPMU_STORE); \
	})

#define add_atomically(place)                                                  \
	({                                                                     \
		long one_ = 1;                                                 \
		if (pmu < 0)                                                   \
			__atomic_fetch_add(&(place), one_, __ATOMIC_RELAXED);  \
		else                                                           \
			report(TESTPMU_ATOMIC_ADD_INSTRUCTION, place, one_,    \
			       TESTPMU_LOAD | TESTPMU_STORE | TESTPMU_LOCKED); \
	})

static NOINLINE void count_hit(struct stats *counts)
{
	store(counts->hits, load(counts->hits, 0) + 1);
}

static NOINLINE void count_error(struct stats *counts)
{
	store(counts->errors, load(counts->errors, 0) + 1);
}

static NOINLINE void count_hit_atomically(struct stats *counts)
{
	add_atomically(counts->hits);
}

static NOINLINE void count_error_atomically(struct stats *counts)
{
	add_atomically(counts->errors);
}

static NOINLINE void set_hits(struct stats *counts)
{
	store(counts->hits, 1);
}

/* From L3, since a sampler of slow loads would not see a line that stayed in L1. */
static NOINLINE void read_hits(struct stats *counts)
{
	load(counts->hits, TESTPMU_IN_L3);
}

static NOINLINE void read_errors(struct stats *counts)
{
	load(counts->errors, TESTPMU_IN_L3);
}

static NOINLINE void count_padded_hit(struct stats *counts UNUSED)
{
	store(padded_stats.hits, load(padded_stats.hits, TESTPMU_IN_L3) + 1);
}

static NOINLINE void count_padded_error(struct stats *counts UNUSED)
{
	store(padded_stats.errors, load(padded_stats.errors, TESTPMU_IN_L3) + 1);
}

static NOINLINE void read_price(struct order *order, unsigned int how)
{
	load(order->price, how);
}

/* The uncontended traffic of any program, on the thread's stack. */
static NOINLINE void use_own_memory(long *own, unsigned int how)
{
	for (int word = 0; word < OWN_WORDS; word += OWN_WORDS / 2)
		store(own[word], load(own[word], word ? how : 0) + 1);
}

static long all_rounds(void)
{
	return pmu < 0 ? rounds * times : rounds + 1;
}

/* The nth of the CPUs that the process may use. */
static void bind_to_nth_cpu(int nth)
{
	cpu_set_t allowed;

	if (sched_getaffinity(getppid(), sizeof(allowed), &allowed))
		err(1, "sched_getaffinity");
	nth %= CPU_COUNT(&allowed);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &allowed) && !nth--)
			bind_to_cpu(cpu);
	}
}

static void *work(void *argument)
{
	const struct worker *worker = argument;
	bool takes_turns = worker->turns && pmu >= 0;
	long own[OWN_WORDS] LINE_ALIGNED = {};

	prctl(PR_SET_NAME, worker->number ? "worker-1" : "worker-0");
	if (pmu < 0)
		bind_to_nth_cpu(worker->number);
	seed += worker->number;
	for (long round = 0; round < all_rounds(); round++) {
		while (takes_turns && sem_wait(&worker->turns[worker->number]))
			continue;
		settled = round;
		worker->step(worker->counts);
		use_own_memory(own, TESTPMU_IN_L3);
		if (takes_turns)
			sem_post(&worker->turns[!worker->number]);
	}
	return NULL;
}

static NOINLINE void *map(void *address, size_t size, int flags, int file)
{
	void *memory = mmap(address, size, PROT_READ | PROT_WRITE,
			    flags | (file < 0 ? MAP_ANONYMOUS : 0), file, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

/* In the working directory. It is unlinked only when the case is over. */
static int make_file(size_t size)
{
	int file = open("sharing.dat", O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	if (file < 0 || ftruncate(file, (off_t)size))
		err(1, "sharing.dat");
	return file;
}

static sem_t *make_turns(void)
{
	sem_t *turns = map(NULL, 2 * sizeof(*turns), MAP_SHARED, -1);

	if (sem_init(&turns[0], true, 1) || sem_init(&turns[1], true, 0))
		err(1, "sem_init");
	return turns;
}

static void announce(const void *address)
{
	if (printf("%s %d %p\n", case_name, getpid(), address) < 0 || fflush(stdout))
		err(1, "write");
}

static pid_t fork_or_end(void)
{
	pid_t child = fork();

	if (child < 0)
		err(1, "fork");
	return child;
}

/* Ends the child, for which `child` is 0, and makes its parent wait for that. */
static void join_process(pid_t child)
{
	int status;

	if (!child)
		exit(0);
	if (waitpid(child, &status, 0) != child || status)
		errx(1, "a process failed");
}

/* A step that is NULL has no worker. */
static void run_threads(struct stats *counts, void (*first)(struct stats *),
			void (*second)(struct stats *))
{
	sem_t *turns = first && second ? make_turns() : NULL;
	struct worker workers[] = { { first, counts, 0, turns }, { second, counts, 1, turns } };
	pthread_t threads[ARRAY_SIZE(workers)];

	for (size_t i = 0; i < ARRAY_SIZE(workers); i++) {
		if (workers[i].step && pthread_create(&threads[i], NULL, work, &workers[i]))
			errx(1, "cannot start a thread");
	}
	for (size_t i = 0; i < ARRAY_SIZE(workers); i++) {
		if (workers[i].step)
			pthread_join(threads[i], NULL);
	}
}

/* `first` is the parent's, and `second` the child's. */
static void run_processes(struct stats *first, struct stats *second)
{
	sem_t *turns = make_turns();
	pid_t child = fork_or_end();

	announce(child ? first : second);
	work(child ? &(struct worker){ count_hit, first, 0, turns }
		   : &(struct worker){ count_error, second, 1, turns });
	join_process(child);
}

static void use_private(void)
{
	run_processes(&stats, &stats);
}

static void use_private_in_pairs(void)
{
	pid_t child = fork_or_end();
	void (*step)(struct stats *) = child ? count_hit : count_error;

	announce(&stats);
	run_threads(&stats, step, step);
	join_process(child);
}

static void use_shared(void)
{
	int file = make_file(sizeof(stats));
	struct stats *first = map(NULL, sizeof(stats), MAP_SHARED, file);

	run_processes(first, map(NULL, sizeof(stats), MAP_SHARED, file));
}

static void reuse_with(bool pairs)
{
	struct stats *counts = map(NULL, sizeof(*counts), MAP_PRIVATE, -1);

	announce(counts);
	run_threads(counts, count_hit, pairs ? count_hit : NULL);
	munmap(counts, sizeof(*counts));
	map(counts, sizeof(*counts), MAP_PRIVATE | MAP_FIXED_NOREPLACE, -1);
	run_threads(counts, pairs ? count_error : NULL, count_error);
}

static void reuse(void)
{
	reuse_with(false);
}

static void reuse_in_pairs(void)
{
	reuse_with(true);
}

struct region {
	struct order *orders;
	size_t nr;
	int loads; /* in each round */
	unsigned int how;
};

static void miss_in(const struct region *regions, size_t nr)
{
	long own[OWN_WORDS] LINE_ALIGNED = {};

	announce(regions->orders);
	/* Pages that were never written are all one page, which would stay in a real cache. */
	for (size_t i = 0; pmu < 0 && i < nr; i++)
		memset(regions[i].orders, 1, regions[i].nr * sizeof(struct order));
	for (long round = 0; round < all_rounds(); round++) {
		settled = round;
		for (const struct region *region = regions; region < regions + nr; region++) {
			for (int i = 0; i < region->loads; i++)
				read_price(&region->orders[rand_r(&seed) % region->nr],
					   region->how);
		}
		use_own_memory(own, 0);
	}
}

static NOINLINE struct order *map_orders(size_t size)
{
	struct order *memory = map(NULL, size, MAP_PRIVATE, -1);

	/* A kernel without huge pages refuses, which is as good. */
	madvise(memory, size, MADV_NOHUGEPAGE);
	return memory;
}

static void split(void)
{
	struct order *in_file = map(NULL, sizeof(orders), MAP_SHARED, make_file(sizeof(orders)));
	struct region regions[] = { { orders, NR_ORDERS, 6, TESTPMU_IN_RAM },
				    { in_file, NR_ORDERS, 3, TESTPMU_IN_RAM },
				    { map_orders(sizeof(orders)), NR_ORDERS, 1, TESTPMU_IN_RAM } };

	miss_in(regions, ARRAY_SIZE(regions));
}

static void mix_levels(void)
{
	struct region regions[] = { { orders, 1, 3, TESTPMU_IN_L3 },
				    { orders, NR_ORDERS, 1, TESTPMU_IN_RAM } };

	miss_in(regions, ARRAY_SIZE(regions));
}

static void miss_tlb(void)
{
	miss_in(&(struct region){ map_orders(LARGE_REGION), LARGE_REGION / sizeof(struct order), 4,
				  TESTPMU_IN_RAM | TESTPMU_TLB_MISS },
		1);
}

static void miss_remotely(void)
{
	struct order *memory = map_orders(sizeof(orders));
	struct region regions[] = { { memory, NR_ORDERS, 4, TESTPMU_IN_REMOTE_RAM },
				    { memory, NR_ORDERS, 1, TESTPMU_IN_RAM } };

	miss_in(regions, ARRAY_SIZE(regions));
}

static const struct use {
	const char *name;
	void (*steps[2])(struct stats *counts); /* of two threads, or else: */
	void (*run)(void);
} uses[] = {
	{ "false", .steps = { count_hit, count_error } },
	{ "false-atomic", .steps = { count_hit_atomically, count_error_atomically } },
	{ "true", .steps = { count_hit, count_hit } },
	{ "readers", .steps = { read_hits, read_errors } },
	{ "one-writer", .steps = { set_hits, read_errors } },
	{ "padded", .steps = { count_padded_hit, count_padded_error } },
	{ "private", .run = use_private },
	{ "private-pairs", .run = use_private_in_pairs },
	{ "shared", .run = use_shared },
	{ "reused", .run = reuse },
	{ "reused-pairs", .run = reuse_in_pairs },
	{ "split", .run = split },
	{ "levels", .run = mix_levels },
	{ "tlb", .run = miss_tlb },
	{ "remote", .run = miss_remotely },
};

static void run_case(const struct use *use)
{
	pid_t child = fork_or_end();

	if (!child) {
		case_name = use->name;
		prctl(PR_SET_NAME, use->name);
		if (use->run) {
			use->run();
		} else {
			announce(use->steps[0] == count_padded_hit ? (void *)&padded_stats
								   : &stats);
			run_threads(&stats, use->steps[0], use->steps[1]);
		}
	}
	join_process(child);
	if (use->run == use_shared || use->run == split)
		unlink("sharing.dat");
}

static bool parse_setting(const char *argument, const char *prefix, long *setting)
{
	if (strncmp(argument, prefix, strlen(prefix)) != 0)
		return false;
	*setting = strtol(argument + strlen(prefix), NULL, 10);
	if (*setting < 1)
		errx(2, "not a positive number: %s", argument);
	return true;
}

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: sharing [rounds=N] [times=N] CASE...");
	pmu = testpmu_open();
	for (char **argument = argv + 1; *argument; argument++) {
		const struct use *use = uses;

		if (parse_setting(*argument, "rounds=", &rounds) ||
		    parse_setting(*argument, "times=", &times))
			continue;
		while (!streq(use->name, *argument)) {
			if (++use == uses + ARRAY_SIZE(uses))
				errx(2, "no such case: %s", *argument);
		}
		run_case(use);
	}
	return 0;
}
