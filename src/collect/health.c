// SPDX-License-Identifier: BSD-2-Clause
#include "collect/health.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "collect/rows.h"

/* Tasks that ran this long have surely moved any working counter of cycles or accesses. */
#define LONG_ENOUGH_NS (5 * NS_PER_MS)
#define NAMED_EVENTS 6
#define TOLERABLE_OWN_SHARE 0.02
#define LONGEST_TICK_NS (10 * NS_PER_MS)
#define TOLERABLE_THROTTLED_SHARE 0.05

static bool any_miss_moved(const struct snapshot *snapshot, size_t access)
{
	for (size_t i = 0; i < snapshot->nr_events; i++) {
		if (snapshot->events[i].subset_of == (int)access &&
		    snapshot_total(snapshot, i, NULL).value)
			return true;
	}
	return false;
}

/* Events for one warning to name together, so that -e all does not bring dozens. */
struct event_names {
	char names[256];
	size_t count;
};

static void add_event_name(struct event_names *events, const char *name)
{
	size_t used = strlen(events->names), left = sizeof(events->names) - used;

	if (++events->count <= NAMED_EVENTS + 1)
		snprintf(events->names + used, left, "%s%s", used ? ", " : "",
			 events->count <= NAMED_EVENTS ? name : "and others");
}

struct health_faults {
	struct event_names starved;
	struct event_names stuck; /* cannot be 0 */
	struct event_names still; /* can, but may not be */
	struct event_names scaled;
	bool dead_pmu; /* cycles or instructions stand still */
};

static bool stands_still(const struct snapshot *snapshot, size_t index)
{
	struct count sum;

	return snapshot->events[index].source == SOURCE_HARDWARE &&
	       figure_known(snapshot_total(snapshot, index, &sum)) && !sum.raw &&
	       snapshot_busy_count(snapshot, index).covered_ns >= LONG_ENOUGH_NS;
}

/* With a modifier, even cycles can rightly be none: a kernel thread has no user side. */
static bool always_moves(const struct event_info *event)
{
	return (event->role == ROLE_CYCLES || event->role == ROLE_INSTRUCTIONS) &&
	       !strchr(event->name, ':');
}

static void judge_stillness(struct snapshot *snapshot, size_t index, struct health_faults *findings)
{
	struct event_info *event = &snapshot->events[index];

	if (!findings->dead_pmu && !any_miss_moved(snapshot, index)) {
		add_event_name(&findings->still, event->name);
		return;
	}
	event->presence = EVENT_NOT_COUNTED;
	snprintf(event->reason, sizeof(event->reason),
		 "its counter claims to run but does not move");
	add_event_name(&findings->stuck, event->name);
}

static const char *cause_of_loss(const struct warnings *warnings,
				 const struct sampler_health *sampler)
{
	if (warnings_have(warnings, "cpu-hotplug"))
		return "a CPU that came online was without its sampler for a while";
	if (sampler->throttles)
		return "the kernel throttled the sampler (kernel.perf_event_max_sample_rate); try a longer period (`period`)";
	if (warnings_have(warnings, "multiplexed") || warnings_have(warnings, "counters-shared"))
		return "the sampler was multiplexed; try fewer events";
	if (sampler->precise)
		return "a precise sampler is off while a virtual machine runs, and may drop records; :GH on the event, without :p, samples it the ordinary way";
	if (sampler->maskable)
		return "on this CPU, code that runs with interrupts off gets one sample however often it misses; try a longer period (`period`)";
	return "its sampler had to share a counter, or some overflows never arrived (cacheblame doctor --selftest tells)";
}

