// SPDX-License-Identifier: BSD-2-Clause
#include "output/report/splits.h"

#include "output/interrupts.h"

#define SHOWN_PROCESSES 10

enum {
	OWNER,
	COUNT,
	OFF_CPU,
	STATE,
	INTERRUPTS,
	INTERRUPT_STATE,
	PART, /* plus the part */
};

/* Steady running, and then the reload after each cause. */
static const struct {
	const char *title;
	const char *key;
} parts[1 + WAIT_CAUSES] = {
	{ "STEADY", "steady" },
	{ "SLEPT", "after_sleep" },
	{ "PREEMPTED", "after_preemption" },
	{ "MIGRATED", "after_migration" },
};

static const struct victim *victim_of(const struct listing *listing, const struct row *row,
				      size_t event)
{
	const struct splits *splits = listing->context;

	return victims_find(&splits->victims[event], &row->owner);
}

static struct cell part_cell(const struct victim *victim, int part)
{
	return cell_figure(NULL, part ? victim->after[part - 1] : victim->steady);
}

static struct cell row_cell(struct listing *listing, const void *item,
			    const struct listing_column *column)
{
	const struct snapshot *snapshot = listing->report->snapshot;
	const struct splits *splits = listing->context;
	const struct row *row = item;
	size_t event = column->arg;

	switch (column->id) {
	case OWNER:
		return owner_cell(listing, &row->owner, column->arg);
	case COUNT:
		return cell_figure(&snapshot->events[event],
				   usage_figure(snapshot, row->own, event));
	case OFF_CPU:
		return row->owner.kind == CACHEBLAME_KIND_IDLE ? cell_blank()
							       : cell_time(row->own->off_cpu_ns);
	case STATE:
		return cell_state_name(victim_of(listing, row, event)->reload.state);
	case INTERRUPTS:
		return cell_interrupt_share(&splits->interrupts, &row->owner, event);
	case INTERRUPT_STATE:
		return cell_interrupt_state(&splits->interrupts, &row->owner, event);
	default:
		return part_cell(victim_of(listing, row, event), column->id - PART);
	}
}

static json_t *split_to_json(const struct victim *victim)
{
	json_t *object = json_object();

	for (int part = 0; part <= WAIT_CAUSES; part++)
		json_put(&object, parts[part].key, cell_to_json(part_cell(victim, part)));
	json_put(&object, "state", json_string(figure_state_names[victim->reload.state]));
	json_put(&object, "samples", count_to_json(victim->samples));
	return object;
}

static json_t *row_to_json(const struct listing *listing, const void *item)
{
	const struct snapshot *snapshot = listing->report->snapshot;
	const struct splits *context = listing->context;
	size_t main_event = listing->report->sample_type.event;
	const struct row *row = item;
	json_t *object = owner_to_json(&row->owner, CACHEBLAME_BY_PROCESS);
	json_t *reloads = json_object(), *splits = json_object();

	json_put_usage(&object, snapshot, row->own);
	for (size_t i = 0; i < snapshot->nr_events; i++) {
		const struct victim *victim = victim_of(listing, row, i);

		if (!snapshot->sampling[i].has_reload)
			continue;
		json_put_event(&reloads, &snapshot->events[i],
			       cell_to_json(cell_figure(NULL, victim->reload)));
		json_put_event(&splits, &snapshot->events[i], split_to_json(victim));
	}
	json_put(&object, "reload", reloads);
	json_put(
		&object, "reload_state",
		json_string(figure_state_names[victim_of(listing, row, main_event)->reload.state]));
	json_put(&object, "split", splits);
	json_put_interrupts(&object, &context->interrupts, &row->owner);
	return object;
}

static void add_event_columns(struct listing *listing, size_t event, bool shown)
{
	const struct snapshot *snapshot = listing->report->snapshot;
	const struct splits *splits = listing->context;
	const char *name = snapshot->events[event].name;

	listing_column(listing, COUNT, event, shown ? name : NULL, name, .adds = true);
	if (!snapshot->sampling[event].has_reload)
		return;
	for (int part = 0; part <= WAIT_CAUSES; part++)
		listing_column(listing, PART + part, event,
			       shown && splits->any_known ? parts[part].title : NULL,
			       parts[part].key, name, .adds = true);
	listing_column(listing, STATE, event, .key = "reload_state", .of = name);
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

int splits_list(struct splits *splits, struct report *report, struct listing *listing)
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
	if (splits->rows.list.len)
		qsort_r(splits->rows.list.at, splits->rows.list.len, sizeof(struct row),
			compare_rows, report);
	splits->any_known |= figure_known(splits->victims[main_event].total.reload);

	*listing = (struct listing){ .report = report,
				     .context = splits,
				     LISTING_OF(&splits->rows.list),
				     .cell = row_cell,
				     .to_json = row_to_json,
				     .top = rows_to_show(splits, report) };
	listing_owner_columns(listing, OWNER, NULL, CACHEBLAME_BY_PROCESS);
	for (size_t i = 0; i < snapshot->nr_events; i++)
		add_event_columns(listing, i, i == main_event);
	listing_column(listing, OFF_CPU, 0, "OFF-CPU", "off_cpu_ns", .fit = FIT_DROP, .adds = true);
	if (interrupts_get_column(&splits->interrupts, main_event, true))
		listing_column(listing, INTERRUPTS, main_event, INTERRUPTS_TITLE, .fit = FIT_WHOLE);
	listing_cgroup_column(listing, OWNER, NULL);
	for (size_t i = 0; i < snapshot->nr_events; i++) {
		const char *name = snapshot->events[i].name;

		if (!interrupts_get_column(&splits->interrupts, i, false))
			continue;
		listing_column(listing, INTERRUPTS, i, .key = INTERRUPTS_KEY, .of = name);
		listing_column(listing, INTERRUPT_STATE, i, .key = INTERRUPT_STATE_KEY, .of = name);
	}
	return listing_check(listing);
}

void splits_free(struct splits *splits)
{
	rows_free(&splits->rows);
	interrupts_free(&splits->interrupts);
	for (size_t i = 0; i < ARRAY_SIZE(splits->victims); i++)
		victims_free(&splits->victims[i]);
}

int report_check_summary_sort(const struct event *events, size_t nr_events, bool reload,
			      const struct output *out, struct cacheblame_error *err)
{
	CLEANUP(profile_freep) struct profile *empty = profile_new(snapshot_new(events, nr_events));
	CLEANUP(splits_free) struct splits splits = { .any_known = true };
	struct report report = { .profile = empty, .out = out, .err = err };
	CLEANUP(listing_free) struct listing listing = {};
	int ret;

	if (!empty)
		return fail_no_memory(err);
	report.snapshot = empty->snapshot;
	for (size_t i = 0; i < nr_events; i++)
		empty->snapshot->sampling[i].has_reload = reload && events[i].sampled;
	ret = sample_type_find(empty, NULL, &report.sample_type, err)
		      ?: splits_list(&splits, &report, &listing);
	return ret == -ENOMEM ? fail_no_memory(err) : ret;
}
