// SPDX-License-Identifier: BSD-2-Clause
#include "session/exec_ring.h"

#include <sys/mman.h>

#include "events/perf.h"

/* The control page, and room for a notice with the longest path. */
#define RING_PAGES 3

int exec_ring_open(struct exec_ring *execs, int pid)
{
	/* Backward and read-only, so that the ring always holds the newest and needs no reader. */
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = true,
		.exclude_hv = true,
		.mmap = true,
		.comm = true,
		.comm_exec = true,
		.task = true,
		.write_backward = true,
	};
	/* The mapping keeps the event open. */
	CLEANUP(closep) int fd = perf_open(&attr, pid, -1, -1);
	void *ring;

	if (fd < 0)
		return fd;
	ring = mmap(NULL, RING_PAGES * (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		return -errno;
	*execs = (struct exec_ring){ ring, getpid() };
	return 0;
}

void exec_ring_close(struct exec_ring *execs)
{
	if (execs->mapped_in == getpid())
		munmap((void *)execs->ring, RING_PAGES * (size_t)getpagesize());
	*execs = (struct exec_ring){};
}

static struct perf_event_header header_at(const struct perf_event_mmap_page *ring,
					  uint64_t position)
{
	const char *data = (const char *)ring + ring->data_offset;
	struct perf_event_header header;

	memcpy(&header, data + (position & (ring->data_size - 1)), sizeof(header));
	return header;
}

bool exec_ring_saw_events_taken(const struct exec_ring *execs)
{
	struct perf_event_header newest, before;
	uint64_t head;

	if (!execs->ring || execs->mapped_in != getpid())
		return false;
	head = __atomic_load_n(&execs->ring->data_head, __ATOMIC_ACQUIRE);
	newest = header_at(execs->ring, head);
	before = header_at(execs->ring, head + newest.size);
	return newest.type == PERF_RECORD_EXIT && before.type == PERF_RECORD_COMM &&
	       before.misc & PERF_RECORD_MISC_COMM_EXEC;
}
