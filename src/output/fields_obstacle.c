// SPDX-License-Identifier: BSD-2-Clause
#include "output/fields_obstacle.h"

#include "base/append.h"

static void say_remedy(const struct profile *profile, char text[OBSTACLE_SIZE])
{
	const struct snapshot *snapshot = profile->snapshot;

	for (size_t i = 0; i < snapshot->nr_events; i++) {
		if (event_has_fields(&snapshot->events[i]) && snapshot->sampling[i].samples) {
			append(text, OBSTACLE_SIZE, "; use --value %s", snapshot->events[i].name);
			return;
		}
	}
	if (streq(profile->recording.exact_event, LOADS_EVENT))
		append(text, OBSTACLE_SIZE,
		       "; on that CPU, record --data is exact from Linux 6.1 on, and record --simulate works on any");
	else if (*profile->recording.exact_event)
		append(text, OBSTACLE_SIZE,
		       "; on that CPU, record -e %s is exact, and record --simulate works on any",
		       profile->recording.exact_event);
	else
		append(text, OBSTACLE_SIZE,
		       "; no cache event is known to be exact on that machine, so use record --simulate, or record -e page-faults for first touches");
}

const char *fields_obstacle(const struct weighted_stacks *weighted, char text[OBSTACLE_SIZE])
{
	const struct stack_value *value = &weighted->values[weighted->primary];
	const struct event_info *event =
		&weighted->profile->snapshot->events[value->sample_type.event];
	const char *why = "the profile does not say whether its samples are exact";

	if (value_has_fields(weighted, weighted->primary))
		return NULL;
	if (weighted->of_waits)
		why = "waits are not caused by an access to data";
	else if (!weighted->nr_values || !event->sampled)
		why = "it was not sampled";
	else if (!event_concerns_data(event))
		why = "it does not count accesses to data";
	else if (event->precision == PRECISION_SKIDDED)
		why = "its samples are skidded, so they land on a later instruction, which accesses other data";
	snprintf(text, OBSTACLE_SIZE, "%s has no fields: %s",
		 weighted->nr_values ? value->name : event->name, why);
	say_remedy(weighted->profile, text);
	return text;
}
