// SPDX-License-Identifier: BSD-2-Clause
/* Whether the PMU is there and alive. A virtual one may open, claim to run, and count nothing. */
#include "base/append.h"
#include "cli/doctor/checks.h"
#include "cli/doctor/holders.h"
#include "cli/doctor/own_thread.h"
#include "events/liveness.h"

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

static const char *describe_holders(const struct checkup *checkup, char *text, size_t size)
{
	struct name_list holders = {};

	name_event_holders(&holders);
	if (checkup->host.nmi_watchdog > 0)
		name_list_add(&holders, "the NMI watchdog");
	snprintf(text, size, "%s%s", holders.count ? "; these have events open: " : "",
		 name_list_text(&holders));
	return text;
}

/* Copies of a miss event fill the general counters and no fixed one. Returns their number. */
static int check_free_counters(struct checkup *checkup, int kind, struct event_spec spec)
{
	const struct cpu_kind *cpus = &checkup->machine.kinds[kind];
	char list[64], holders[384];
	struct explanation why;
	struct copies copies;

	probe_copies(&checkup->machine, kind, &spec, &spec, NULL, NULL, &copies);
	explain_held_counters(&checkup->host, &why);
	cpu_list_format(&cpus->cpus, list, sizeof(list));
	if (copies.count >= COUNTERS_WANTED)
		check_add(checkup, "pmu", CHECK_OK, NULL, "CPUs %s: %s, with %d counters free",
			  list, cpus->model.name, copies.count);
	else
		check_add(
			checkup, "pmu", CHECK_WARN, why.remedy,
			"CPUs %s: %s, with only %d of the %d counters free that record's defaults take%s",
			list, cpus->model.name, copies.count, COUNTERS_WANTED,
			describe_holders(checkup, holders, sizeof(holders)));
	return copies.count;
}

static bool advanced(const struct event_info *event, struct chased chased)
{
	bool every_load = event->role == ROLE_INSTRUCTIONS || event->role == ROLE_CYCLES;

	return chased.count >= (every_load ? chased.loads : 1);
}

/* Returns the free counters of this kind of CPU, if a miss event counts there. */
static int check_kind(struct checkup *checkup, const struct event_list *list, int kind)
{
	char moving[256] = "", still[256] = "";
	CLEANUP(unpin) struct pin pin = {};
	bool misses_move = false;
	int nr_free = -1;

	if (!pin_to_kind(&pin, &checkup->machine.kinds[kind]))
		return 0;
	for (size_t i = 0; i < list->nr_specs; i++) {
		const struct event_info *event = &list->specs[i].event;
		struct chased chased;
		char *names;

		if (event->presence != EVENT_PRESENT || !list->specs[i].codes[kind].exists)
			continue;
		if (nr_free < 0)
			nr_free = check_free_counters(checkup, kind, list->specs[i]);
		chased = liveness_chase(&checkup->machine, &list->specs[i], kind);
		if (!chased.had_counter)
			continue;
		misses_move |= chased.count && event->role == ROLE_MISS;
		names = advanced(event, chased) ? moving : still;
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
	return misses_move ? nr_free : 0;
}

int check_counters(struct checkup *checkup)
{
	CLEANUP(event_plan_freep) struct event_plan *plan = NULL;
	struct cacheblame_error err;
	struct explanation why;
	char holders[384];
	int ret, nr_free = 0;

	if (!checkup->machine.has_pmu) {
		explain_no_pmu(&checkup->host, &why);
		check_add(checkup, "pmu", CHECK_WARN, why.remedy,
			  "%s, so page faults are counted in place of cache misses", why.cause);
		return 0;
	}
	ret = plan_defaults(&plan, &err);
	if (ret) {
		check_add(checkup, "pmu", ret == -ENODEV ? CHECK_WARN : CHECK_FAIL, err.remedy,
			  "%s%s", err.message,
			  ret == -EBUSY ? describe_holders(checkup, holders, sizeof(holders)) : "");
		return 0;
	}
	for (int kind = 0; kind < checkup->machine.nr_kinds; kind++) {
		ret = check_kind(checkup, event_plan_list(plan), kind);
		nr_free = MAX(nr_free, ret);
	}
	array_for_each(warning, &plan->warnings.list) {
		/* The number of free counters has been given. */
		if (!streq(warning->code, "group-split"))
			check_add(checkup, "events", CHECK_WARN, LIST_REMEDY, "%s",
				  warning->message);
	}
	return nr_free;
}
