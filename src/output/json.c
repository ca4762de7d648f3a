// SPDX-License-Identifier: BSD-2-Clause
#include "output/json.h"

#include "base/text.h"
#include "collect/cgroup/labels.h"
#include "output/heading.h"

/* ASCII, so that not even a C1 control or a bidi override in a name reaches a terminal. */
#define DUMP_FLAGS (JSON_ENSURE_ASCII | JSON_ENCODE_ANY | JSON_REAL_PRECISION(12))

void json_put(json_t **object, const char *key, json_t *value)
{
	if (json_object_set_new(*object, key, value))
		json_decref(take(*object));
}

void json_push(json_t **array, json_t *value)
{
	if (json_array_append_new(*array, value))
		json_decref(take(*array));
}

void json_put_event(json_t **object, const struct event_info *event, json_t *value)
{
	char key[4 * sizeof(event->name)];

	json_put(object, text_escape_to(key, sizeof(key), event->name, SPELL_DATA), value);
}

json_t *name_to_json(const char *raw)
{
	CLEANUP(freep) char *text = raw ? must(text_escape(raw, SPELL_DATA)) : NULL;

	return text ? json_string(text) : json_null();
}

json_t *count_to_json(uint64_t count)
{
	return json_integer((json_int_t)MIN(count, INT64_MAX));
}

static json_t *figure_to_json(struct figure figure)
{
	return figure_known(figure) ? count_to_json(figure.value) : json_null();
}

json_t *cell_to_json(struct cell cell)
{
	switch (cell.type) {
	case CELL_TEXT:
		return cell.is_flag ? json_boolean(streq(cell.text, "true"))
				    : name_to_json(cell.text);
	case CELL_ID:
	case CELL_COUNT:
	case CELL_BYTES:
	case CELL_TIME:
		return count_to_json(cell.integer);
	case CELL_PERCENT:
	case CELL_NUMBER:
		return json_real(cell.real);
	default:
		return json_null();
	}
}

static void put_cgroup(json_t **row, const struct aliases *aliases, const char *path)
{
	struct cgroup_labels labels;

	json_put(row, "cgroup", name_to_json(path));
	if (!cgroup_labels_parse(path, aliases, &labels))
		return;
	for (int i = 0; i < CGROUP_LABELS; i++) {
		if (*labels.at[i])
			json_put(row, cgroup_label_names[i], name_to_json(labels.at[i]));
	}
}

json_t *owner_to_json(const struct aliases *aliases, const struct owner *owner,
		      enum cacheblame_by by)
{
	bool thread = by == CACHEBLAME_BY_THREAD, task = thread || by == CACHEBLAME_BY_PROCESS;
	json_t *row = json_pack("{ss}", "kind", owner_kind_names[owner->kind]);

	if (owner->host)
		json_put(&row, "host", name_to_json(owner->host));
	if (task) {
		json_put(&row, "pid", cell_to_json(cell_id(owner->pid)));
		json_put(&row, "start_ns", cell_to_json(cell_start(owner->start_ns)));
	}
	if (thread) {
		json_put(&row, "tid", cell_to_json(cell_id(owner->tid)));
		json_put(&row, "thread_start_ns", cell_to_json(cell_start(owner->thread_start_ns)));
		json_put(&row, "comm",
			 name_to_json(owner->thread_comm ? owner->thread_comm : owner->comm));
	}
	if (task || by == CACHEBLAME_BY_COMM)
		json_put(&row, thread ? "process_comm" : "comm", name_to_json(owner->comm));
	if (task || by == CACHEBLAME_BY_CGROUP)
		put_cgroup(&row, aliases, owner->cgroup);
	if (by == CACHEBLAME_BY_CPU)
		json_put(&row, "cpu", cell_to_json(cell_id(owner->cpu)));
	return row;
}

static json_t *coverage_to_json(struct figure figure)
{
	return figure.state == FIGURE_UNSUPPORTED ? json_null() : json_real(figure.coverage);
}

static json_t *by_event(const struct snapshot *snapshot, const struct usage *usage,
			json_t *(*to_json)(struct figure))
{
	json_t *object = json_object();

	for (size_t i = 0; i < snapshot->nr_events; i++)
		json_put_event(&object, &snapshot->events[i],
			       to_json(usage_figure(snapshot, usage, i)));
	return object;
}

json_t *counts_to_json(const struct snapshot *snapshot, const struct usage *usage)
{
	return by_event(snapshot, usage, figure_to_json);
}

json_t *coverages_to_json(const struct snapshot *snapshot, const struct usage *usage)
{
	return by_event(snapshot, usage, coverage_to_json);
}

void json_put_usage(json_t **row, const struct snapshot *snapshot, const struct usage *usage)
{
	json_put(row, "counts", counts_to_json(snapshot, usage));
	json_put(row, "coverage", coverages_to_json(snapshot, usage));
	for (int i = 0; i < NR_QUANTITIES; i++)
		json_put(row, quantity_specs[i].name,
			 snapshot_has_quantity(snapshot, i) ? count_to_json(usage->quantities[i])
							    : json_null());
}

