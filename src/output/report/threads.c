// SPDX-License-Identifier: BSD-2-Clause
/* The threads view: the samples of each thread, under its own name. */
#include "output/report/view.h"

struct thread_row {
	struct owner owner;
	struct stack_sum sums[]; /* one for each value */
};

struct thread_rows {
	DICT(struct owner, struct thread_row) by_owner;
	ARRAY(const struct thread_row *) list;
};

static void thread_rows_free(struct thread_rows *rows)
{
	dict_free(&rows->by_owner);
	array_free(&rows->list);
}

static int compare_rows(const void *first, const void *second, void *weighted)
{
	const struct thread_row *a = *(void *const *)first, *b = *(void *const *)second;
	size_t primary = ((const struct weighted_stacks *)weighted)->primary;

	return COMPARE(b->sums[primary].weight, a->sums[primary].weight)
		       ?: owner_compare(&a->owner, &b->owner);
}

static void add_up(struct thread_rows *rows, struct weighted_stacks *weighted)
{
	size_t size = sizeof(struct thread_row) + weighted->nr_values * sizeof(struct stack_sum);

	for (struct site site = {}; weighted->nr_values && weighted_stacks_next(weighted, &site);) {
		struct owner owner = site.key.owner;
		struct thread_row *row;

		owner.tid = (int)site.key.thread.tid ?: NO_ID;
		owner.thread_comm = site.key.thread.comm;
		row = must(dict_get_sized(&rows->by_owner, &owner, size));
		row->owner = owner;
		weighted_stacks_add(weighted, row->sums, site.sums);
	}
	dict_for_each(row, &rows->by_owner)
		must_append(&rows->list, row);
	array_sort_with(&rows->list, compare_rows, weighted);
}

static const void *sums_of(const void *row)
{
	return ((const struct thread_row *)row)->sums;
}

static struct cell tid(const struct cell_source *source)
{
	const struct owner *owner = source->row;

	return owner->kind == CACHEBLAME_KIND_TASK ? cell_id(owner->tid) : cell_blank();
}

static struct cell process_comm(const struct cell_source *source)
{
	const struct owner *owner = source->row;

	return owner->kind == CACHEBLAME_KIND_TASK ? cell_text(owner->comm) : cell_blank();
}

static json_t *thread_to_json(const struct table *table, const void *row)
{
	json_t *object = owner_to_json(table->aliases, row, CACHEBLAME_BY_THREAD);

	json_object_del(object, "thread_start_ns");
	return object;
}

/* Waits are not known by thread, so a value of waits says only which event to show. */
int threads_view(struct report *report)
{
	const struct owner_columns owner = report_owner(report, NULL, NULL);
	CLEANUP(weighted_stacks_free) struct weighted_stacks weighted = {};
	CLEANUP(table_free) struct table table = report_table(report, &weighted);
	CLEANUP(thread_rows_free) struct thread_rows rows = {};

	if (sample_type_is_wait(report->sample_type)) {
		report->sample_type.kind = SAMPLE_TYPE_EVENT;
		report_caveat(report, "no-thread-waits",
			      "waits are not known by thread; `stat --by thread` has their times");
	}
	if (report_weigh(report, &weighted))
		return -ENOMEM;
	add_up(&rows, &weighted);
	if (rows.list.len && !profile_has_threads(report->profile))
		report_caveat(report, "no-threads",
			      "each row is a whole process, since this profile has no threads: %s",
			      why_no_threads(report->profile));
	table.row_json = thread_to_json;
	add_sample_columns(&table, sums_of);
	table_column(&table, "TID", "tid", tid, .json = NO_JSON);
	table_owner_columns(&table, &owner);
	table_column(&table, "PROCESS", "process_comm", process_comm, .json = NO_JSON,
		     .fit = FIT_CUT_END, .importance = IMPORTANCE_HIGH);
	table_cgroup_column(&table, &owner);
	array_for_each(row, &rows.list)
		table_add_row(&table, *row);
	report_stacks_title(report, &weighted, "thread");
	return report_write_table(
		report, &table,
		"A thread goes by its last name. --thread NAME and --tid TID narrow the other views.");
}
