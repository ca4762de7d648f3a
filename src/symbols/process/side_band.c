// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/process/side_band.h"

#include <limits.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "base/clock.h"
#include "base/cpu_list.h"
#include "events/perf.h"

/* Room for the start of some 700 programs; within what any user may lock for each CPU. */
#define RING_SIZE (512 << 10)
/* Room for some 300 BPF functions. */
#define KERNEL_CODE_RING_SIZE (32 << 10)
#define RECORD_LIMIT (PATH_MAX + 128)

struct ring {
	int cpu;
	int fd;
	struct perf_event_mmap_page *control;
	uint64_t read_to;
	uint64_t whole_until_ns; /* no record was dropped before this time */
};

struct pending_record {
	uint64_t time_ns;
	uint64_t position;
	const struct ring *ring;
};

/* Each is followed by its time. */
struct record {
	struct perf_event_header header;
	union {
		struct {
			uint32_t pid, tid;
			uint64_t start, size, offset;
			uint32_t major, minor;
			uint64_t inode, generation;
			uint32_t protection, flags;
			char path[PATH_MAX];
		} map;
		struct {
			uint32_t pid, tid;
			char name[PATH_MAX];
		} comm;
		struct {
			uint32_t pid, parent, tid;
		} task;
		struct {
			uint64_t start;
			uint32_t size;
			uint16_t type, flags;
			char name[PATH_MAX];
		} symbol;
		struct {
			uint64_t id, count;
		} lost;
		char bytes[RECORD_LIMIT];
	};
};

static int open_event(int family, bool with_data, int cpu)
{
	/*
	 * `build_id` stays off. The kernel leaves its flag set in the same record as it goes to
	 * other events, so a `perf record` that runs meanwhile takes inode numbers for ids, and
	 * aborts.
	 */
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.mmap = 1,
		.mmap2 = 1,
		.mmap_data = with_data,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.ksymbol = family == ALL_PROCESSES,
		.inherit = family != ALL_PROCESSES,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		/*
		 * At once, since a file must be opened before its process or its name has gone. For
		 * a family, not before the ring is half full.
		 */
		.watermark = 1,
		.wakeup_watermark = family == ALL_PROCESSES,
	};
	struct perf_event_attr kernel_code = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
		.ksymbol = 1,
	};

	if (family == KERNEL_CODE_ONLY)
		return perf_open(&kernel_code, ALL_PROCESSES, cpu, -1);
	return perf_open(&attr, family, cpu, -1);
}

static void ring_close(struct ring *ring)
{
	if (ring->control)
		munmap(ring->control, ring->control->data_offset + ring->control->data_size);
	closep(&ring->fd);
}

static int ring_map(struct ring *ring, size_t largest)
{
	size_t page = sysconf(_SC_PAGESIZE);

	for (size_t size = MAX(largest, page); size >= MAX(page, 4 * (size_t)RECORD_LIMIT);
	     size /= 2) {
		void *memory =
			mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);

		if (memory != MAP_FAILED) {
			ring->control = memory;
			return 0;
		}
	}
	return -errno;
}

static int add_ring(struct side_band *band, int cpu, struct cacheblame_error *err)
{
	struct ring ring = {
		.cpu = cpu,
		.fd = open_event(band->family, band->with_data, cpu),
		.whole_until_ns = now_ns(),
	};
	/* The event of a family that has ended would be ready for good. */
	struct epoll_event readable = {
		.events = band->family == ALL_PROCESSES ? EPOLLIN : EPOLLIN | EPOLLET,
	};
	int ret = ring.fd < 0
			  ? ring.fd
			  : ring_map(&ring, band->family == KERNEL_CODE_ONLY ? KERNEL_CODE_RING_SIZE
									     : RING_SIZE);

	if (!ret && epoll_ctl(band->epoll_fd, EPOLL_CTL_ADD, ring.fd, &readable))
		ret = -errno;
	if (!ret && !array_append(&band->rings, ring))
		return 0;
	ring_close(&ring);
	/* It went offline again. */
	if (ret == -ENODEV)
		return 0;
	return with_remedy(
		err,
		fail_errno(err, ret ?: -ENOMEM, "cannot follow what processes map on CPU %d", cpu),
		"try: cacheblame doctor   (this also takes some locked memory: ulimit -l)");
}

