// SPDX-License-Identifier: BSD-2-Clause
#include "collect/health.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "collect/rows.h"

/* Tasks that ran this long have surely moved any working counter of cycles or accesses. */
#define LONG_ENOUGH_NS (5 * NS_PER_MS)

static uint64_t busy_covered_ns(const struct snapshot *snapshot, size_t event)
{
	uint64_t sum = 0;

	dict_for_each(struct usage, usage, &snapshot->tasks) {
		if (((const struct owner *)dict_key(usage))->kind != CACHEBLAME_KIND_IDLE)
			sum += usage->counts[event].covered_ns;
	}
	return sum;
}

static bool any_miss_moved(const struct snapshot *snapshot, size_t access)
{
	for (size_t i = 0; i < snapshot->nr_events; i++) {
		if (snapshot->events[i].subset_of == (int)access &&
		    snapshot_total(snapshot, i, NULL).value)
			return true;
	}
	return false;
}

static int check_movement(struct snapshot *snapshot, size_t index)
{
	struct event *event = &snapshot->events[index];
	/* With a modifier, even cycles can rightly be none: a kernel thread has no user side. */
	bool always_moves = (event->role == ROLE_CYCLES || event->role == ROLE_INSTRUCTIONS) &&
			    !strchr(event->name, ':');

	if (event->source != SOURCE_HARDWARE || busy_covered_ns(snapshot, index) < LONG_ENOUGH_NS)
		return 0;
	if (!always_moves && !any_miss_moved(snapshot, index))
		return warnings_add(
			&snapshot->warnings, "counter-still",
			"%s claims to run but did not move: either none happened, or this machine does not really count it (cacheblame doctor --selftest tells)",
			event->name);

	event->presence = EVENT_NOT_COUNTED;
	snprintf(event->reason, sizeof(event->reason),
		 "its counter claims to run but does not move");
	return warnings_add(
		&snapshot->warnings, "counter-stuck",
		"%s is not counted: %s, as under a hypervisor that only pretends to have a PMU (cacheblame doctor --selftest tells)",
		event->name, event->reason);
}

static int check_samples(struct snapshot *snapshot, size_t index, uint64_t total, uint64_t slack)
{
	struct sampling *sampling = &snapshot->sampling[index];
	const char *name = snapshot->events[index].name;
	uint64_t missing = sub_or_zero(total, sampling->weight);
	double chance = 0;

	/* Tasks outside the target advance the same counter, so who gets a sample is partly luck.
	 */
	if (!snapshot->whole_machine)
		chance = 4 * sqrt((double)total * (double)slack / MAX(snapshot->nr_cpus, 1));
	if ((double)missing <= (double)slack + chance + (double)total / 100)
		return 0;

	sampling->lost = missing;
	if (!sampling->samples)
		return warnings_add(
			&snapshot->warnings, "no-samples",
			"%s rose by %" PRIu64
			", but no sample arrived: its overflow interrupts do not work here, or its sampler got no counter",
			name, total);
	return warnings_add(
		&snapshot->warnings, "samples-lost",
		"no sample stands for %.0f%% of %s: the kernel throttled the sampler, or it had to share a counter; try a longer period (-c) or fewer events",
		100.0 * (double)missing / (double)total, name);
}

static int check_event(struct snapshot *snapshot, size_t index, uint64_t slack)
{
	const struct event *event = &snapshot->events[index];
	struct figure total;
	struct count sum;
	int ret = 0;

	if (event->presence != EVENT_PRESENT)
		return 0;
	total = snapshot_total(snapshot, index, &sum);
	if (!figure_known(total))
		return warnings_add(
			&snapshot->warnings, "counter-starved",
			"%s was not counted: it never had a counter while the target ran. Other perf users or the NMI watchdog may hold them all, or there are too many events for so short a time",
			event->name);
	if (!sum.raw)
		ret = check_movement(snapshot, index);
	if (!ret && total.state == CACHEBLAME_SCALED)
		ret = warnings_add(
			&snapshot->warnings, "scaled",
			"some counters ran for only part of the time: their figures are scaled up from the coverage shown, and a row that they never covered has none");
	if (!ret && event->sampled)
		ret = check_samples(snapshot, index, total.value, slack);
	return ret;
}

static int check_losses(struct snapshot *snapshot)
{
	static const struct {
		const char *code;
		const char *message;
	} losses[LOSS_KINDS] = {
		[LOSS_TASKS] = { "tasks-overflow",
				 "there was no room for some tasks, so their counts are in the overflow row and their waits are missing; raise --max-tasks" },
		[LOSS_SAMPLES] = { "samples-overflow",
				   "there was no room for some stacks, so their samples are in the overflow row; raise --max-stacks" },
		[LOSS_WAITS] = { "waits-overflow",
				 "there was no room for some waits' stacks, so their time is in the overflow row; raise --max-stacks" },
		[LOSS_STACKS] = { "stacks-dropped",
				  "stacks came faster than they could be read, so some samples have only their process and leaf function; try a longer period (-c) or --unwind fp" },
		[LOSS_TERMS] = { "terms-overflow",
				 "there was no room for some terms of reload, blame and pressure, so those may be far off; raise --max-stacks" },
		[LOSS_SWITCHES] = { "switches-unreported",
				    "the kernel did not report some context switches; at each, the counts and time of the task that left went to the task that came" },
	};

	for (int loss = 0; loss < LOSS_KINDS; loss++) {
		if (snapshot->lost[loss] && warnings_add(&snapshot->warnings, losses[loss].code,
							 "%s", losses[loss].message))
			return -ENOMEM;
	}
	return 0;
}

int health_check(struct snapshot *snapshot, const uint64_t *slack)
{
	for (size_t event = 0; event < snapshot->nr_events; event++) {
		if (check_event(snapshot, event, slack[event]))
			return -ENOMEM;
	}
	return check_losses(snapshot);
}