static int warn_of_lost_samples(struct snapshot *snapshot, size_t index, uint64_t total,
				const struct sampler_health *sampler)
{
	const struct sampling *sampling = &snapshot->sampling[index];
	const char *name = snapshot->events[index].name;

	if (!sampling->samples && !sampler->precise)
		return warnings_add(
			&snapshot->warnings, "no-samples",
			"%s rose by %" PRIu64
			", but no sample arrived: its overflow interrupts do not work here, or its sampler got no counter",
			name, total);
	return warnings_add(&snapshot->warnings, sampling->samples ? "samples-lost" : "no-samples",
			    "no sample stands for %.0f%% of %s: %s",
			    100.0 * (double)sampling->lost / (double)total, name,
			    cause_of_loss(&snapshot->warnings, sampler));
}

static int check_samples(struct snapshot *snapshot, size_t index, uint64_t total,
			 const struct sampler_health *sampler)
{
	struct sampling *sampling = &snapshot->sampling[index];
	const struct event_info *event = &snapshot->events[index];
	double missing = (double)total - (double)sampling->weight;
	double own = (double)sampler->handler_events * (double)sampling->samples;
	double noise = (double)sampler->slack;

	if (sampler->cap_is_too_low &&
	    warnings_add(
		    &snapshot->warnings, "sample-cap-low",
		    "the kernel stops the sampler after so few samples in each tick that under 100 "
		    "a second can be taken without bias; try: sudo sysctl "
		    "kernel.perf_event_max_sample_rate=10000"))
		return -ENOMEM;
	if (own > TOLERABLE_OWN_SHARE * (double)total &&
	    warnings_add(
		    &snapshot->warnings, "sampler-counted",
		    "this CPU counts on while it takes a sample, so at least %.0f%% of %s is the "
		    "sampler's own; try a longer period (`period`), or cacheblame stat",
		    100 * fmin(own / (double)MAX(total, 1), 1), event->name))
		return -ENOMEM;
	/* Tasks outside the target advance the same counter, so who gets a sample is partly luck.
	 */
	if (!snapshot->whole_machine)
		noise += 4 * sqrt((double)total * noise / MAX(snapshot->nr_cpus, 1));
	if (event->source == SOURCE_HARDWARE && -missing > noise + (double)total / 4)
		return warnings_add(
			&snapshot->warnings, "count-short",
			"the samples of %s stand for far more than its count, so that is probably too low: its counter may have stood still (cacheblame doctor --selftest tells)",
			event->name);
	if (missing <= noise + (double)total / 100)
		return 0;
	sampling->lost = total - sampling->weight;
	return warn_of_lost_samples(snapshot, index, total, sampler);
}

/* Each throttle stops the sampler for less than a tick. */
static bool was_often_throttled(const struct snapshot *snapshot,
				const struct sampler_health *sampler)
{
	double busy_ns = 0;

	dict_for_each_entry(owner, usage, &snapshot->tasks)
		busy_ns += owner->kind == CACHEBLAME_KIND_IDLE ? 0 : (double)usage->on_cpu_ns;
	return (double)sampler->throttles * LONGEST_TICK_NS > TOLERABLE_THROTTLED_SHARE * busy_ns;
}

static int check_event(struct snapshot *snapshot, size_t index,
		       const struct sampler_health *sampler, struct health_faults *findings)
{
	const struct event_info *event = &snapshot->events[index];
	bool is_explained = snapshot_lacks_only_gaps(snapshot, index);
	struct figure total;

	if (event_gives_shares(event) && was_often_throttled(snapshot, sampler))
		return warnings_add(
			&snapshot->warnings, "shares-throttled",
			"the kernel throttled the sampler of %s (kernel.perf_event_max_sample_rate), so bursts have too small a share; try a longer period (`period`)",
			event->name);
	if (event->presence != EVENT_PRESENT)
		return 0;
	total = snapshot_total(snapshot, index, NULL);
	if (!figure_known(total)) {
		if (!is_explained)
			add_event_name(&findings->starved, event->name);
		return 0;
	}
	if (stands_still(snapshot, index))
		judge_stillness(snapshot, index, findings);
	if (total.state == FIGURE_SCALED && !is_explained)
		add_event_name(&findings->scaled, event->name);
	return event->sampled ? check_samples(snapshot, index, total.value, sampler) : 0;
}

