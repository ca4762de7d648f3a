// SPDX-License-Identifier: BSD-2-Clause
#include "events/liveness.h"

#include "base/clock.h"
#include "events/chase.h"

#define CHASE_LINES 4096UL
/* A live counter moves in the first lap. All of these take some milliseconds. */
#define MOST_LOADS (256 * CHASE_LINES)
/* Above the longest tick, with which a coarse clock moves. */
#define START_PATIENCE_NS (20 * NS_PER_MS)

struct chase_trial {
	struct chase chase;
	uint64_t loads;
};

static void chase_until_counted(int fd, void *context)
{
	struct chase_trial *trial = context;

	chase_evict(&trial->chase);
	do {
		chase_run(&trial->chase, CHASE_LINES);
		trial->loads += CHASE_LINES;
	} while (!probe_read(fd).value && trial->loads < MOST_LOADS);
}

struct chased liveness_chase(const struct machine *machine, const struct event_spec *spec, int kind)
{
	struct event_spec in_user_mode = *spec;
	struct chase_trial trial = {};
	struct copies copies = {};

	if (spec->modifiers.kernel || spec->modifiers.hypervisor)
		in_user_mode.modifiers.user = true;
	if (spec->modifiers.guest)
		in_user_mode.modifiers.host = true;
	if (!chase_make(&trial.chase, CHASE_LINES * CHASE_LINE, MAP_PRIVATE, NULL))
		probe_copies(machine, kind, &in_user_mode, NULL, chase_until_counted, &trial,
			     &copies);
	chase_free(&trial.chase);
	return (struct chased){ copies.count, trial.loads, copies.values[0] };
}

bool liveness_of_misses(const struct machine *machine, const struct event_spec *spec)
{
	bool was_tried = false;

	for (int kind = 0; kind < machine->nr_kinds; kind++) {
		struct chased chased = liveness_chase(machine, spec, kind);

		if (chased.count)
			return true;
		was_tried |= chased.had_counter;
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
