// SPDX-License-Identifier: BSD-2-Clause
/* The rows of a count table: their tree, their sum, and what JSON has of them besides cells. */
#include "output/counts/column_specs.h"
#include "output/interrupts.h"

/* Where there is no terminal to ask. */
#define PAGE_WIDTH 160

static json_t *evictor_to_json(const struct tally *tally, const struct evictor *evictor)
{
	json_t *object;

	if (!evictor)
		return json_null();
	object = owner_to_json(&evictor->owner, tally->by);
	json_put(&object, "reload", count_to_json(evictor->reload.value));
	return object;
}

static void put_reload(json_t **object, const struct tally *tally, const struct tally_row *row)
{
	json_t *splits = json_object(), *evictors = json_object();
	const char *first_state = NULL;

	for (size_t i = 0; i < tally->snapshot->nr_events; i++) {
		const struct event *event = &tally->snapshot->events[i];
		const struct victim *victim = tally_victim(tally, row, i);

		if (!tally->snapshot->sampling[i].has_reload)
			continue;
		if (!first_state)
			first_state = figure_state_names[victim->reload.state];
		json_put_event(&splits, event,
			       figure_known(victim->reload) ? json_object() : json_null());
		json_put_event(&evictors, event,
			       evictor_to_json(tally, victim_main_evictor(victim)));
	}
	json_put(object, "reload_state", name_to_json(first_state));
	json_put(object, "reload_split", splits);
	json_put(object, "main_evictor", evictors);
}

static json_t *row_to_json(const struct table *table, const void *item)
{
	const struct tally *tally = ((const struct count_table *)table->context)->tally;
	const struct tally_row *row = item;
	json_t *object = owner_to_json(&row->owner, tally->by);

	json_put_usage(&object, tally->snapshot, row->own);
	if (row->subtree) {
		json_put(&object, "subtree", counts_to_json(tally->snapshot, row->subtree));
		json_put(&object, "subtree_coverage",
			 coverages_to_json(tally->snapshot, row->subtree));
	}
	if (tally->has_reload)
		put_reload(&object, tally, row);
	if (tally->interrupts)
		json_put_interrupts(&object, tally->interrupts, &row->owner);
	return object;
}

static const void *sum_of(struct table *table, const void *const *rows, size_t nr_rows)
{
	struct count_table *counts = (struct count_table *)table->context;

	tally_sum_free(&counts->rest);
	counts->rest = (struct tally_sum){};
	for (size_t i = 0; i < nr_rows; i++) {
		if (tally_sum_add(&counts->rest, counts->tally, rows[i]))
			return NULL;
	}
	return &counts->rest.row;
}

static const void *parent_of(const struct table *table, const void *row)
{
	const struct count_table *counts = table->context;
	const char *path = ((const struct tally_row *)row)->owner.cgroup;
	const char *slash = path ? strrchr(path, '/') : NULL;
	const void **parent;

	if (!slash || streq(path, "/"))
		return NULL;
	parent = dict_find(&counts->by_path, path, MAX(slash - path, 1));
	return parent ? *parent : NULL;
}

static int index_paths(struct count_table *counts)
{
	array_for_each(row, &counts->tally->rows) {
		const char *path = row->owner.cgroup;
		const void **slot;

		if (!path || row->owner.kind != CACHEBLAME_KIND_TASK)
			continue;
		slot = dict_get(&counts->by_path, path, strlen(path), sizeof(*slot));
		if (!slot)
			return -ENOMEM;
		*slot = row;
	}
	return 0;
}

int count_table_open(struct count_table *counts, const struct tally *tally, const char *sort,
		     bool reversed)
{
	struct table *table = &counts->table;
	const struct column *column;

	*counts = (struct count_table){
		.table = { .context = counts,
			   .page_width = PAGE_WIDTH,
			   .reversed = reversed,
			   .row_json = row_to_json,
			   .parent = tally->by == CACHEBLAME_BY_CGROUP ? parent_of : NULL,
			   .sum = sum_of },
		.request = columns_request_for(tally, true),
		.tally = tally,
	};
	count_table_set_columns(counts);
	table_add_rows(table, &tally->rows);
	if (!sort || table_find(table, sort, &column, NULL))
		column = columns_get(table, COLUMN_COUNT, -1);
	return (table->parent ? index_paths(counts) : 0) ?: table_sort(table, column);
}

void count_table_free(struct count_table *counts)
{
	table_free(&counts->table);
	dict_free(&counts->by_path);
	tally_sum_free(&counts->rest);
}
