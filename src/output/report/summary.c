// SPDX-License-Identifier: BSD-2-Clause
/* The summary: findings first, then what they rest on, then how well it was measured. */
#include "output/report/summary.h"

#include "output/interrupts.h"

static void summary_free(struct summary *summary)
{
	table_free(&summary->processes);
	splits_free(&summary->splits);
	findings_free(&summary->findings);
	wait_groups_free(&summary->waits);
	hotspots_free(&summary->functions);
	weighted_stacks_free(&summary->off_cpu);
	weighted_stacks_free(&summary->on_cpu);
}

static void note_unwinder(struct report *report, const struct completeness *stacks)
{
	if (report->profile->recording.unwind == CACHEBLAME_UNWIND_FP &&
	    stacks->by_end[STACK_BROKEN_CHAIN] > stacks->in_user_code / 2)
		report_caveat(
			report, "try-dwarf",
			"most user stacks end early, in code without frame pointers; record with --unwind dwarf for whole ones");
	if (stacks->by_end[STACK_TOO_LARGE] > stacks->in_user_code / 10)
		report_caveat(
			report, "try-stack-bytes",
			"many stacks are larger than the copy that was taken; record with a larger --stack-size");
}

/* Of the sleeps, those with the most reload lead wherever that tells something. */
static int group_waits(struct summary *summary)
{
	const struct report *report = summary->report;
	struct weighted_stacks *waits = &summary->off_cpu;
	int reload = weighted_stacks_find(waits, SAMPLE_TYPE_RELOAD, report->sample_type.event);

	if (reload >= 0 && waits->values[reload].shown.weight && summary->splits.reload_matters)
		waits->primary = reload;
	return wait_groups_build(&summary->waits, waits);
}

static int gather(struct summary *summary)
{
	struct report *report = summary->report;
	size_t event = report->sample_type.event;
	const struct sample_type waits = { SAMPLE_TYPE_OFF_CPU, event };
	int ret = 0;

	report->sample_type.kind = SAMPLE_TYPE_EVENT;
	if (report->profile->recording.mode != CACHEBLAME_MODE_OFF_CPU)
		ret = report_weigh(report, &summary->on_cpu)
			      ?: hotspots_build(&summary->functions, &summary->on_cpu, BY_FUNCTION);
	ret = ret ?: weighted_stacks_open(&summary->off_cpu, report->profile, waits)
		  ?: splits_list(&summary->splits, report, &summary->processes)
		  ?: group_waits(summary)
		  ?: findings_collect(&summary->findings, report->snapshot, event, &summary->on_cpu,
				      &summary->functions, &summary->waits);
	if (ret)
		return ret;

	if (summary->on_cpu.nr_values)
		summary->on_cpu_stacks = weighted_stacks_completeness(&summary->on_cpu);
	summary->off_cpu_stacks = weighted_stacks_completeness(&summary->off_cpu);
	note_unwinder(report, summary->on_cpu_stacks.samples ? &summary->on_cpu_stacks
							     : &summary->off_cpu_stacks);
	if (report_is_brief(report) && !summary->splits.reload_matters)
		return 0;
	if (report->snapshot->has_waits && report_has_reload(report, event) &&
	    !summary->splits.any_known)
		report_caveat(report, "reload-unknown",
			      "reload is unknown: no process has enough waits and samples of %s",
			      report->snapshot->events[event].name);
	return 0;
}

static json_t *completeness_to_json(const struct completeness *stacks)
{
	json_t *object, *ends;

	if (!stacks->samples)
		return json_null();
	object = json_object();
	ends = json_object();
	for (int end = 0; end < STACK_ENDS; end++)
		json_put(&ends, stack_endings[end].name, count_to_json(stacks->by_end[end]));
	json_put(&ends, OVERFLOW_END, count_to_json(stacks->overflow));
	json_put(&object, "samples", count_to_json(stacks->samples));
	json_put(&object, "complete",
		 json_real((double)stacks->by_end[STACK_COMPLETE] / (double)stacks->samples));
	json_put(&object, "ends", ends);
	return object;
}

static void json_put_total_reload(json_t **object, const struct summary *summary)
{
	const struct snapshot *snapshot = summary->report->snapshot;
	json_t *reloads = json_object(), *states = json_object();

	for (size_t i = 0; i < snapshot->nr_events; i++) {
		struct figure total = summary->splits.victims[i].total.reload;

		if (!snapshot->sampling[i].has_reload)
			continue;
		json_put_event(&reloads, &snapshot->events[i],
			       cell_to_json(cell_figure(NULL, total)));
		json_put_event(&states, &snapshot->events[i],
			       cell_to_json(cell_state_name(total.state)));
	}
	json_put(object, "reload", reloads);
	json_put(object, "reload_states", states);
}

const char *summary_next_step(const struct summary *summary, const struct finding *finding,
			      char text[ADVICE_SIZE])
{
	const struct report *report = summary->report;

	return advice_for(finding, report->snapshot, report->sample_type.event, report->path, text);
}

static json_t *findings_to_json(const struct summary *summary)
{
	json_t *list = json_array();
	char next[ADVICE_SIZE];

	array_for_each(finding, &summary->findings.list) {
		json_t *object = json_pack("{sssoso}", "code", finding_codes[finding->kind],
					   "message", name_to_json(finding->message), "next",
					   name_to_json(summary_next_step(summary, finding, next)));

		if (finding->victim.kind == CACHEBLAME_KIND_TASK)
			json_put(&object, "victim",
				 owner_to_json(&summary->report->snapshot->aliases,
					       &finding->victim, CACHEBLAME_BY_PROCESS));
		if (finding_names_neighbour(finding)) {
			json_put(&object, "neighbour",
				 owner_to_json(&summary->report->snapshot->aliases,
					       &finding->neighbour, CACHEBLAME_BY_PROCESS));
			json_put(&object, "evidence",
				 json_string(evidence_names[finding->evidence]));
		}
		if (finding->lost_ns)
			json_put(&object, "lost_ns", count_to_json(finding->lost_ns));
		json_push(&list, object);
	}
	return list;
}

static json_t *summary_to_json(const struct summary *summary)
{
	json_t *object = report_to_json(summary->report), *stacks = json_object();

	json_put(&stacks, "on_cpu", completeness_to_json(&summary->on_cpu_stacks));
	json_put(&stacks, "off_cpu", completeness_to_json(&summary->off_cpu_stacks));
	json_put(&object, "notice", name_to_json(stand_in_notice(summary->report->snapshot)));
	json_put(&object, "findings", findings_to_json(summary));
	json_put(&object, "stacks", stacks);
	json_put_total_reload(&object, summary);
	json_put_interrupts(&object, &summary->splits.interrupts, NULL);
	return object;
}

int summary_view(struct report *report)
{
	CLEANUP(summary_free) struct summary summary = { .report = report };
	int ret = gather(&summary);

	if (ret)
		return ret;
	if (report_is_table(report))
		return summary_print(&summary);
	summary.processes.head = summary_to_json(&summary);
	return summary.processes.head ? report_write_table(report, &summary.processes, NULL)
				      : -ENOMEM;
}
