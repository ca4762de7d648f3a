// SPDX-License-Identifier: BSD-2-Clause
/* The totals at the top of the page, and how well each event was measured. */
#include "analysis/victims.h"
#include "output/heading.h"
#include "output/html/blocks.h"

#define EVENT_TILES 4
#define WORDS_SIZE 256

static const char *quality(const struct snapshot *snapshot, size_t index, char text[WORDS_SIZE])
{
	const struct event_info *event = &snapshot->events[index];
	const char *level = cache_level_names[event->level];

	snprintf(text, WORDS_SIZE, "%s%s%s%s", level ?: "", level ? ", " : "",
		 figure_state_names[snapshot_total(snapshot, index, NULL).state],
		 event->source == SOURCE_SIMULATED ? ", simulated" : "");
	return text;
}

static void add_tile(json_t **tiles, const char *label, struct cell value, const char *detail)
{
	char buffer[CELL_TEXT_SIZE];
	const char *text = cell_format(value, buffer);

	json_push(tiles,
		  json_pack("{so ss so}", "label", name_to_json(label), "value",
			    streq(text, "-") ? "unknown" : text, "detail", name_to_json(detail)));
}

static void add_event_tile(json_t **tiles, const struct snapshot *snapshot, size_t index)
{
	const struct event_info *event = &snapshot->events[index];
	char detail[WORDS_SIZE];

	add_tile(tiles, event->name, cell_figure(event, snapshot_total(snapshot, index, NULL)),
		 quality(snapshot, index, detail));
}

static void add_ratio_tile(json_t **tiles, const struct snapshot *snapshot, size_t misses)
{
	int accesses = snapshot->events[misses].subset_of;
	char detail[WORDS_SIZE];
	struct cell ratio;

	if (accesses < 0)
		return;
	ratio = cell_ratio(snapshot_total(snapshot, misses, NULL),
			   snapshot_total(snapshot, accesses, NULL));
	snprintf(detail, sizeof(detail), "of %s", snapshot->events[accesses].name);
	if (ratio.type != CELL_ABSENT)
		add_tile(tiles, "Miss ratio", ratio, detail);
}

static void add_reload_tile(json_t **tiles, const struct victim *total,
			    const struct event_info *event)
{
	char share[CELL_TEXT_SIZE], detail[WORDS_SIZE] = "too few samples";

	if (total->reload.state == FIGURE_LOWER_BOUND && !total->reload.value)
		snprintf(detail, sizeof(detail), "none was seen");
	else if (figure_known(total->reload))
		snprintf(detail, sizeof(detail), "%s of %s",
			 cell_format(cell_ratio(total->reload, total->misses), share), event->name);
	if (total->reload.state != FIGURE_NONE)
		add_tile(tiles, "After waking", cell_figure(event, total->reload), detail);
}

static json_t *tiles_to_json(const struct snapshot *snapshot, size_t event)
{
	CLEANUP(victims_free) struct victims victims = {};
	json_t *tiles = json_array();

	must_succeed(victims_estimate(&victims, snapshot, event, CACHEBLAME_BY_PROCESS,
				      RELOAD_OF_COUNTS));
	add_event_tile(&tiles, snapshot, event);
	for (size_t i = 0; i < snapshot->nr_events && json_array_size(tiles) < EVENT_TILES; i++) {
		if (i != event && figure_known(snapshot_total(snapshot, i, NULL)))
			add_event_tile(&tiles, snapshot, i);
	}
	add_ratio_tile(&tiles, snapshot, event);
	add_reload_tile(&tiles, &victims.total, &snapshot->events[event]);
	return tiles;
}

static struct cell weight_cell(const struct event_info *event, bool known, uint64_t weight)
{
	return cell_figure(event, figure_make(known ? FIGURE_SAMPLED : FIGURE_UNKNOWN, weight));
}

static void put_event(struct table *table, const struct snapshot *snapshot, size_t index)
{
	const struct event_info *event = &snapshot->events[index];
	const struct sampling *sampling = &snapshot->sampling[index];
	struct figure total = snapshot_total(snapshot, index, NULL);
	char words[WORDS_SIZE];

	table_put(table, cell_text(event->name));
	table_put(table, cell_figure(event, total));
	table_put(table, weight_cell(event, event->sampled, sampling->weight));
	table_put(table, weight_cell(event, event->sampled && figure_known(total), sampling->lost));
	table_put(table, weight_cell(NULL, event->sampled, sampling->samples));
	table_put(table, weight_cell(event, sampling->samples,
				     whole_number((double)sampling->weight /
						  (double)MAX(sampling->samples, 1))));
	table_put(table, cell_text(event->sampled ? precision_names[event->precision] : NULL));
	table_put(table, cell_text(quality(snapshot, index, words)));
	table_put(table, cell_text(event_source_names[event->source]));
	table_put(table, cell_text(figure_known(total) ? event->meaning : absence_reason(event)));
}

int write_overview_blocks(FILE *file, const struct snapshot *snapshot, size_t event)
{
	CLEANUP(table_free) struct table table = {};

	table_column(&table, "EVENT", "event");
	table_column(&table, "COUNTED", "counted");
	table_column(&table, "SAMPLED", "sampled", .importance = IMPORTANCE_MEDIUM,
		     .help = "the weight of the samples");
	table_column(&table, "UNSAMPLED", "unsampled",
		     .help = "the count that no sample stands for");
	table_column(&table, "SAMPLES", "samples", .importance = IMPORTANCE_HIGH);
	table_column(&table, "MEAN PERIOD", "period", .importance = IMPORTANCE_LOW);
	table_column(&table, "LINES", "precision", .importance = IMPORTANCE_MEDIUM,
		     .help = "how well a sample finds its instruction");
	table_column(&table, "STATE", "state");
	table_column(&table, "SOURCE", "source", .importance = IMPORTANCE_LOW);
	table_column(&table, "MEANING", "meaning");
	for (size_t i = 0; i < snapshot->nr_events; i++)
		put_event(&table, snapshot, i);
	return document_value(file, "tiles", tiles_to_json(snapshot, event))
		       ?: document_table(file, "events", &table);
}
