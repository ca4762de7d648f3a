// SPDX-License-Identifier: BSD-2-Clause
#include "output/counts/counts.h"
#include "output/interrupts.h"

static json_t *evictor_to_json(const struct tally *tally, const struct evictor *evictor)
{
	json_t *object;

	if (!evictor)
		return json_null();
	object = owner_to_json(&evictor->owner, tally->by);
	json_put(&object, "reload", count_to_json(evictor->reload.value));
	return object;
}

static json_t *split_to_json(const struct victim *victim)
{
	json_t *object = json_object();

	json_put(&object, "steady", count_to_json(victim->steady.value));
	json_put(&object, "after_sleep", count_to_json(victim->after[CAUSE_SLEPT].value));
	json_put(&object, "after_preemption", count_to_json(victim->after[CAUSE_PREEMPTED].value));
	json_put(&object, "after_migration", count_to_json(victim->after[CAUSE_MIGRATED].value));
	return object;
}

static void put_reload(json_t **object, const struct tally *tally, const struct tally_row *row)
{
	json_t *reloads = json_object(), *states = json_object(), *splits = json_object();
	json_t *samples = json_object(), *evictors = json_object();
	const char *first_state = NULL;

	for (size_t i = 0; i < tally->snapshot->nr_events; i++) {
		const struct event *event = &tally->snapshot->events[i];
		const struct victim *victim = tally_victim(tally, row, i);
		enum figure_state state = victim->reload.state;
		bool known = state_known(state);

		if (!tally->snapshot->sampling[i].has_reload)
			continue;
		if (!first_state)
			first_state = figure_state_names[state];
		json_put_event(&reloads, event,
			       known ? count_to_json(victim->reload.value) : json_null());
		json_put_event(&states, event, json_string(figure_state_names[state]));
		json_put_event(&splits, event, known ? split_to_json(victim) : json_null());
		json_put_event(&samples, event, count_to_json(victim->samples));
		json_put_event(&evictors, event,
			       evictor_to_json(tally, victim_main_evictor(victim)));
	}
	json_put(object, "reload", reloads);
	json_put(object, "reload_state",
		 json_string(first_state ?: figure_state_names[FIGURE_UNKNOWN]));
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
	if (tally->has_reload)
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
