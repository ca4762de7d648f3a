// SPDX-License-Identifier: BSD-2-Clause
/* Takes 300 page faults on struct page_pair.first, 100 on .second, and 50 in the kernel. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 4096

struct page_pair {
	char unused[8];
	long first;
	char middle[PAGE];
	long second;
	char rest[PAGE - 24];
};

static __attribute__((noinline)) void touch(volatile struct page_pair *pairs)
{
	for (int i = 0; i < 300; i++) {
		pairs[i].first = i;
		if (i % 3 == 0)
			pairs[i].second = i;
	}
}

int main(void)
{
	size_t size = 350 * sizeof(struct page_pair);
	struct page_pair *pairs =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int zeroes = open("/dev/zero", O_RDONLY);

	if (pairs == MAP_FAILED)
		return 1;
	madvise(pairs, size, MADV_NOHUGEPAGE);
	touch(pairs);
	for (int i = 300; i < 350; i++) {
		if (read(zeroes, &pairs[i], 1) != 1)
			return 1;
	}
	return 0;
}
