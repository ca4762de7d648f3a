// SPDX-License-Identifier: BSD-2-Clause
#include "output/counts/counts.h"
#include "output/interrupts.h"

static json_t *evictor_to_json(const struct tally *tally, const struct blame *blame)
{
	json_t *object;

	if (!blame)
		return json_null();
	object = owner_to_json(&blame->evictor, tally->by);
	json_put(&object, "reload", count_to_json(blame->reload));
	return object;
}

static json_t *split_to_json(const struct reload *parts)
{
	json_t *object = json_object();

	json_put(&object, "steady", count_to_json(parts->steady));
	json_put(&object, "after_sleep", count_to_json(parts->after_sleep));
	json_put(&object, "after_preemption", count_to_json(parts->after_preemption));
	json_put(&object, "after_migration", count_to_json(parts->after_migration));
	return object;
}

static void put_reload(json_t **object, const struct tally *tally, const struct tally_row *row)
{
	json_t *reloads = json_object(), *states = json_object(), *splits = json_object();
	json_t *samples = json_object(), *evictors = json_object();
	const char *first_state = NULL;

	for (size_t i = 0; i < tally->snapshot->nr_events; i++) {
		const struct event *event = &tally->snapshot->events[i];
		const struct row_reload *known = tally_reload(row, i);
		enum reload_state state = known ? known->parts.state : RELOAD_UNKNOWN;

		if (!tally->snapshot->sampling[i].has_reload)
			continue;
		if (!first_state)
			first_state = reload_state_names[state];
		json_put_event(&reloads, event,
			       known ? count_to_json(reload_sum(&known->parts)) : json_null());
		json_put_event(&states, event, json_string(reload_state_names[state]));
		json_put_event(&splits, event, known ? split_to_json(&known->parts) : json_null());
		json_put_event(&samples, event,
			       count_to_json(row->reloads ? row->reloads[i].parts.samples : 0));
		json_put_event(&evictors, event,
			       evictor_to_json(tally, known ? known->main_evictor : NULL));
	}
	json_put(object, "reload", reloads);
	json_put(object, "reload_state",
		 json_string(first_state ?: reload_state_names[RELOAD_UNKNOWN]));
	json_put(object, "reload_states", states);
	json_put(object, "reload_split", splits);
	json_put(object, "samples", samples);
	json_put(object, "main_evictor", evictors);
}

static json_t *row_to_json(const struct tally *tally, const struct tally_row *row)
{
	json_t *object = owner_to_json(&row->owner, tally->by);

	json_put_usage(&object, tally->snapshot, row->own);
	if (row->subtree) {
		json_put(&object, "subtree", counts_to_json(tally->snapshot, row->subtree));
		json_put(&object, "subtree_coverage",
			 coverages_to_json(tally->snapshot, row->subtree));
	}
	if (tally_has_reload(tally))
		put_reload(&object, tally, row);
	if (tally->interrupts)
		json_put_interrupts(&object, tally->interrupts, &row->owner);
	return object;
}

int counts_write_json(FILE *file, const struct tally *tally, const struct counts_request *request)
{
	json_t *head = snapshot_to_json(tally->snapshot);
	struct json_rows rows;

	json_put(&head, "target", name_to_json(request->target));
	rows = json_rows_begin(file, head, "rows");
	array_for_each(row, &tally->rows)
		json_rows_add(&rows, row_to_json(tally, row));
	return json_rows_end(&rows);
}
