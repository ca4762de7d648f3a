// SPDX-License-Identifier: BSD-2-Clause
/*
 * neighbours [--model] SECONDS: three processes on one CPU.
 *
 *   victim     answers requests from an index that fits the cache, and waits between them
 *   thrasher   scans a table many times the size of the cache
 *   bystander  uses more CPU time than the thrasher, and touches almost no memory
 *
 * With --model, their loads go through the cache model of the test guest's PMU.
 */
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/util.h"
#include "tests/guest/testpmu/client.h"
#include "tests/workloads/bind.h"

#define NOINLINE __attribute__((noinline))
#define LINE_BYTES 64
#define BATCH TESTPMU_MAX_TOUCHES
#define MODEL_CACHE_LINES 1024
#define MEBIBYTE (1024L * 1024)

struct memory {
	volatile char *bytes;
	uint32_t lines;
	uint32_t next;
};

struct stage {
	int model; /* the test PMU, or -1 for real loads */
	uint32_t index_lines;
	uint32_t table_lines;
	uint64_t end_ns;
};

static struct stage stage = { .model = -1 };

static struct memory allocate(uint32_t lines)
{
	size_t size = (size_t)lines * LINE_BYTES;
	void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (bytes == MAP_FAILED)
		err(1, "mmap");
	return (struct memory){ .bytes = bytes, .lines = lines };
}

/* Every line in turn, with a large prime stride that no prefetcher follows. */
static uint32_t next_line(struct memory *memory)
{
	memory->next = (memory->next + 1000003) % memory->lines;
	return memory->next;
}

/* A macro, so that a miss belongs to the function that wanted the line. */
#define visit(memory, count)                                              \
	for (uint32_t done = 0; done < (count); done += BATCH) {          \
		uint32_t lines[BATCH];                                    \
                                                                          \
		for (int i = 0; i < BATCH; i++)                           \
			lines[i] = next_line(memory);                     \
		if (stage.model >= 0)                                     \
			testpmu_touch(stage.model, lines, BATCH);         \
		for (int i = 0; stage.model < 0 && i < BATCH; i++)        \
			(memory)->bytes[(size_t)lines[i] * LINE_BYTES]++; \
	}

static NOINLINE void look_up(struct memory *index)
{
	/* Only the first pass finds the cache cold. */
	visit(index, 12 * index->lines);
}

static NOINLINE void wait_for_request(uint64_t ns)
{
	usleep(ns / NS_PER_US);
}

static NOINLINE void scan_table(struct memory *table)
{
	visit(table, 8192);
}

static NOINLINE void crunch_numbers(struct memory *scratch)
{
	visit(scratch, BATCH);
	for (volatile int i = 0; i < 100000; i++)
		continue;
}

static NOINLINE void victim(void)
{
	struct memory index = allocate(stage.index_lines);

	while (now_ns() < stage.end_ns) {
		look_up(&index);
		wait_for_request(20 * NS_PER_MS);
	}
}

static NOINLINE void thrasher(void)
{
	struct memory table = allocate(stage.table_lines);

	/* So that the bystander gets more of the CPU. */
	errno = 0;
	if (nice(3) == -1 && errno)
		err(1, "nice");
	while (now_ns() < stage.end_ns)
		scan_table(&table);
}

static NOINLINE void bystander(void)
{
	struct memory scratch = allocate(8);

	while (now_ns() < stage.end_ns)
		crunch_numbers(&scratch);
}

static void start(const char *name, void (*part)(void))
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (pid)
		return;
	prctl(PR_SET_NAME, name);
	part();
	_exit(0);
}

static void size_for_real_cache(void)
{
	long last_level = MAX(sysconf(_SC_LEVEL3_CACHE_SIZE), 8 * MEBIBYTE);

	stage.index_lines = MEBIBYTE / LINE_BYTES;
	stage.table_lines = MIN(4 * last_level, 512 * MEBIBYTE) / LINE_BYTES;
}

static void size_for_model(void)
{
	stage.model = testpmu_open();
	if (stage.model < 0)
		errx(1, "--model needs the test PMU; try: make demo-guest");
	stage.index_lines = MODEL_CACHE_LINES * 2 / 3;
	stage.table_lines = MODEL_CACHE_LINES * 8;
}

int main(int argc, char **argv)
{
	bool model = argc == 3 && streq(argv[1], "--model");
	int status, failed = 0;

	if (argc != 2 + model)
		errx(2, "usage: neighbours [--model] SECONDS");
	if (model)
		size_for_model();
	else
		size_for_real_cache();
	stage.end_ns = now_ns() + (uint64_t)(strtod(argv[argc - 1], NULL) * NS_PER_S);

	bind_to_cpu(sched_getcpu());
	start("victim", victim);
	start("thrasher", thrasher);
	start("bystander", bystander);
	while (wait(&status) > 0)
		failed |= status;
	return failed != 0;
}
