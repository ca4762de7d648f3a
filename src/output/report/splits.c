// SPDX-License-Identifier: BSD-2-Clause
#include "output/report/splits.h"

#include "collect/cgroup/title.h"
#include "output/interrupts.h"
#include "output/victim_cell.h"

#define SHOWN_PROCESSES 10
#define BRIEF_PROCESSES 3
/* Below these the brief form leaves out a row, and a column. */
#define LEAST_PROCESS 0.01 /* of all events */
#define LEAST_PART 0.10	   /* of a row's events or time */

static const struct splits *splits_of(const struct cell_source *source)
{
	return source->context;
}

static const void *owner_of(const void *row)
{
	return &((const struct row *)row)->owner;
}

static struct cell count(const struct cell_source *source)
{
	const struct snapshot *snapshot = splits_of(source)->report->snapshot;
	const struct row *row = source->row;

	return cell_figure(&snapshot->events[source->arg],
			   usage_figure(snapshot, row->own, source->arg));
}

static struct cell share(const struct cell_source *source)
{
	const struct snapshot *snapshot = splits_of(source)->report->snapshot;
	const struct row *row = source->row;

	return cell_ratio(usage_figure(snapshot, row->own, source->arg),
			  snapshot_total(snapshot, source->arg, NULL));
}

static struct cell waiting_time(const struct cell_source *source)
{
	const struct row *row = source->row;

	if (!snapshot_has_quantity(splits_of(source)->report->snapshot, source->arg))
		return cell_absent();
	return row->owner.kind == CACHEBLAME_KIND_IDLE
		       ? cell_blank()
		       : cell_time(row->own->quantities[source->arg]);
}

static struct cell of_victim(const struct cell_source *source)
{
	return cell_victim(
		&splits_of(source)->report->snapshot->events[source->arg],
		victims_find(&splits_of(source)->victims[source->arg], owner_of(source->row)),
		source->column->arg2);
}

static struct cell interrupt_share(const struct cell_source *source)
{
	return cell_interrupt_share(&splits_of(source)->interrupts, owner_of(source->row),
				    source->arg);
}

static struct cell interrupt_state(const struct cell_source *source)
{
	return cell_interrupt_state(&splits_of(source)->interrupts, owner_of(source->row),
				    source->arg);
}

static json_t *row_to_json(const struct table *table, const void *item)
{
	const struct splits *splits = table->context;
	const struct snapshot *snapshot = splits->report->snapshot;
	const struct row *row = item;
	json_t *object = owner_to_json(table->aliases, &row->owner, CACHEBLAME_BY_PROCESS),
	       *parts = json_object();

	json_put_usage(&object, snapshot, row->own);
	for (size_t i = 0; i < snapshot->nr_events; i++) {
		bool known = figure_known(victims_find(&splits->victims[i], &row->owner)->reload);

		if (snapshot->sampling[i].has_reload)
			json_put_event(&parts, &snapshot->events[i],
				       known ? json_object() : json_null());
	}
	json_put(&object, "reload", json_object());
	json_put(&object, "reload_split", parts);
	json_put(&object, "split", json_object());
	json_put_interrupts(&object, &splits->interrupts, &row->owner);
	return object;
}

/* clang-format off */
static const struct column parts[] = {
	{ .title = STEADY_COLUMN, .cell = of_victim, .arg2 = VICTIM_STEADY },
	{ .title = SLEPT_COLUMN, .cell = of_victim, .arg2 = CAUSE_SLEPT },
	{ .title = PREEMPTED_COLUMN, .cell = of_victim, .arg2 = CAUSE_PREEMPTED },
	{ .title = MIGRATED_COLUMN, .cell = of_victim, .arg2 = CAUSE_MIGRATED },
	{ .title = RELOAD_STATE_COLUMN, .cell = of_victim, .arg2 = VICTIM_STATE, .hidden = true },
	{ .json = "reload.*", .cell = of_victim, .arg2 = VICTIM_RELOAD },
	{ .json = "samples.*", .cell = of_victim, .arg2 = VICTIM_SAMPLES },
	/* The first release had the same under these names. */
	{ .json = "split.*.steady", .cell = of_victim, .arg2 = VICTIM_STEADY },
	{ .json = "split.*.after_sleep", .cell = of_victim, .arg2 = CAUSE_SLEPT },
	{ .json = "split.*.after_preemption", .cell = of_victim, .arg2 = CAUSE_PREEMPTED },
	{ .json = "split.*.after_migration", .cell = of_victim, .arg2 = CAUSE_MIGRATED },
	{ .json = "split.*.state", .cell = of_victim, .arg2 = VICTIM_STATE },
	{ .json = "split.*.samples", .cell = of_victim, .arg2 = VICTIM_SAMPLES },
};
/* clang-format on */

