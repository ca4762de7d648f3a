// SPDX-License-Identifier: BSD-2-Clause
/* The summary as text. Its brief form leaves out what says nothing, so as to fit one screen. */
#include <time.h>

#include "base/clock.h"
#include "output/report/summary.h"

#define BRIEF_FINDINGS 5
#define BRIEF_ROWS 3
#define FULL_ROWS 10
/* Of the recording's length, for a wait to earn a row in the brief form. */
#define LEAST_WAIT 0.05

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

static size_t findings_shown(const struct summary *summary)
{
	return MIN(summary->findings.list.len,
		   summary->report->verbose ? SIZE_MAX : BRIEF_FINDINGS);
}

/* It vouches only for what was measured. */
static void print_no_findings(const struct summary *summary)
{
	const struct report *report = summary->report;
	uint64_t samples = summary->on_cpu_stacks.samples;

	if (!report->snapshot->has_waits)
		print_paragraph(report->out, "",
				"No function stands out. Waits and neighbours were not recorded.");
	else if (report->profile->recording.mode == CACHEBLAME_MODE_OFF_CPU)
		print_paragraph(report->out, "", "No wait or neighbour stands out.");
	else
		print_paragraph(report->out, "", "No function, wait or neighbour stands out.");
	if (samples && (double)samples * LEAST_FUNCTION < LEAST_SAMPLES)
		print_paragraph(report->out, "",
				"Samples are few, and a function needs %d for a finding.",
				LEAST_SAMPLES);
}

static void print_findings(const struct summary *summary)
{
	const struct output *out = summary->report->out;
	const struct findings *findings = &summary->findings;
	size_t shown = findings_shown(summary);
	char next[ADVICE_SIZE];

	fputc('\n', out->file);
	for (size_t i = 0; i < shown; i++) {
		const struct finding *each = &findings->list.at[i];

		print_paragraph(out, "* ", "%s", each->message);
		print_paragraph(out, "  next: ", "%s", summary_next_step(summary, each, next));
	}
	if (shown < findings->list.len)
		print_paragraph(out, "", "(and %zu more, with report -v)",
				findings->list.len - shown);
	if (!shown)
		print_no_findings(summary);
}

/* The brief form has no titles, since the columns say as much. */
static int print_table(const struct report *report, const char *title, struct table *table)
{
	if (!table->rows.len)
		return 0;
	if (report_is_brief(report))
		fputc('\n', report->out->file);
	else
		print_section(report->out, title);
	return table_write(table, report->out);
}

static int print_processes(struct summary *summary)
{
	const struct report *report = summary->report;
	bool has_parts = summary->splits.any_known && !report_is_brief(report);
	int ret = print_table(
		report,
		has_parts
			? "Processes: steady running, and misses after each kind of wait (refill or new work)"
			: "Processes",
		&summary->processes);

	if (has_parts && summary->processes.rows.len)
		print_paragraph(report->out, "  ", "%s", RELOAD_MARKS);
	return ret;
}

static struct table excerpt(const struct report *report, const void *context)
{
	struct table table = report_table(report, context);

	table.limit = report_is_brief(report) ? BRIEF_ROWS : FULL_ROWS;
	table.is_excerpt = report_is_brief(report);
	return table;
}

static int print_functions(const struct summary *summary)
{
	CLEANUP(table_free) struct table table = excerpt(summary->report, &summary->on_cpu);

	if (!summary->on_cpu.nr_values)
		return 0;
	list_heaviest_functions(&table, summary->report, &summary->functions);
	return print_table(summary->report, "Functions", &table);
}

static const struct wait_group *group_of(const struct cell_source *source)
{
	return source->row;
}

static struct cell wait_time(const struct cell_source *source)
{
	return cell_weight(source->context, VALUE_OFF_CPU, group_of(source)->time);
}

static struct cell wait_count(const struct cell_source *source)
{
	return cell_weight(source->context, VALUE_WAITS, group_of(source)->waits);
}

static struct cell wait_reload(const struct cell_source *source)
{
	return cell_weight(source->context, source->arg, group_of(source)->primary);
}

static struct cell wait_reason(const struct cell_source *source)
{
	return cell_text(wait_reason_words[group_of(source)->key->reason]);
}

