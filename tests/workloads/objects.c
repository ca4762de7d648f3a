// SPDX-License-Identifier: BSD-2-Clause
/*
 * A known number of page faults in each kind of memory.
 *
 *   objects CASE FAULTS [FILE]
 *
 *   split     60% in the global `table`, 30% in FILE, and 10% in memory that map_pool() makes
 *   members   in the array `accounts`: three quarters in .balance and the rest in .history
 *   classes   FAULTS each in the heap, a thread's arena, the first stack and that of "worker"
 *   merged    in two neighbouring mappings, which the kernel makes one: 3 to 1
 *   moved     in a mapping that grow_pool() has moved with mremap()
 *   reused    at one address: a third under map_pool(), and the rest under map_other()
 *   repeated  in mappings that map_pool() makes at one address in turn, one in each
 *   forked    in a child, on memory that its parent mapped just before the fork
 *   sparse    in the first quarter of a mapping, each page once
 *   swept     in the first eighth of a mapping, each page eight times
 *   waiting   as split, after it has said "ready" and read a line
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/util.h"

#define NOINLINE __attribute__((noinline))
#define PAGE 4096L
#define PAGES 64
#define BYTES (PAGES * PAGE)
#define PAGE_ALIGNED __attribute__((aligned(PAGE)))

struct account {
	long balance PAGE_ALIGNED;
	long history PAGE_ALIGNED;
};

char table[BYTES] PAGE_ALIGNED;
struct account accounts[PAGES];
static long faults;

/* `memory` need not be aligned. Its whole pages are given back as they run out. */
static NOINLINE void fault_in(char *memory, long stride, long count)
{
	volatile char *first = (char *)roundup((uintptr_t)memory, PAGE);
	long pages = PAGES - (first != memory);

	for (long i = 0; i < count; i++) {
		if (i % pages == 0)
			madvise((void *)first, (pages - 1) * stride + PAGE, MADV_DONTNEED);
		first[i % pages * stride] = 1;
	}
}

static inline __attribute__((always_inline)) char *map(void *at, size_t size, int flags, int fd)
{
	char *memory = mmap(at, size, PROT_READ | PROT_WRITE, flags | (at ? MAP_FIXED : 0), fd, 0);

	if (!memory || memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

static NOINLINE char *map_pool(void *at, size_t size)
{
	return map(at, size, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

static NOINLINE char *map_other(void *at)
{
	return map(at, BYTES, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

static NOINLINE char *grow_pool(char *pool, void *to)
{
	pool = mremap(pool, PAGE, BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, to);
	if (pool == MAP_FAILED)
		err(1, "mremap");
	return pool;
}

static void split(const char *path, bool waits)
{
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	char *file, *pool = map_pool(NULL, BYTES);

	if (fd < 0 || ftruncate(fd, BYTES))
		err(1, "%s", path);
	file = map(NULL, BYTES, MAP_PRIVATE, fd);
	if (waits && (puts("ready") < 0 || fflush(stdout) || getchar() < 0))
		errx(1, "no line came");
	fault_in(table, PAGE, faults * 6 / 10);
	fault_in(file, PAGE, faults * 3 / 10);
	fault_in(pool, PAGE, faults / 10);
}

/* Blocks this small come from the heap, side by side. */
static void fault_in_heap(void)
{
	char *blocks[4];

	for (size_t i = 0; i < ARRAY_SIZE(blocks); i++)
		blocks[i] = malloc(BYTES / 4);
	for (long i = 0; i < faults; i++) {
		volatile char *page = (char *)roundup((uintptr_t)blocks[i % 4], PAGE);

		madvise((void *)page, PAGE, MADV_DONTNEED);
		*page = 1;
	}
	for (size_t i = 0; i < ARRAY_SIZE(blocks); i++)
		free(blocks[i]);
}

static void *fault_in_heap_and_stack(void *name)
{
	char frame[BYTES];

	if (name)
		prctl(PR_SET_NAME, name);
	fault_in(frame + 1, PAGE, faults);
	fault_in_heap();
	return NULL;
}

static void classes(void)
{
	pthread_t worker;

	fault_in_heap_and_stack(NULL);
	if (pthread_create(&worker, NULL, fault_in_heap_and_stack, "worker") ||
	    pthread_join(worker, NULL))
		errx(1, "cannot run a thread");
}

static void mappings(const char *name)
{
	char *pool = map_pool(NULL, streq(name, "merged") ? 2 * BYTES : BYTES);

	if (streq(name, "merged")) {
		fault_in(map_other(pool + BYTES), PAGE, faults / 4);
		fault_in(pool, PAGE, faults * 3 / 4);
	} else if (streq(name, "moved")) {
		fault_in(grow_pool(map_other(NULL), pool), PAGE, faults);
	} else if (streq(name, "reused")) {
		fault_in(pool, PAGE, faults / 3);
		munmap(pool, BYTES);
		fault_in(map_other(pool), PAGE, faults * 2 / 3);
	} else if (streq(name, "repeated")) {
		for (long i = 0; i < faults; i++)
			fault_in(map_pool(pool, BYTES), PAGE, 1);
	} else if (!streq(name, "forked")) {
		errx(2, "there is no case '%s'", name);
	} else if (fork()) {
		wait(NULL);
	} else {
		fault_in(pool, PAGE, faults);
	}
}

static void sweep(char *memory, size_t size)
{
	for (int i = 0; i < 8; i++)
		madvise(memset(memory, 1, size), size, MADV_DONTNEED);
}

int main(int argc, char **argv)
{
	const char *name = argc > 2 ? argv[1] : "";

	faults = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	if (argc > 3 && (streq(name, "split") || streq(name, "waiting"))) {
		split(argv[3], streq(name, "waiting"));
	} else if (streq(name, "members")) {
		fault_in((char *)&accounts->balance, sizeof(*accounts), faults * 3 / 4);
		fault_in((char *)&accounts->history, sizeof(*accounts), faults / 4);
	} else if (streq(name, "classes")) {
		classes();
	} else if (streq(name, "sparse")) {
		memset(map_pool(NULL, 4 * faults * PAGE), 1, faults * PAGE);
	} else if (streq(name, "swept")) {
		sweep(map_pool(NULL, faults * PAGE), faults / 8 * PAGE);
	} else {
		mappings(name);
	}
	return 0;
}