/* For the brief form, which has no heading to explain them. */
static const char *const standalone_titles[WAIT_CAUSES] = {
	[CAUSE_SLEPT] = "AFTER SLEEP",
	[CAUSE_PREEMPTED] = "AFTER PREEMPTION",
	[CAUSE_MIGRATED] = "AFTER MIGRATION",
};

static void add_event_columns(struct table *table, const struct splits *splits, size_t event)
{
	const struct snapshot *snapshot = splits->report->snapshot;
	bool other = event != splits->report->sample_type.event;
	const char *name = snapshot->events[event].name;

	table_column(table, name, "", count, event, name, "counts.*", .alias = "misses count",
		     .hidden = other, .adds = true);
	for (size_t i = 0; snapshot->sampling[event].has_reload && i < ARRAY_SIZE(parts); i++) {
		struct column column = parts[i];

		if (report_is_brief(splits->report) && column.arg2 < WAIT_CAUSES && column.title)
			column.title = standalone_titles[column.arg2];
		column.arg = event;
		column.of = name;
		column.hidden |= other || !splits->any_known;
		table_add_column(table, column);
	}
}

static void add_columns(struct table *table, const struct splits *splits)
{
	const struct report *report = splits->report;
	const struct owner_columns owner = report_owner(report, owner_of, NULL);
	size_t main_event = report->sample_type.event;

	if (report_is_brief(report))
		table_column(table, "SHARE", NULL, share, main_event);
	table_owner_columns(table, &owner);
	for (size_t i = 0; i < report->snapshot->nr_events; i++)
		add_event_columns(table, splits, i);
	table_column(table, NULL, NULL, of_victim, main_event, .arg2 = VICTIM_STATE,
		     .json = "reload_state");
	table_column(table, OFF_CPU_COLUMN, .cell = waiting_time, .arg = QUANTITY_OFF_CPU,
		     .hidden = snapshot_is_simulated(report->snapshot),
		     .importance = IMPORTANCE_LOW);
	if (report->snapshot->has_runqueue)
		table_column(table, "RUNQUEUE", "runqueue_ns", waiting_time, QUANTITY_RUNQUEUE,
			     .adds = true, .since = 1,
			     .help = quantity_specs[QUANTITY_RUNQUEUE].help,
			     .importance = IMPORTANCE_LOW);
	/* CSV has it further to the right, for each event. */
	if (interrupts_get_column(&splits->interrupts, main_event, true))
		table_column(table, INTERRUPTS_COLUMN, .cell = interrupt_share, .arg = main_event)
			->name = NULL;
	table_cgroup_column(table, &owner);
	for (size_t i = 0; i < report->snapshot->nr_events; i++) {
		const char *name = report->snapshot->events[i].name;

		if (!interrupts_get_column(&splits->interrupts, i, false))
			continue;
		table_column(table, INTERRUPTS_COLUMN, .cell = interrupt_share, .arg = i,
			     .of = name, .hidden = true);
		table_column(table, NULL, "interrupt_state", interrupt_state, i, name, NO_JSON);
	}
}

static int compare_rows(const void *first, const void *second, void *context)
{
	const struct report *report = context;
	const struct row *a = first, *b = second;

	return COMPARE(usage_figure(report->snapshot, b->own, report->sample_type.event).value,
		       usage_figure(report->snapshot, a->own, report->sample_type.event).value)
		       ?: owner_compare(&a->owner, &b->owner);
}

/* Processes without a single event would only pad the table. */
static size_t rows_to_show(const struct splits *splits, const struct report *report)
{
	const struct row *rows = splits->rows.list.at;
	size_t shown = MIN(splits->rows.list.len, SHOWN_PROCESSES);

	while (shown > 1 &&
	       !usage_figure(report->snapshot, rows[shown - 1].own, report->sample_type.event)
			.value)
		shown--;
	return shown;
}

/* Whether one of the columns that the brief form may do without says something of this row. */
static bool tells(struct table *table, const struct column *column, const struct row *row)
{
	const struct splits *splits = table->context;
	const struct row *first = table->rows.at[0];
	struct cell cell = table_cell(table, row, column);
	char title[CGROUP_TITLE_SIZE];

	if (cell.type == CELL_ABSENT || cell.type == CELL_BLANK)
		return false;
	if (column->cell == of_victim)
		return splits->reload_matters && column->arg2 != VICTIM_STEADY &&
		       (double)cell.integer >
			       LEAST_PART * (double)usage_figure(splits->report->snapshot, row->own,
								 column->arg)
						    .value;
	if (column->cell == waiting_time)
		return column->arg == QUANTITY_RUNQUEUE &&
		       (double)cell.integer > LEAST_PART * (double)row->own->on_cpu_ns;
	if (column->cell == interrupt_share)
		return cell.real >= LEAST_PART;
	return row->owner.kind == CACHEBLAME_KIND_TASK &&
	       (row->owner.cgroup != first->owner.cgroup ||
		cgroup_label_for_people(row->owner.cgroup, table->aliases, title) == title);
}

