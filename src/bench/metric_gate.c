// SPDX-License-Identifier: BSD-2-Clause
#include "bench/metric_gate.h"

#include <math.h>

bool metric_gate_fails(struct metric_gate *gate, const char *benchmark, const struct metric *metric,
		       double relative, enum change_verdict verdict, struct warnings *warnings)
{
	const char *name = metric->event.name;
	enum gate_result result;
	bool noise;

	if (isnan(relative) || !metric_gated(metric, gate->events))
		return false;
	must(dict_intern(&gate->names, name));
	must(dict_get(&gate->names, name, strcspn(name, ":"), 0));
	result = gate_judge(&gate->limit, relative, verdict);
	noise = result == GATE_IN_NOISE;
	if (result != GATE_KEPT)
		must_warn(warnings, noise ? "within-noise" : "over-limit",
			  "%s rose (%s) by more than the limit of %g%%%s, in %.300s%s", name,
			  percent_text(relative), gate->limit.percent,
			  noise ? ", but within its noise" : "", benchmark,
			  noise ? "; it is unclear whether the limit was kept" : "");
	return result == GATE_OVER;
}

/* The commas between a PMU's slashes are part of the name. */
static size_t name_length(const char *list)
{
	size_t length = 0;

	for (bool inside = false; list[length] && (inside || list[length] != ','); length++)
		inside ^= list[length] == '/';
	return length;
}

void metric_gate_finish(const struct metric_gate *gate, struct warnings *warnings)
{
	const char *at = gate->limit.judged && gate->events ? gate->events : "";

	for (size_t length; *(at += strspn(at, ", ")); at += length) {
		length = name_length(at);
		if (!dict_find(&gate->names, at, length))
			must_warn(warnings, "not-checked",
				  "--fail-over did not look at '%.*s', since no two results have a "
				  "figure of that name",
				  (int)MIN(length, 200), at);
	}
}
