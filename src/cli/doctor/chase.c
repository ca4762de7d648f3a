// SPDX-License-Identifier: BSD-2-Clause
#include "cli/doctor/chase.h"

#include <sys/mman.h>

/* With these, i * MULTIPLIER + INCREMENT modulo a power of two visits every i in one cycle. */
#define MULTIPLIER UINT64_C(6364136223846793005)
#define INCREMENT UINT64_C(1442695040888963407)

static int map_memory(char **memory, size_t bytes, int advice, struct cacheblame_error *err)
{
	char *mapped =
		mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (mapped == MAP_FAILED)
		return fail_errno(err, -errno, "cannot map %zu MiB to test with", bytes >> 20);
	madvise(mapped, bytes, advice); /* fails only where there are no huge pages anyway */
	*memory = mapped;
	return 0;
}

int chase_make(struct chase *chase, size_t bytes, struct cacheblame_error *err)
{
	size_t lines = bytes / CHASE_LINE;
	/* Huge pages keep the misses of page walks few. */
	int ret = map_memory(&chase->memory, bytes, MADV_HUGEPAGE, err);

	if (ret)
		return ret;
	chase->bytes = bytes;
	chase->at = (void **)chase->memory;
	for (size_t i = 0; i < lines; i++) {
		size_t next = (i * MULTIPLIER + INCREMENT) & (lines - 1);

		*(void **)(chase->memory + i * CHASE_LINE) = chase->memory + next * CHASE_LINE;
	}
	return 0;
}

void chase_run(struct chase *chase, size_t steps)
{
	void **at = chase->at;

	while (steps--)
		at = *(void *volatile *)at;
	chase->at = at;
}

void chase_free(struct chase *chase)
{
	if (chase->memory)
		munmap(take(chase->memory), chase->bytes);
}

int touch_fresh_pages(size_t pages, struct cacheblame_error *err)
{
	size_t page = getpagesize();
	char *memory;
	int ret = map_memory(&memory, pages * page, MADV_NOHUGEPAGE, err);

	if (ret)
		return ret;
	for (size_t i = 0; i < pages; i++)
		((volatile char *)memory)[i * page] = 1;
	munmap(memory, pages * page);
	return 0;
}