/* A lone process, or a server's workers of which none has most of the events. */
static bool are_all_alike(const struct table *table, const struct report *report)
{
	const struct row *first = table->rows.at[0];
	size_t event = report->sample_type.event;
	uint64_t total = snapshot_total(report->snapshot, event, NULL).value;

	for (size_t i = 1; i < table->rows.len; i++) {
		const struct row *row = table->rows.at[i];

		if (row->owner.comm != first->owner.comm ||
		    row->owner.cgroup != first->owner.cgroup)
			return false;
	}
	return table->rows.len == 1 ||
	       usage_figure(report->snapshot, first->own, event).value < total / 2;
}

/* The columns after the count stay if they say something, and like processes only with those. */
static void abridge(struct table *table, const struct report *report)
{
	size_t event = report->sample_type.event, shown = 0;
	double least = LEAST_PROCESS * (double)snapshot_total(report->snapshot, event, NULL).value;
	bool past_count = false, any = false, alike;

	while (shown < MIN(table->rows.len, BRIEF_PROCESSES) &&
	       (double)usage_figure(report->snapshot,
				    ((const struct row *)table->rows.at[shown])->own, event)
			       .value > least)
		shown++;
	alike = shown && are_all_alike(table, report);
	table->rows.len = shown;
	table->is_excerpt = true;
	array_for_each(column, &table->columns) {
		bool kept = !past_count;

		past_count |= column->cell == count && column->title;
		for (size_t i = 0; !kept && column->title && i < shown; i++) {
			kept = tells(table, column, table->rows.at[i]);
			any |= kept && column->cell != waiting_time;
		}
		if (!kept)
			column->title = NULL;
	}
	if (alike && !any)
		table->rows.len = 0;
}

int splits_list(struct splits *splits, struct report *report, struct table *table)
{
	const struct snapshot *snapshot = report->snapshot;
	size_t main_event = report->sample_type.event;
	int ret = rows_group(&splits->rows, snapshot, CACHEBLAME_BY_PROCESS)
			  ?: interrupts_build(&splits->interrupts, report->profile);

	for (size_t i = 0; !ret && i < snapshot->nr_events; i++)
		ret = victims_estimate(&splits->victims[i], snapshot, i, CACHEBLAME_BY_PROCESS,
				       RELOAD_OF_COUNTS);
	if (ret)
		return ret;
	array_sort_with(&splits->rows.list, compare_rows, report);
	splits->any_known |= figure_known(splits->victims[main_event].total.reload);
	splits->reload_matters = snapshot->events[main_event].level != LEVEL_NONE ||
				 snapshot->sampling[main_event].has_blame;
	splits->report = report;
	*table = report_table(report, splits);
	table->limit = report->out->top ?: rows_to_show(splits, report);
	table->row_json = row_to_json;
	add_columns(table, splits);
	table_add_rows(table, &splits->rows.list);
	if (report_is_brief(report))
		abridge(table, report);
	return table_sort_by(table, report->out->sort, report->err);
}

void splits_free(struct splits *splits)
{
	rows_free(&splits->rows);
	interrupts_free(&splits->interrupts);
	for (size_t i = 0; i < ARRAY_SIZE(splits->victims); i++)
		victims_free(&splits->victims[i]);
}

int report_check_summary_sort(const struct event_info *events, size_t nr_events, bool reload,
			      const struct output *out, struct cacheblame_error *err)
{
	CLEANUP(profile_freep) struct profile *empty = profile_new(snapshot_new(events, nr_events));
	CLEANUP(splits_free) struct splits splits = { .any_known = true };
	struct report report = { .profile = empty, .out = out, .err = err };
	CLEANUP(table_free) struct table table = {};
	int ret;

	if (!empty)
		return fail_no_memory(err);
	report.snapshot = empty->snapshot;
	for (size_t i = 0; i < nr_events; i++)
		empty->snapshot->sampling[i].has_reload = reload && events[i].sampled;
	ret = sample_type_find(empty, NULL, &report.sample_type, err)
		      ?: splits_list(&splits, &report, &table);
	return ret == -ENOMEM ? fail_no_memory(err) : ret;
}
