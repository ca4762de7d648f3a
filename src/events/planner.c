// SPDX-License-Identifier: BSD-2-Clause
#include "events/planner.h"

#include "base/append.h"

#define NAMES_SHOWN 6

size_t planner_count_present(const struct planner *planner)
{
	size_t count = 0;

	planner_for_each_present(spec, planner)
		count++;
	return count;
}

void planner_set_absent(struct planner *planner, struct event_spec *spec,
			enum event_presence presence, const struct explanation *why)
{
	planner->why[spec - planner->list->specs] = *why;
	event_spec_set_absent(spec, presence, "%s", why->cause);
}

int planner_fits(struct planner *planner, const struct counter_use *uses, size_t nr_uses,
		 bool patient)
{
	int ret = probe_together(&planner->probe, uses, nr_uses, patient);
	struct explanation why;

	if (ret >= 0)
		return ret;
	explain_perf_open(&planner->host, &(struct perf_event_attr){}, -1, ret, &why);
	return fail_explained(planner->err, ret, &why, "count %s", uses[0].spec->event.name);
}

bool planner_leaves_a_counter(struct planner *planner, const struct counter_use *uses,
			      size_t nr_uses)
{
	struct probe probe = planner->probe;

	probe.keeps_one_free = true;
	return probe_together(&probe, uses, nr_uses, false) > 0;
}

void name_list_add(struct name_list *names, const char *name)
{
	if (names->left_out || names->count == NAMES_SHOWN ||
	    strlen(names->text) + strlen(name) + sizeof(", ") > sizeof(names->text))
		names->left_out++;
	else
		append(names->text, sizeof(names->text), "%s%s", names->count ? ", " : "", name);
	names->count++;
}

const char *name_list_text(struct name_list *names)
{
	snprintf(names->joined, sizeof(names->joined), "%s", names->text);
	if (names->left_out)
		append(names->joined, sizeof(names->joined), " and %zu more", names->left_out);
	return names->joined;
}