static struct cell waiter(const struct cell_source *source)
{
	return cell_comm(&group_of(source)->owner);
}

static struct cell wait_place(const struct cell_source *source)
{
	if (group_of(source)->key->reason == REASON_CPU)
		return cell_text("(preempted)");
	return table_text(source->table, "%s",
			  wait_group_place(source->row, (char[WAIT_PLACE_SIZE]){ 0 }));
}

/* A finding has said it, or has named a wait beside which a sleep without reload is idleness. */
static bool is_old_news(const struct summary *summary, const struct wait_group *group)
{
	bool has_reload = summary->off_cpu.primary != VALUE_OFF_CPU && group->primary.weight;

	for (size_t i = 0; i < findings_shown(summary); i++) {
		const struct finding *finding = &summary->findings.list.at[i];

		if ((finding->kind != FINDING_DELAY && finding->kind != FINDING_BLOCKING) ||
		    finding->victim.comm != group->key->comm)
			continue;
		if (memcmp(&finding->wait, group->key, sizeof(*group->key)) == 0 ||
		    (group->key->reason == REASON_CPU && finding->kind == FINDING_DELAY) ||
		    (group->key->reason == REASON_OTHER && !has_reload))
			return true;
	}
	return false;
}

static bool earns_a_row(const struct summary *summary, const struct wait_group *group)
{
	const struct report *report = summary->report;

	return !report_is_brief(report) ||
	       ((double)group->time.weight >= LEAST_WAIT * (double)report->snapshot->duration_ns &&
		!is_old_news(summary, group));
}

static int print_waits(const struct summary *summary)
{
	const struct report *report = summary->report;
	CLEANUP(table_free) struct table table = excerpt(report, &summary->off_cpu);
	bool by_reload = summary->off_cpu.primary != VALUE_OFF_CPU;

	table_column(&table, "WAITED", NULL, wait_time, .adds = true);
	table_column(&table, "FOR", NULL, wait_reason);
	table_column(&table, "TIMES", NULL, wait_count, .adds = true, .importance = IMPORTANCE_LOW);
	table_column(&table, RELOAD_COLUMN, .cell = wait_reload, .arg = summary->off_cpu.primary,
		     .hidden = !by_reload);
	table_column(&table, "COMM", NULL, waiter, .fit = FIT_CUT_END, .label = true);
	table_column(&table, "IN", NULL, wait_place, .fit = FIT_CUT_END, .least = 24);
	array_for_each(group, &summary->waits.list) {
		if (earns_a_row(summary, *group))
			table_add_row(&table, *group);
	}
	return print_table(report,
			   "Waits: those that delay work, and then the sleeps of busy processes",
			   &table);
}

/* Beside the report's own event, the brief form has those that are not just the base of a ratio. */
static int print_totals(const struct report *report)
{
	const struct snapshot *snapshot = report->snapshot;
	size_t own = report->sample_type.event;
	bool left_out[EVENT_LIMIT] = {};

	for (size_t i = 0; report_is_brief(report) && i < snapshot->nr_events; i++) {
		struct figure total = snapshot_total(snapshot, i, NULL);
		enum event_role role = snapshot->events[i].role;

		left_out[i] = i != own && (int)i != snapshot->events[own].subset_of &&
			      (snapshot_is_simulated(snapshot) || role == ROLE_CYCLES ||
			       role == ROLE_INSTRUCTIONS || (figure_known(total) && !total.value));
	}
	if (report_is_brief(report))
		fputc('\n', report->out->file);
	else
		print_section(report->out, "Events");
	return print_events_except(report->out, snapshot, left_out);
}

int summary_print(struct summary *summary)
{
	struct report *report = summary->report;
	const char *notice = stand_in_notice(report->snapshot);
	char subject[SUBJECT_TEXT_SIZE];

	if (report->verbose) {
		set_title(report);
		print_title(report->out, "%s", report->title);
	}
	print_title(report->out, "%s", report_subject(report, subject));
	if (notice)
		print_paragraph(report->out, "", "%s", notice);
	print_findings(summary);
	return print_processes(summary) ?: print_functions(summary) ?: print_waits(summary)
		?: print_totals(report) ?: summary_print_quality(summary);
}