int side_band_open(struct side_band *band, int family, bool with_data, struct cacheblame_error *err)
{
	struct cpu_list online;
	int ret;

	*band = (struct side_band){ .epoll_fd = epoll_create1(EPOLL_CLOEXEC),
				    .family = family,
				    .with_data = with_data };
	band->mapped_in = getpid();
	if (band->epoll_fd < 0)
		return fail_errno(err, -errno, "cannot create an epoll descriptor");
	ret = cpu_list_of_system("", "online", &online, err);
	if (ret)
		return ret;
	cpu_list_for_each(cpu, &online) {
		ret = add_ring(band, cpu, err);
		if (ret)
			return ret;
	}
	return 0;
}

void side_band_close(struct side_band *band)
{
	array_for_each(ring, &band->rings) {
		if (band->mapped_in != getpid())
			ring->control = NULL;
		ring_close(ring);
	}
	array_free(&band->rings);
	array_free(&band->pending);
	closep(&band->epoll_fd);
}

static void note_gap(struct side_band *band, uint64_t from_ns)
{
	band->gap.from_ns = band->gap.until_ns ? MIN(band->gap.from_ns, from_ns) : from_ns;
	band->gap.until_ns = now_ns();
}

int side_band_watch_cpu(struct side_band *band, int cpu, uint64_t since_ns,
			struct cacheblame_error *err)
{
	int ret;

	for (size_t i = 0; i < band->rings.len; i++) {
		if (band->rings.at[i].cpu != cpu)
			continue;
		ring_close(&band->rings.at[i]);
		band->rings.at[i] = band->rings.at[--band->rings.len];
		break;
	}
	ret = add_ring(band, cpu, err);
	note_gap(band, since_ns);
	return ret;
}

/* An event's clock stops for good when its CPU goes offline. */
static bool is_alive(const struct ring *ring)
{
	struct {
		uint64_t count, enabled_ns;
	} first, second;

	return read(ring->fd, &first, sizeof(first)) == sizeof(first) &&
	       read(ring->fd, &second, sizeof(second)) == sizeof(second) &&
	       second.enabled_ns > first.enabled_ns;
}

bool side_band_covers_every_cpu(const struct side_band *band)
{
	array_for_each(ring, &band->rings) {
		if (!is_alive(ring))
			return false;
	}
	return (long)band->rings.len == sysconf(_SC_NPROCESSORS_ONLN);
}

static void ring_copy(const struct ring *ring, uint64_t position, void *bytes, size_t size)
{
	const char *data = (const char *)ring->control + ring->control->data_offset;
	size_t at = position & (ring->control->data_size - 1);
	size_t first = MIN(size, ring->control->data_size - at);

	memcpy(mempcpy(bytes, data + at, first), data, size - first);
}

static bool is_nearly_full(const struct ring *ring, uint64_t used)
{
	return used + RECORD_LIMIT > ring->control->data_size;
}

