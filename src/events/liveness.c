// SPDX-License-Identifier: BSD-2-Clause
#include "events/liveness.h"

#include "base/clock.h"
#include "events/chase.h"

#define CHASE_BYTES (256 << 10)
/* A live counter moves in the first. All of them take some milliseconds. */
#define CHASE_ROUNDS 256
/* Above the longest tick, with which a coarse clock moves. */
#define START_PATIENCE_NS (20 * NS_PER_MS)

static void chase_until_counted(int fd, void *context)
{
	struct chase *chase = context;

	chase_evict(chase);
	for (int round = 0; round < CHASE_ROUNDS; round++) {
		chase_run(chase, CHASE_BYTES / CHASE_LINE);
		if (probe_read(fd).value)
			break;
	}
}

bool liveness_of_misses(const struct machine *machine, const struct event_spec *spec)
{
	CLEANUP(chase_free) struct chase chase = {};
	struct event_spec in_user_mode = *spec;
	bool was_tried = false;

	if (spec->modifiers.kernel || spec->modifiers.hypervisor)
		in_user_mode.modifiers.user = true;
	if (spec->modifiers.guest)
		in_user_mode.modifiers.host = true;
	if (chase_make(&chase, CHASE_BYTES, MAP_PRIVATE, NULL))
		return true;
	for (int kind = 0; kind < machine->nr_kinds; kind++) {
		struct copies copies;

		probe_copies(machine, kind, &in_user_mode, NULL, chase_until_counted, &chase,
			     &copies);
		if (copies.count && copies.values[0])
			return true;
		was_tried |= copies.count;
	}
	return !was_tried;
}

static void spin(int fd, void *context)
{
	uint64_t start = now_ns(), span_ns = *(const uint64_t *)context;

	while (now_ns() - start < (probe_read(fd).value ? span_ns : START_PATIENCE_NS))
		continue;
}

void liveness_compare_counters(const struct machine *machine, int kind, uint64_t span_ns,
			       struct copies *copies)
{
	struct event_spec cycles = probe_own_event(machine, "cycles");
	struct event_spec instructions = probe_own_event(machine, "instructions");

	probe_copies(machine, kind, &cycles, &instructions, spin, &span_ns, copies);
}

int liveness_counter_limit(const struct machine *machine)
{
	int limit = 0;

	for (int kind = 0; kind < machine->nr_kinds; kind++) {
		struct copies copies;
		int live = 0;

		liveness_compare_counters(machine, kind, 0, &copies);
		for (int i = 0; i < copies.count; i++)
			live += copies.values[i] != 0;
		/* A PMU that counts nothing at all is found out while measuring. */
		if (live && live < copies.count)
			limit = limit ? MIN(limit, live) : live;
	}
	return limit;
}