json_t *warnings_to_json(const struct warnings *warnings)
{
	json_t *array = json_array();

	array_for_each(warning, &warnings->list) {
		json_push(&array, json_pack("{soso}", "code", name_to_json(warning->code),
					    "message", name_to_json(warning->message)));
	}
	return array;
}

static json_t *sampling_to_json(const struct event_info *event, const struct sampling *sampling)
{
	json_t *object = json_object();

	json_put(&object, "samples", count_to_json(sampling->samples));
	json_put(&object, "weight", count_to_json(sampling->weight));
	json_put(&object, "lost", count_to_json(sampling->lost));
	json_put(&object, "period",
		 sampling->period ? count_to_json(sampling->period) : json_null());
	json_put(&object, "addresses", name_to_json(addresses_names[event->addresses]));
	json_put(&object, "shares_only", json_boolean(event_gives_shares(event)));
	json_put(&object, "precision", name_to_json(precision_names[event->precision]));
	return object;
}

static json_t *event_to_json(const struct snapshot *snapshot, size_t index)
{
	const struct event_info *event = &snapshot->events[index];
	struct count sum;
	struct figure total = snapshot_total(snapshot, index, &sum);
	json_t *object = json_object();

	json_put(&object, "name", name_to_json(event->name));
	json_put(&object, "source", name_to_json(event_source_names[event->source]));
	json_put(&object, "level", name_to_json(cache_level_names[event->level]));
	json_put(&object, "state", name_to_json(figure_state_names[total.state]));
	json_put(&object, "coverage", coverage_to_json(total));
	json_put(&object, "total", figure_to_json(total));
	json_put(&object, "raw", figure_known(total) ? count_to_json(sum.raw) : json_null());
	json_put(&object, "role", name_to_json(event_role_names[event->role]));
	json_put(&object, "meaning", name_to_json(*event->meaning ? event->meaning : NULL));
	json_put(&object, "encoding", name_to_json(*event->encoding ? event->encoding : NULL));
	if (event->subset_of >= 0)
		json_put(&object, "subset_of",
			 name_to_json(snapshot->events[event->subset_of].name));
	if (!figure_known(total))
		json_put(&object, "reason", name_to_json(absence_reason(event)));
	if (event->sampled)
		json_put(&object, "sampling", sampling_to_json(event, &snapshot->sampling[index]));
	return object;
}

void json_put_snapshot(json_t **object, const struct snapshot *snapshot)
{
	json_t *events = json_array(), *lost = json_object(), *cost = json_object();

	for (size_t i = 0; i < snapshot->nr_events; i++)
		json_push(&events, event_to_json(snapshot, i));
	for (size_t i = 0; i < LOSS_KINDS; i++)
		json_put(&lost, loss_names[i], count_to_json(snapshot->lost[i]));
	json_put(&cost, "counting_ns", count_to_json(snapshot->cost_counting_ns));
	json_put(&cost, "sampling_ns", count_to_json(snapshot->cost_sampling_ns));
	json_put(&cost, "loader_ns", count_to_json(snapshot->cost_loader_ns));
	json_put(&cost, "assumed", json_boolean(snapshot->cost_is_assumed));

	json_put(object, "duration_ns", count_to_json(snapshot->duration_ns));
	json_put(object, "began_ns", count_to_json(snapshot->began_ns));
	json_put(object, "wall_ns", count_to_json(snapshot->wall_ns));
	json_put(object, "cpus", count_to_json(snapshot->nr_cpus));
	if (snapshot->may_have_gaps)
		json_put(object, "window_coverage", json_real(snapshot_window_coverage(snapshot)));
	json_put(object, "events", events);
	json_put(object, "lost", lost);
	json_put(object, "cost", cost);
	json_put(object, "warnings", warnings_to_json(&snapshot->warnings));
}

json_t *snapshot_to_json(const struct snapshot *snapshot)
{
	json_t *object = json_pack("{si}", "schema", JSON_SCHEMA);

	json_put_snapshot(&object, snapshot);
	return object;
}

/* Takes over `value`. Not json_dumpf(), which cannot tell a failed write from a lack of memory. */
static char *dump(json_t *value)
{
	char *text = value ? json_dumps(value, DUMP_FLAGS) : NULL;

	json_decref(value);
	return text;
}

int json_print(FILE *file, json_t *value)
{
	CLEANUP(freep) char *text = dump(value);

	if (!text)
		return -ENOMEM;
	fprintf(file, "%s\n", text);
	return 0;
}

struct json_rows json_rows_begin(FILE *file, json_t *head, const char *key)
{
	CLEANUP(freep) char *text = dump(head);

	if (text)
		fprintf(file, "%.*s, \"%s\": [", (int)strlen(text) - 1, text, key);
	return (struct json_rows){ .file = file, .failed = !text };
}

void json_rows_add(struct json_rows *rows, json_t *row)
{
	CLEANUP(freep) char *text = dump(row);

	rows->failed |= !text;
	if (!rows->failed)
		fprintf(rows->file, "%s%s", rows->count++ ? ", " : "", text);
}

int json_rows_end(struct json_rows *rows)
{
	if (rows->failed)
		return -ENOMEM;
	fputs("]}\n", rows->file);
	return 0;
}
