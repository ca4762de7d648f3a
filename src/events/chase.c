// SPDX-License-Identifier: BSD-2-Clause
#include "events/chase.h"

/* With these, i * MULTIPLIER + INCREMENT modulo a power of two visits every i in one cycle. */
#define MULTIPLIER UINT64_C(6364136223846793005)
#define INCREMENT UINT64_C(1442695040888963407)

#ifdef __x86_64__
#define LOAD "mov (%[at]), %[at]"
#define LOOP "dec %[steps]; jnz 1b"
#define ADDRESS(operand, label) "lea " label "(%%rip), %[" operand "];"
#define FLUSH "clflush (%0)"
#define FENCE "mfence"
#else
#define LOAD "ldr %[at], [%[at]]"
#define LOOP "subs %[steps], %[steps], 1; b.ne 1b"
#define ADDRESS(operand, label) "adr %[" operand "], " label ";"
#define FLUSH "dc civac, %0"
#define FENCE "dsb sy"
#endif

static int map_memory(char **memory, size_t bytes, int sharing, int advice,
		      struct cacheblame_error *err)
{
	char *mapped = mmap(NULL, bytes, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);

	if (mapped == MAP_FAILED)
		return fail_errno(err, -errno, "cannot map %zu MiB to test with", bytes >> 20);
	madvise(mapped, bytes, advice); /* fails only where there are no huge pages anyway */
	*memory = mapped;
	return 0;
}

int chase_make(struct chase *chase, size_t bytes, int sharing, struct cacheblame_error *err)
{
	size_t lines = bytes / CHASE_LINE;
	/* Huge pages keep the misses of page walks few, and would keep faults too few. */
	int ret = map_memory(&chase->memory, bytes, sharing,
			     sharing == MAP_SHARED ? MADV_NOHUGEPAGE : MADV_HUGEPAGE, err);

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

void chase_evict(const struct chase *chase)
{
	for (size_t offset = 0; offset < chase->bytes; offset += CHASE_LINE)
		__asm__ volatile(FLUSH : : "r"(chase->memory + offset) : "memory");
	__asm__ volatile(FENCE : : : "memory");
}

void chase_unmap(const struct chase *chase)
{
	madvise(chase->memory, chase->bytes, MADV_DONTNEED);
}

/* In assembly, so that a sample's address can be held against that of the load. */
void chase_run(struct chase *chase, size_t steps)
{
	if (!steps)
		return;
	/* clang-format off */
	__asm__ volatile("1: " LOAD "; 2: .rept %c[nr_nops]; nop; .endr; " LOOP "; 3: "
			 ADDRESS("load", "1b") ADDRESS("nops", "2b") ADDRESS("end", "3b")
			 : [at] "+r"(chase->at), [steps] "+r"(steps), [load] "=r"(chase->load),
			   [nops] "=r"(chase->nops), [end] "=r"(chase->end)
			 : [nr_nops] "i"(CHASE_NOPS)
			 : "cc", "memory");
	/* clang-format on */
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
	int ret = map_memory(&memory, pages * page, MAP_PRIVATE, MADV_NOHUGEPAGE, err);

	if (ret)
		return ret;
	for (size_t i = 0; i < pages; i++)
		((volatile char *)memory)[i * page] = 1;
	munmap(memory, pages * page);
	return 0;
}