static uint64_t ring_head(const struct ring *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

/*
 * Linux 6.12 and others pad a KSYMBOL record once more for each listener that had it before us,
 * so it may end in old bytes of the ring. Nothing depends on its time.
 */
static uint64_t record_time(const struct ring *ring, const struct perf_event_header *header)
{
	uint64_t time_ns = 0;

	if (header->type != PERF_RECORD_KSYMBOL)
		ring_copy(ring, ring->read_to + header->size - sizeof(time_ns), &time_ns,
			  sizeof(time_ns));
	return time_ns;
}

/*
 * Records after `horizon_ns` wait for the next turn, since what led to them may have been written
 * to a ring that this turn has already passed.
 */
static int list_records(struct side_band *band, struct ring *ring, uint64_t horizon_ns)
{
	for (uint64_t head = ring_head(ring); ring->read_to < head;) {
		struct perf_event_header header;
		uint64_t time_ns;

		ring_copy(ring, ring->read_to, &header, sizeof(header));
		time_ns = record_time(ring, &header);
		if (time_ns > horizon_ns)
			break;
		if (array_append(&band->pending, { time_ns, ring->read_to, ring }))
			return -ENOMEM;
		ring->read_to += header.size;
		/* When nearly full, a small record may follow a large one that was dropped. */
		if (!is_nearly_full(ring, ring->read_to - ring->control->data_tail))
			ring->whole_until_ns = MAX(ring->whole_until_ns, time_ns);
	}
	return 0;
}

/* The kernel tells of a loss only with its next record, so a full ring counts as one. */
static void release_records(struct side_band *band, struct ring *ring)
{
	uint64_t tail = ring->control->data_tail;

	if (tail == ring->read_to)
		return;
	__atomic_store_n(&ring->control->data_tail, ring->read_to, __ATOMIC_SEQ_CST);
	if (is_nearly_full(ring, ring_head(ring) - tail)) {
		band->overflows++;
		note_gap(band, ring->whole_until_ns);
	}
}

static bool decode(const struct record *record, struct notice *notice)
{
	notice->pid = (int)record->comm.pid;
	notice->tid = (int)record->comm.tid;
	switch (record->header.type) {
	case PERF_RECORD_MMAP2:
		notice->kind = NOTICE_MAP;
		notice->range = (struct mapped_range){
			.start = record->map.start,
			.end = record->map.start + record->map.size,
			.offset = record->map.offset,
			.id = { makedev(record->map.major, record->map.minor), record->map.inode,
				record->map.generation },
			.path = record->map.path,
			.is_data = record->header.misc & PERF_RECORD_MISC_MMAP_DATA,
			.is_shared = record->map.flags & MAP_SHARED,
		};
		return notice->pid > 0;
	case PERF_RECORD_COMM:
		notice->kind = NOTICE_EXEC;
		notice->range.path = record->comm.name;
		return notice->pid > 0 && record->header.misc & PERF_RECORD_MISC_COMM_EXEC;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		notice->kind = record->header.type == PERF_RECORD_FORK ? NOTICE_FORK : NOTICE_EXIT;
		notice->parent = (int)record->task.parent;
		notice->tid = (int)record->task.tid;
		return notice->pid > 0 && notice->pid == notice->tid;
	case PERF_RECORD_KSYMBOL:
		notice->kind = NOTICE_KERNEL_CODE;
		notice->range = (struct mapped_range){
			.start = record->symbol.start,
			.end = record->symbol.start + record->symbol.size,
			.path = record->symbol.name,
		};
		return true;
	default:
		return false;
	}
}

static int by_time(const void *left, const void *right)
{
	const struct pending_record *a = left, *b = right;

	return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns)
					: COMPARE(a->position, b->position);
}

int side_band_read(struct side_band *band, int (*apply)(void *context, const struct notice *notice),
		   void *context)
{
	uint64_t horizon_ns = now_ns();
	int ret = 0;

	band->pending.len = 0;
	for (size_t i = 0; !ret && i < band->rings.len; i++)
		ret = list_records(band, &band->rings.at[i], horizon_ns);
	array_sort(&band->pending, by_time);
	for (size_t i = 0; !ret && i < band->pending.len; i++) {
		const struct pending_record *pending = &band->pending.at[i];
		struct notice notice = { .time_ns = pending->time_ns };
		struct record record;

		ring_copy(pending->ring, pending->position, &record.header, sizeof(record.header));
		ring_copy(pending->ring, pending->position, &record,
			  MIN(record.header.size, sizeof(record)));
		if (record.header.type == PERF_RECORD_LOST)
			band->lost += record.lost.count;
		else if (record.header.type == PERF_RECORD_FORK &&
			 record.task.pid != record.task.tid)
			band->threads++;
		else if (decode(&record, &notice))
			ret = apply(context, &notice);
	}
	array_for_each(ring, &band->rings)
		release_records(band, ring);
	return ret;
}
