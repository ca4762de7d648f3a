// SPDX-License-Identifier: BSD-2-Clause
/* The summary: findings first, then what they rest on, then how well it was measured. */
#include <time.h>

#include "base/append.h"
#include "base/clock.h"
#include "output/advice.h"
#include "output/interrupts.h"
#include "output/report/splits.h"

struct summary {
	struct report *report;
	struct weighted_stacks on_cpu;
	struct weighted_stacks off_cpu;
	struct completeness on_cpu_stacks;
	struct completeness off_cpu_stacks;
	struct hotspots functions;
	struct findings findings;
	struct splits splits;
	struct table processes;
};

static void summary_free(struct summary *summary)
{
	table_free(&summary->processes);
	splits_free(&summary->splits);
	findings_free(&summary->findings);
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

/* The longest waits are those of idle threads, so reload leads wherever it tells more. */
static void choose_wait_order(struct summary *summary)
{
	const struct report *report = summary->report;
	struct weighted_stacks *waits = &summary->off_cpu;
	int reload = weighted_stacks_find(waits, SAMPLE_TYPE_RELOAD, report->sample_type.event);

	if (reload >= 0 && waits->values[reload].shown.weight &&
	    (report->snapshot->whole_machine || findings_have(&summary->findings, FINDING_RELOAD)))
		waits->primary = reload;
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
		  ?: findings_collect(&summary->findings, report->snapshot, event, &summary->on_cpu,
				      &summary->functions);
	if (ret)
		return ret;

	choose_wait_order(summary);
	if (summary->on_cpu.nr_values)
		summary->on_cpu_stacks = weighted_stacks_completeness(&summary->on_cpu);
	summary->off_cpu_stacks = weighted_stacks_completeness(&summary->off_cpu);
	note_unwinder(report, summary->on_cpu_stacks.samples ? &summary->on_cpu_stacks
							     : &summary->off_cpu_stacks);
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

static const char *next_step(const struct summary *summary, const struct finding *finding,
			     char text[ADVICE_SIZE])
{
	const struct report *report = summary->report;

	return advice_for(finding, report->snapshot, report->sample_type.event, text);
}

static json_t *findings_to_json(const struct summary *summary)
{
	json_t *list = json_array();
	char next[ADVICE_SIZE];

	array_for_each(finding, &summary->findings.list) {
		json_t *object = json_pack("{sssoso}", "code", finding_codes[finding->kind],
					   "message", name_to_json(finding->message), "next",
					   name_to_json(next_step(summary, finding, next)));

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

static void set_title(struct report *report)
{
	const struct recording *recording = &report->profile->recording;
	time_t seconds = (time_t)(report->snapshot->wall_ns / NS_PER_S);
	bool named = *recording->host && !streq(recording->host, "(none)");
	char when[64] = "";
	struct tm time;

	if (seconds && gmtime_r(&seconds, &time))
		strftime(when, sizeof(when), ", %Y-%m-%d %H:%M UTC", &time);
	if (report->profile->nr_merged)
		report_title(report, "Merged profile");
	else
		report_title(report, "Profile%s%s%s", named ? " from " : "",
			     named ? recording->host : "", when);
}

static void print_section(const struct output *out, const char *title)
{
	fputc('\n', out->file);
	print_title(out, "%s", title);
}

static void add_sampling(struct table *table, const struct report *report, size_t index)
{
	const struct sampling *sampling = &report->snapshot->sampling[index];
	const struct event_info *event = &report->snapshot->events[index];
	struct figure exact = snapshot_total(report->snapshot, index, NULL);
	struct cell (*weight)(uint64_t) = event->nanoseconds ? cell_time : cell_count;

	table_put(table, cell_text(event->name));
	table_put(table, cell_figure(event, exact));
	table_put(table, event_gives_shares(event) ? cell_absent() : weight(sampling->weight));
	table_put(table, figure_known(exact) ? weight(sampling->lost) : cell_absent());
	table_put(table, cell_count(sampling->samples));
	table_put(table, sampling->samples ? weight((sampling->weight + sampling->samples / 2) /
						    sampling->samples)
					   : cell_absent());
}

static int print_sampling(const struct report *report)
{
	static const char *const titles[] = { "EVENT",	   "COUNTED", "SAMPLED",
					      "UNSAMPLED", "SAMPLES", "MEAN PERIOD" };
	CLEANUP(table_free) struct table table = { .indent = 2 };

	for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
		table_column(&table, titles[i],
			     .importance = i + 1 < ARRAY_SIZE(titles) ? IMPORTANCE_ESSENTIAL
								      : IMPORTANCE_LOW);
	for (size_t i = 0; i < report->snapshot->nr_events; i++) {
		if (report->snapshot->events[i].sampled)
			add_sampling(&table, report, i);
	}
	return table_write(&table, report->out);
}

static const char *share_text(uint64_t part, uint64_t whole, char text[CELL_TEXT_SIZE])
{
	double share = (double)part / (double)whole;

	/* Nearly all is not all. */
	return cell_format(cell_share(part < whole ? MIN(share, 0.999) : share, 1), text);
}

static void print_completeness(const struct report *report, const char *what,
			       const struct completeness *stacks)
{
	enum cacheblame_unwind unwind = report->profile->recording.unwind;
	char share[CELL_TEXT_SIZE];

	if (!stacks->samples || unwind == CACHEBLAME_UNWIND_NONE)
		return;
	print_paragraph(report->out, "  ", "%s of the stacks of %s are complete (%s)",
			share_text(stacks->by_end[STACK_COMPLETE], stacks->samples, share), what,
			unwind == CACHEBLAME_UNWIND_AUTO ? "several unwinders"
							 : recording_unwind_names[unwind]);
	for (int end = STACK_COMPLETE + 1; end < STACK_ENDS; end++) {
		if (stacks->by_end[end])
			print_paragraph(report->out, "    ", "%s: %s",
					share_text(stacks->by_end[end], stacks->samples, share),
					stack_endings[end].reason);
	}
	if (stacks->overflow)
		print_paragraph(report->out, "    ", "%s: %s",
				share_text(stacks->overflow, stacks->samples, share),
				OVERFLOW_REASON);
}

static void print_interrupts(const struct summary *summary)
{
	const struct interrupts *interrupts = &summary->splits.interrupts;
	const struct report *report = summary->report;
	size_t event = report->sample_type.event;
	struct interrupt_share share = interrupt_share_of(interrupts, NULL, event);
	const char *name = report->snapshot->events[event].name;
	char text[CELL_TEXT_SIZE];

	if (share.state == FIGURE_UNKNOWN && share.sum.unreadable)
		print_paragraph(
			report->out, "  ",
			"the share of interrupts and softirqs in %s is unknown, for lack of named kernel stacks",
			name);
	else if (share.state != FIGURE_UNKNOWN && share.sum.inside.samples)
		print_paragraph(
			report->out, "  ",
			"%s of %s came in interrupts and softirqs (%s), and is charged to the tasks that they interrupted",
			cell_format(cell_interrupt_share(interrupts, NULL, event), text), name,
			(struct column){ .title = INTERRUPTS_COLUMN }.title);
}

static void print_precision(const struct report *report)
{
	static const char *const sentences[] = {
		[PRECISION_UNKNOWN] = "this profile does not say whether its lines are exact",
		[PRECISION_EXACT] = "lines are exact",
		[PRECISION_SKIDDED] =
			"lines are skidded: a sample lands some instructions after its event, at times in the next line or function",
	};

	for (size_t precision = 0; precision < ARRAY_SIZE(sentences); precision++) {
		char names[1024] = "";

		for (size_t i = 0; i < report->snapshot->nr_events; i++) {
			const struct event_info *event = &report->snapshot->events[i];

			if (event->sampled && event->precision == precision)
				append(names, sizeof(names), "%s%s", *names ? ", " : "",
				       event->name);
		}
		if (*names)
			print_paragraph(report->out, "  ", "%s: %s", names, sentences[precision]);
	}
}

static int print_simulation(const struct summary *summary)
{
	const struct completeness *stacks = &summary->on_cpu_stacks;
	const struct output *out = summary->report->out;
	char share[CELL_TEXT_SIZE];

	print_section(out, "Simulation");
	print_paragraph(out, "  ",
			"lines are exact: an event lands on the instruction that caused it");
	print_paragraph(
		out, "  ",
		"the model cannot see neighbours, the kernel, sharing between cores, or what a miss costs");
	print_paragraph(
		out, "  ",
		"data that fits the last level misses there only once; to see it, use --value L1-dcache-load-misses, or record with a smaller --llc-size");
	if (stacks->by_end[STACK_TOO_DEEP])
		print_paragraph(out, "  ",
				"%s of the stacks are cut; a larger --max-depth keeps more of them",
				share_text(stacks->by_end[STACK_TOO_DEEP], stacks->samples, share));
	return 0;
}

static int print_quality(const struct summary *summary)
{
	const struct report *report = summary->report;
	int ret;

	print_section(report->out, "Sampling");
	ret = print_sampling(report);
	print_precision(report);
	print_completeness(report, "samples", &summary->on_cpu_stacks);
	print_completeness(report, "waits", &summary->off_cpu_stacks);
	print_interrupts(summary);
	if (report->profile->recording.unwind == CACHEBLAME_UNWIND_NONE)
		print_paragraph(report->out, "  ", "no stacks were taken (--unwind none)");
	return ret;
}

static int print_processes(struct summary *summary)
{
	const struct output *out = summary->report->out;
	int ret;

	if (!summary->processes.rows.len)
		return 0;
	print_section(
		out,
		summary->splits.any_known
			? "Processes: steady running, and misses after each kind of wait (refill or new work)"
			: "Processes");
	ret = table_write(&summary->processes, out);
	if (summary->splits.any_known)
		print_paragraph(out, "  ", "%s", RELOAD_MARKS);
	return ret;
}

static int print_summary(struct summary *summary)
{
	struct report *report = summary->report;
	const struct output *out = report->out;
	const char *notice = stand_in_notice(report->snapshot);
	int ret;

	report_print_title(report);
	if (notice) {
		print_paragraph(out, "", "%s", notice);
		fputc('\n', out->file);
	}
	array_for_each(finding, &summary->findings.list) {
		char next[ADVICE_SIZE];

		print_paragraph(out, "* ", "%s", finding->message);
		print_paragraph(out, "  next: ", "%s", next_step(summary, finding, next));
	}
	if (summary->findings.list.len)
		fputc('\n', out->file);
	print_title(out, "Events");
	ret = print_events(out, report->snapshot) ?: print_processes(summary);
	if (!ret && summary->on_cpu.values[summary->on_cpu.primary].shown.weight) {
		print_section(out, "Functions");
		ret = print_brief_functions(report, &summary->on_cpu, &summary->functions);
	}
	if (!ret && summary->off_cpu.values[VALUE_OFF_CPU].shown.weight) {
		print_section(out, summary->off_cpu.primary == VALUE_OFF_CPU
					   ? "Wait sites, by time"
					   : "Wait sites, by misses after waking");
		ret = print_brief_waits(report, &summary->off_cpu);
	}
	if (ret)
		return ret;
	return snapshot_is_simulated(report->snapshot) ? print_simulation(summary)
						       : print_quality(summary);
}

int summary_view(struct report *report)
{
	CLEANUP(summary_free) struct summary summary = { .report = report };
	int ret = gather(&summary);

	if (ret)
		return ret;
	set_title(report);
	if (report_is_table(report))
		return print_summary(&summary);
	summary.processes.head = summary_to_json(&summary);
	return summary.processes.head ? report_write_table(report, &summary.processes, NULL)
				      : -ENOMEM;
}
