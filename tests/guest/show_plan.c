// SPDX-License-Identifier: BSD-2-Clause
/*
 * Prints, as JSON, what event_plan_make() decides on the running machine. Loading BPF programs
 * takes seconds under emulation, and the plan's tests need none.
 *
 *   show_plan [-e LIST] [-C CPUS] [-m | -s] [-t] [-r] [-l]
 *
 * -m samples the misses and -s everything; -t plans for a task, -r in rounds, and -l
 * leaves a counter.
 */
#include <jansson.h>

#include "events/plan.h"

/* The precise_ip of the event's sampler on each online CPU, or null where it does not exist. */
static json_t *precision_to_json(const struct event_plan *plan, size_t event)
{
	json_t *levels = json_array();
	struct perf_event_attr attr;
	struct cpu_list online;

	cpu_list_of_system("", "online", &online, NULL);
	cpu_list_for_each(cpu, &online) {
		bool exists = !event_plan_attr(plan, event, cpu, true, &attr);

		json_array_append_new(levels, exists ? json_integer(attr.precise_ip) : json_null());
	}
	return levels;
}

static json_t *plan_to_json(const struct event_plan *plan)
{
	json_t *events = json_array(), *warnings = json_object();

	for (size_t i = 0; i < plan->nr_events; i++) {
		const struct event_info *event = &plan->events[i];
		const char *whole =
			event->subset_of < 0 ? NULL : plan->events[event->subset_of].name;

		json_array_append_new(
			events,
			json_pack("{ss ss ss si si ss? sb ss? so}", "name", event->name, "presence",
				  event_presence_names[event->presence], "reason", event->reason,
				  "leader", plan->leader[i], "round", plan->round[i], "subset_of",
				  whole, "sampled", event->sampled, "precision",
				  precision_names[event->precision], "precise",
				  precision_to_json(plan, i)));
	}
	array_for_each(warning, &plan->warnings.list)
		json_object_set_new(warnings, warning->code, json_string(warning->message));
	return json_pack("{so so sb}", "events", events, "warnings", warnings, "multiplexed",
			 plan->multiplexed);
}

int main(int argc, char **argv)
{
	CLEANUP(event_plan_freep) struct event_plan *plan = NULL;
	struct plan_request request = { .root = "" };
	struct cacheblame_error err;
	struct cpu_list cpus;
	json_t *result;
	int option;

	while ((option = getopt(argc, argv, "e:C:mstrl")) != -1) {
		if (option == '?' || (option == 'C' && cpu_list_parse(optarg, &cpus, NULL)))
			return 2;
		if (option == 'e')
			request.list = optarg;
		if (option == 'C')
			request.cpus = &cpus;
		if (option == 'm' || option == 's')
			request.sampling = option == 'm' ? SAMPLE_MISSES : SAMPLE_EVERYTHING;
		request.per_task |= option == 't';
		request.leaves_a_counter |= option == 'l';
		request.in_rounds |= option == 'r';
	}
	if (event_plan_make(&request, &plan, &err))
		result = json_pack("{ss ss}", "error", err.message, "remedy", err.remedy);
	else
		result = plan_to_json(plan);
	json_dumpf(result, stdout, 0);
	json_decref(result);
	return 0;
}