static bool gap_is_explained(const struct warnings *warnings)
{
	return warnings_have(warnings, "multiplexed") ||
	       warnings_have(warnings, "partial-coverage") ||
	       warnings_have(warnings, "cpu-hotplug") || warnings_have(warnings, "cpu-not-counted");
}

static int warn_about(const struct health_faults *findings, struct warnings *warnings)
{
	int ret = 0;

	if (findings->starved.count)
		ret = warnings_add(
			warnings, "counter-starved",
			"not counted, for never having had a counter while the target ran: %s. Other perf users or the NMI watchdog may hold the counters, or there are too many events for so short a time",
			findings->starved.names);
	if (!ret && findings->stuck.count)
		ret = warnings_add(
			warnings, "counter-stuck",
			"not counted, since the counter claims to run but does not move: %s. A hypervisor may only pretend to have a PMU (cacheblame doctor --selftest tells)",
			findings->stuck.names);
	if (!ret && findings->still.count)
		ret = warnings_add(
			warnings, "counter-still",
			"claimed to run but did not move: %s. Either none happened, or this machine does not really count them (cacheblame doctor --selftest tells)",
			findings->still.names);
	if (!ret && findings->scaled.count)
		ret = warnings_add(
			warnings, "scaled",
			"counted for only part of the time%s: %s. The figures are scaled up from the coverage shown, and a row that was never covered has none",
			gap_is_explained(warnings)
				? ""
				: ", since other perf users held the counters or one of them failed",
			findings->scaled.names);
	return ret;
}

int health_warn_of_loss(struct warnings *warnings, enum loss loss)
{
	static const struct {
		const char *code;
		const char *message;
	} losses[LOSS_KINDS] = {
		[LOSS_TASKS] = { "tasks-overflow",
				 "there was no room for some tasks, so their counts are in the overflow row and their waits are missing; raise `max_tasks`" },
		[LOSS_SAMPLES] = { "samples-overflow",
				   "there was no room for some stacks, so their samples are in the overflow row; raise `max_stacks`" },
		[LOSS_WAITS] = { "waits-overflow",
				 "there was no room for some waits' stacks, so their time is in the overflow row; raise `max_stacks`" },
		[LOSS_STACKS] = { "stacks-dropped",
				  "stacks came faster than they could be read, so some samples have at most their process and leaf function; try a longer period (`period`) or `unwind` fp, or raise `max_stacks`" },
		[LOSS_RELOAD] = { "terms-overflow",
				  "there was no room for some samples of reload, blame and pressure, so those may be far off; raise `max_stacks`" },
		[LOSS_SWITCHES] = { "switches-unreported",
				    "the kernel did not report some context switches; at each, the counts and time of the task that left went to the task that came" },
		[LOSS_ADDRESSES] = { "addresses-overflow",
				     "there was no room for some data addresses, so their samples have a stack but no object; raise `max_stacks`" },
	};

	return warnings_add(warnings, losses[loss].code, "%s", losses[loss].message);
}

static int check_losses(struct snapshot *snapshot)
{
	for (enum loss loss = 0; loss < LOSS_KINDS; loss++) {
		if (snapshot->lost[loss] && health_warn_of_loss(&snapshot->warnings, loss))
			return -ENOMEM;
	}
	return 0;
}

int health_check(struct snapshot *snapshot, const struct sampler_health *samplers)
{
	struct health_faults findings = {};

	for (size_t event = 0; event < snapshot->nr_events; event++)
		findings.dead_pmu |=
			always_moves(&snapshot->events[event]) && stands_still(snapshot, event);
	for (size_t event = 0; event < snapshot->nr_events; event++) {
		if (check_event(snapshot, event, &samplers[event], &findings))
			return -ENOMEM;
	}
	return warn_about(&findings, &snapshot->warnings) ?: check_losses(snapshot);
}
