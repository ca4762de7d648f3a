// SPDX-License-Identifier: BSD-2-Clause
/* The end of the summary: how well the profile was measured. */
#include "base/append.h"
#include "output/interrupts.h"
#include "output/report/summary.h"

/* The share of stacks that must end early in one way, for the brief form to name it. */
#define NOTABLE_ENDING 0.10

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

	if (!report_is_brief(summary->report)) {
		print_section(out, "Simulation");
		print_paragraph(
			out, "  ",
			"lines are exact: an event lands on the instruction that caused it");
		print_paragraph(
			out, "  ",
			"the model cannot see neighbours, the kernel, sharing between cores, or what a miss costs");
	}
	print_paragraph(
		out, "  ",
		"data that fits the last level misses there only once; to see it, use --value L1-dcache-load-misses, or record with a smaller --llc-size");
	if (stacks->by_end[STACK_TOO_DEEP])
		print_paragraph(out, "  ",
				"%s of the stacks are cut; a larger --max-depth keeps more of them",
				share_text(stacks->by_end[STACK_TOO_DEEP], stacks->samples, share));
	return 0;
}

static int print_in_full(const struct summary *summary)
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

static void print_in_brief(const struct summary *summary)
{
	const struct report *report = summary->report;
	bool of_waits = !summary->on_cpu_stacks.samples;
	const struct completeness *stacks =
		of_waits ? &summary->off_cpu_stacks : &summary->on_cpu_stacks;
	char text[1024] = "", share[CELL_TEXT_SIZE];

	if (!stacks->samples)
		return;
	append(text, sizeof(text), "%s sample%s%s; ", count_text(stacks->samples),
	       stacks->samples == 1 ? "" : "s", of_waits ? " of waits" : "");
	if (report->profile->recording.unwind == CACHEBLAME_UNWIND_NONE)
		append(text, sizeof(text), "no stacks were taken (--unwind none)");
	else
		append(text, sizeof(text), "%s of their stacks are complete",
		       share_text(stacks->by_end[STACK_COMPLETE], stacks->samples, share));
	for (int end = STACK_COMPLETE + 1; end < STACK_ENDS; end++) {
		if (stack_endings[end].marker &&
		    (double)stacks->by_end[end] >= NOTABLE_ENDING * (double)stacks->samples)
			append(text, sizeof(text), "; in %s, %s",
			       share_text(stacks->by_end[end], stacks->samples, share),
			       stack_endings[end].reason);
	}
	if (!of_waits &&
	    report->snapshot->events[report->sample_type.event].precision == PRECISION_SKIDDED)
		append(text, sizeof(text),
		       "; lines are skidded: a sample lands some instructions after its event");
	print_paragraph(report->out, "  ", "%s", text);
}

int summary_print_quality(const struct summary *summary)
{
	if (snapshot_is_simulated(summary->report->snapshot))
		return print_simulation(summary);
	if (!report_is_brief(summary->report))
		return print_in_full(summary);
	print_in_brief(summary);
	return 0;
}
