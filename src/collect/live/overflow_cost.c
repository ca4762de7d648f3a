// SPDX-License-Identifier: BSD-2-Clause
/* The thread spins on the clock. Each time that a sample appears, the clock has jumped by its cost.
 */
#include "collect/live/overflow_cost.h"

#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "events/perf.h"
#include "events/probe.h"

/* Cycles or nanoseconds. */
#define PERIOD 200000
#define WANTED_JUMPS 15
/* A throttled event gives a few in each tick, which then have to do. */
#define ENOUGH_NS (8 * NS_PER_MS)
#define PATIENCE_NS (40 * NS_PER_MS)

/* None if the thread was switched out, since then the jump is not theirs alone. */
static size_t count_samples(const struct perf_event_mmap_page *ring, uint64_t from, uint64_t to)
{
	size_t count = 0;

	while (from < to) {
		const struct perf_event_header *record =
			(const void *)((const char *)ring + ring->data_offset + from);

		if (record->type == PERF_RECORD_SWITCH)
			return 0;
		count += record->type == PERF_RECORD_SAMPLE;
		from += record->size;
	}
	return count;
}

static int compare_jumps(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The ring is never emptied, so it does not wrap. */
static uint64_t median_jump(const struct perf_event_mmap_page *ring)
{
	uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
	uint64_t jumps[WANTED_JUMPS], before = now_ns(), earlier = before, spun_ns = 0;
	size_t count = 0;

	while (count < WANTED_JUMPS && spun_ns < (count ? ENOUGH_NS : PATIENCE_NS)) {
		uint64_t next = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
		uint64_t now = now_ns();
		size_t samples = count_samples(ring, head, next);

		/* The interrupt may have come between the last look at the ring and at the clock.
		 */
		if (samples)
			jumps[count++] = (now - earlier) / samples;
		/* A longer jump is another task's turn, which must not use up the patience. */
		spun_ns += MIN(now - before, PERIOD);
		earlier = next != head ? now : before;
		head = next;
		before = now;
	}
	qsort(jumps, count, sizeof(*jumps), compare_jumps);
	return count ? jumps[(count - 1) / 2] : 0;
}

uint64_t overflow_cost_measure(const struct machine *machine, bool of_pmu)
{
	struct event_spec spec = probe_own_event(machine, of_pmu ? "cycles" : "cpu-clock");
	int kind = machine_kind_of_cpu(machine, sched_getcpu());
	size_t size = 2 * (size_t)getpagesize();
	struct perf_event_mmap_page *ring;
	struct perf_event_attr attr;
	CLEANUP(closep) int fd = -1;
	uint64_t cost_ns;

	if (kind < 0 || event_spec_attr(machine, &spec, kind, true, &attr))
		return 0;
	attr.disabled = true;
	attr.sample_period = PERIOD;
	attr.context_switch = true;
	fd = perf_open(&attr, 0, -1, -1);
	ring = fd < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		return 0;
	cost_ns = ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) ? 0 : median_jump(ring);
	munmap(ring, size);
	return cost_ns;
}
