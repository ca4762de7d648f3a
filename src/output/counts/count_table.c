// SPDX-License-Identifier: BSD-2-Clause
/* The rows of a count table: their tree, their sum, and what JSON has of them besides cells. */
#include "output/counts/column_specs.h"
#include "output/effect_cells.h"
#include "output/interrupts.h"

/* Where there is no terminal to ask. */
#define PAGE_WIDTH 160

static json_t *evictor_to_json(const struct count_rows *counted, const struct evictor *evictor)
{
	static const struct {
		const char *key;
		enum effect_part part;
	} keys[] = {
		{ "evidence", EFFECT_EVIDENCE },
		{ "caused", EFFECT_CAUSED },
		{ "caused_state", EFFECT_CAUSED_STATE },
		{ "caused_low", EFFECT_CAUSED_LOW },
		{ "caused_high", EFFECT_CAUSED_HIGH },
		{ "slowdown", EFFECT_SLOWDOWN },
		{ "work", EFFECT_WORK },
	};
	json_t *object;

	if (!evictor)
		return json_null();
	object = owner_to_json(&counted->snapshot->aliases, &evictor->owner, counted->by);
	json_put(&object, "reload", cell_to_json(cell_figure(NULL, evictor->reload)));
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		json_put(&object, keys[i].key, cell_to_json(cell_effect(evictor, keys[i].part)));
	return object;
}

static json_t *holder_to_json(const struct count_rows *counted, const struct holder *holder)
{
	json_t *object;

	if (!holder)
		return json_null();
	object = owner_to_json(&counted->snapshot->aliases, &holder->owner, counted->by);
	json_put(&object, "delay_ns", count_to_json(holder->delay_ns.value));
	return object;
}

static void put_reload(json_t **object, const struct count_rows *counted,
		       const struct count_row *row)
{
	json_t *splits = json_object(), *evictors = json_object();
	const char *first_state = NULL;

	for (size_t i = 0; i < counted->snapshot->nr_events; i++) {
		const struct event_info *event = &counted->snapshot->events[i];
		const struct victim *victim = count_rows_victim(counted, row, i);

		if (!counted->snapshot->sampling[i].has_reload)
			continue;
		if (!first_state)
			first_state = figure_state_names[victim->reload.state];
		json_put_event(&splits, event,
			       figure_known(victim->reload) ? json_object() : json_null());
		json_put_event(&evictors, event,
			       evictor_to_json(counted, victim_main_evictor(victim)));
	}
	json_put(object, "reload_state", name_to_json(first_state));
	json_put(object, "reload_split", splits);
	json_put(object, "main_evictor", evictors);
	json_put(object, "main_holder", holder_to_json(counted, count_rows_holder(counted, row)));
}

static json_t *row_to_json(const struct table *table, const void *item)
{
	const struct count_rows *counted = ((const struct count_table *)table->context)->counted;
	const struct count_row *row = item;
	json_t *object = owner_to_json(&counted->snapshot->aliases, &row->owner, counted->by);

	json_put_usage(&object, counted->snapshot, row->own);
	if (row->subtree) {
		json_put(&object, "subtree", counts_to_json(counted->snapshot, row->subtree));
		json_put(&object, "subtree_coverage",
			 coverages_to_json(counted->snapshot, row->subtree));
	}
	if (counted->has_reload)
		put_reload(&object, counted, row);
	if (counted->interrupts)
		json_put_interrupts(&object, counted->interrupts, &row->owner);
	return object;
}

static const void *sum_of(struct table *table, const void *const *rows, size_t nr_rows)
{
	struct count_table *counts = (struct count_table *)table->context;

	free(take(counts->rest.usage));
	counts->rest = (struct count_sum){};
	for (size_t i = 0; i < nr_rows; i++)
		count_sum_add(&counts->rest, counts->counted, rows[i]);
	return &counts->rest.row;
}

static const void *parent_of(const struct table *table, const void *row)
{
	const struct count_table *counts = table->context;
	const char *path = ((const struct count_row *)row)->owner.cgroup;
	const char *slash = path ? strrchr(path, '/') : NULL;
	const struct count_row **parent;

	if (!slash || streq(path, "/"))
		return NULL;
	parent = dict_find(&counts->by_path, path, MAX(slash - path, 1));
	return parent ? *parent : NULL;
}

static void index_paths(struct count_table *counts)
{
	array_for_each(row, &counts->counted->rows) {
		if (row->owner.cgroup && row->owner.kind == CACHEBLAME_KIND_TASK)
			*must(dict_get(&counts->by_path, row->owner.cgroup)) = row;
	}
}

void count_table_open(struct count_table *counts, const struct count_rows *counted,
		      const char *sort, bool reversed)
{
	struct table *table = &counts->table;
	const struct column *column;

	*counts = (struct count_table){
		.table = { .context = counts,
			   .aliases = &counted->snapshot->aliases,
			   .page_width = PAGE_WIDTH,
			   .reversed = reversed,
			   .row_json = row_to_json,
			   .parent = counted->by == CACHEBLAME_BY_CGROUP ? parent_of : NULL,
			   .sum = sum_of },
		.request = columns_request_for(counted, true),
		.counted = counted,
	};
	count_table_set_columns(counts);
	table_add_rows(table, &counted->rows);
	if (!sort || table_find(table, sort, &column, NULL))
		column = columns_get(table, COLUMN_COUNT, -1);
	if (table->parent)
		index_paths(counts);
	table_sort(table, column);
}

void count_table_free(struct count_table *counts)
{
	table_free(&counts->table);
	dict_free(&counts->by_path);
	free(take(counts->rest.usage));
}
