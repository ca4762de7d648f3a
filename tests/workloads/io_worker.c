// SPDX-License-Identifier: BSD-2-Clause
/* Has a worker of io_uring take COUNT page faults. Exits with 77 if io_uring is turned off. */
#include <fcntl.h>
#include <linux/io_uring.h>
#include <sys/syscall.h>

#include "tests/workloads/faults.h"

#define UNAVAILABLE 77

static void *map(size_t size, int flags, int fd, off_t offset)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, offset);

	check(memory != MAP_FAILED);
	return memory;
}

int main(int argc, char **argv)
{
	size_t size = argc == 2 ? strtoul(argv[1], NULL, 10) * sysconf(_SC_PAGESIZE) : 0;
	char *pages = map(size, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *queue;
	struct io_uring_params layout = {};
	int ring = (int)syscall(SYS_io_uring_setup, 1, &layout);
	struct io_uring_sqe *request;

	if (ring < 0)
		return UNAVAILABLE;
	madvise(pages, size, MADV_NOHUGEPAGE);
	queue = map(layout.sq_off.array + sizeof(uint32_t), MAP_SHARED, ring, IORING_OFF_SQ_RING);
	request = map(sizeof(*request), MAP_SHARED, ring, IORING_OFF_SQES);
	request->opcode = IORING_OP_READ;
	request->flags = IOSQE_ASYNC;
	request->fd = open("/dev/urandom", O_RDONLY);
	request->addr = (uintptr_t)pages;
	request->len = size;
	__atomic_store_n((uint32_t *)(queue + layout.sq_off.tail), 1, __ATOMIC_RELEASE);
	check(syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) == 1);
	return 0;
}
