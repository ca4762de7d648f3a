// SPDX-License-Identifier: BSD-2-Clause
/* Whether the PMU is there and alive. A virtual one may open, claim to run, and count nothing. */
#include "base/append.h"
#include "cli/doctor/checks.h"
#include "cli/doctor/own_thread.h"
#include "events/chase.h"
#include "events/event_list.h"
#include "events/plan.h"
#include "events/probe.h"

#define CHASE_BYTES (32 << 20)
#define CHASE_STEPS 100000
/* What `record` takes for the counts and the samplers of misses and accesses. */
#define COUNTERS_WANTED 4

/* User mode alone, so that these checks work without privileges where the kernel allows it. */
static int plan_defaults(struct event_plan **plan, struct cacheblame_error *err)
{
	struct plan_request request = {
		.root = "",
		.list = "default:u",
		.per_task = true,
		.in_rounds = true,
	};

	return event_plan_make(&request, plan, err);
}

/* Copies of a miss event fill the general counters and no fixed one. */
static void check_free_counters(struct checkup *checkup, int kind, struct event_spec spec)
{
	const struct cpu_kind *cpus = &checkup->machine.kinds[kind];
	struct explanation why;
	struct copies copies;
	char list[64];
	int count;

	probe_copies(&checkup->machine, kind, &spec, &spec, NULL, NULL, &copies);
	count = copies.count;
	explain_held_counters(&checkup->host, &why);
	cpu_list_format(&cpus->cpus, list, sizeof(list));
	if (count >= COUNTERS_WANTED)
		check_add(checkup, "pmu", CHECK_OK, NULL, "CPUs %s: %s, with %d counters free",
			  list, cpus->model.name, count);
	else
		check_add(
			checkup, "pmu", CHECK_WARN, why.remedy,
			"CPUs %s: %s, with only %d of the %d counters free that record's defaults take",
			list, cpus->model.name, MAX(count, 0), COUNTERS_WANTED);
}

/* Returns 1 if the event rose as the chase must make it, 0 if not, or -errno. */
static int advances(const struct event *event, int cpu, struct chase *chase,
		    struct cacheblame_error *err)
{
	bool every_step = event->role == ROLE_INSTRUCTIONS || event->role == ROLE_CYCLES;
	CLEANUP(closep) int fd = plain_counter_open(event->name, cpu, err);
	struct probe_reading reading;

	if (fd < 0)
		return fd;
	chase_run(chase, CHASE_STEPS);
	reading = probe_read(fd);
	every_step &= reading.running_ns == reading.enabled_ns;
	return reading.value >= (every_step ? CHASE_STEPS : 1);
}

/* Returns whether a miss event counts on this kind of CPU. */
static bool check_kind(struct checkup *checkup, const struct event_list *list, int kind,
		       struct chase *chase)
{
	char moving[256] = "", still[256] = "";
	CLEANUP(unpin) struct pin pin = {};
	struct cacheblame_error err;
	bool misses_move = false;

	if (!pin_to_kind(&pin, &checkup->machine.kinds[kind]))
		return false;
	for (size_t i = 0; i < list->nr_specs; i++) {
		const struct event *event = &list->specs[i].event;
		char *names;
		int ret;

		if (event->presence != EVENT_PRESENT || !list->specs[i].codes[kind].exists)
			continue;
		if (!moving[0] && !still[0])
			check_free_counters(checkup, kind, list->specs[i]);
		ret = advances(event, pin.cpu, chase, &err);
		if (ret < 0) {
			check_add_error(checkup, "counters", CHECK_FAIL, &err);
			return false;
		}
		misses_move |= ret && event->role == ROLE_MISS;
		names = ret ? moving : still;
		append(names, sizeof(moving), "%s%.*s", names[0] ? ", " : "",
		       (int)strcspn(event->name, ":"), event->name);
	}
	if (still[0])
		check_add(
			checkup, "counters", CHECK_FAIL,
			"use a physical machine, or count what works, such as -e faults",
			"on CPU %d, these claim to run but did not move during a pointer chase: %s",
			pin.cpu, still);
	else if (moving[0])
		check_add(checkup, "counters", CHECK_OK, NULL, "on CPU %d, these advance: %s",
			  pin.cpu, moving);
	return misses_move;
}

bool check_counters(struct checkup *checkup)
{
	CLEANUP(event_plan_freep) struct event_plan *plan = NULL;
	CLEANUP(chase_free) struct chase chase = {};
	struct cacheblame_error err;
	struct explanation why;
	bool works = false;
	int ret;

	if (!checkup->machine.has_pmu) {
		explain_no_pmu(&checkup->host, &why);
		check_add(checkup, "pmu", CHECK_WARN, why.remedy,
			  "%s, so page faults are counted in place of cache misses", why.cause);
		return false;
	}
	ret = plan_defaults(&plan, &err) ?: chase_make(&chase, CHASE_BYTES, MAP_PRIVATE, &err);
	if (ret) {
		check_add_error(checkup, "pmu", ret == -ENODEV ? CHECK_WARN : CHECK_FAIL, &err);
		return false;
	}
	for (int kind = 0; kind < checkup->machine.nr_kinds; kind++)
		works |= check_kind(checkup, event_plan_list(plan), kind, &chase);
	array_for_each(warning, &plan->warnings.list)
		check_add(checkup, "events", CHECK_WARN, LIST_REMEDY, "%s", warning->message);
	return works;
}
