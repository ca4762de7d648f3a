// SPDX-License-Identifier: BSD-2-Clause
/* The functions and lines views. */
#include <inttypes.h>
#include <math.h>

#include "base/append.h"
#include "output/report/view.h"

#define LEAST_IN_EXCERPT 0.01 /* of the weight */

static const void *key_part(const void *row)
{
	return ((const struct hotspot *)row)->key;
}

static const struct hotspot_key *key_of(const struct cell_source *source)
{
	return key_part(source->row);
}

static const void *self_sums(const void *row)
{
	return ((const struct hotspot *)row)->self;
}

static const void *total_sums(const void *row)
{
	return ((const struct hotspot *)row)->total;
}

static struct cell ratio(const struct cell_source *source)
{
	return cell_in_state(
		cell_share(miss_ratio(source->context, source->arg, self_sums(source->row)), 1),
		FIGURE_ESTIMATE);
}

static struct cell shown_function(const struct cell_source *source)
{
	if (!((const struct hotspot *)source->row)->inlined)
		return cell_text(key_of(source)->function);
	return table_text(source->table, "%s (inlined)", key_of(source)->function);
}

/* The folders are shown only where they alone tell two rows apart. */
static struct cell file_name(const struct cell_source *source)
{
	const struct hotspot_key *key = key_of(source);

	if (!key->file)
		return cell_blank();
	for (size_t i = 0; i < table_rows_to_compare(source->table); i++) {
		const struct hotspot_key *other = key_part(source->table->rows.at[i]);

		if (other->function == key->function && other->file && other->file != key->file &&
		    streq(basename(other->file), basename(key->file)))
			return cell_text(key->file);
	}
	return cell_text(basename(key->file));
}

static struct cell line(const struct cell_source *source)
{
	return key_of(source)->line ? cell_id(key_of(source)->line) : cell_absent();
}

/* Without the folders if `arg` is set. */
static struct cell source_and_line(const struct cell_source *source)
{
	const struct hotspot_key *key = key_of(source);
	const char *path = key->source && source->arg ? basename(key->source) : key->source;

	if (!path || !key->line)
		return cell_text(path);
	return table_text(source->table, "%s:%" PRIu32, path, key->line);
}

static struct cell kernel(const struct cell_source *source)
{
	return cell_flag(key_of(source)->kernel);
}

static const struct own_path *own_caller_of(const struct cell_source *source)
{
	return ((const struct hotspot *)source->row)->own_caller;
}

static struct cell own_function(const struct cell_source *source)
{
	return cell_text(own_caller_of(source) ? own_caller_of(source)->line->function : NULL);
}

static struct cell own_source(const struct cell_source *source)
{
	return cell_text(own_caller_of(source) ? own_caller_of(source)->line->source : NULL);
}

static struct cell own_line(const struct cell_source *source)
{
	const struct own_path *path = own_caller_of(source);

	return path && path->line->line ? cell_id(path->line->line) : cell_absent();
}

static double own_share_of(const struct cell_source *source)
{
	const struct weighted_stacks *weighted = source->context;
	const struct own_path *path = own_caller_of(source);

	return path ? (double)path->weight / (double)path->leaf->self[weighted->primary].weight
		    : NAN;
}

static struct cell own_share(const struct cell_source *source)
{
	return cell_share(own_share_of(source), 1);
}

/* The line comes first, since a long name is cut at its end. */
static struct cell own_code(const struct cell_source *source)
{
	const struct own_path *path = own_caller_of(source);
	char lead[NAME_MAX + 32] = "";

	if (!path)
		return cell_blank();
	if (own_share_of(source) < 0.995)
		append(lead, sizeof(lead), "%.0f%%: ", MAX(100 * own_share_of(source), 1));
	if (path->line->source && path->line->line)
		append(lead, sizeof(lead), "%s:%" PRIu32 " ", basename(path->line->source),
		       path->line->line);
	return table_text(source->table, "%s%s", lead, path->line->function);
}

/* After the rows, since people see nothing of it unless a row has it. */
static void add_own_code_columns(struct table *table)
{
	bool any = false;

	for (size_t i = 0; i < MIN(table->rows.len, table->limit ?: SIZE_MAX); i++)
		any |= ((const struct hotspot *)table->rows.at[i])->own_caller != NULL;
	table_column(
		table, "FROM OWN CODE", NULL, own_code, .hidden = !any, .fit = FIT_CUT_END,
		.least = 20, .importance = IMPORTANCE_HIGH,
		.help = "for library and kernel code, the line of the program that leads to most of it");
	table_column(table, NULL, "own_function", own_function, .since = 1);
	table_column(table, NULL, "own_source", own_source, .since = 1);
	table_column(table, NULL, "own_line", own_line, .since = 1);
	table_column(table, NULL, "own_share", own_share, .since = 1);
}

static bool is_miss(const struct weighted_stacks *weighted, size_t value)
{
	struct sample_type sample_type = weighted->values[value].sample_type;

	return sample_type.kind == SAMPLE_TYPE_EVENT &&
	       weighted->profile->snapshot->events[sample_type.event].role == ROLE_MISS;
}

static void add_value_columns(struct table *table, size_t i, bool brief)
{
	const struct weighted_stacks *weighted = table->context;
	const char *name = weighted->values[i].name;
	bool other = i != weighted->primary;

	table_column(table, name, "self", weight_cell, i, name, .part = self_sums,
		     .alias = "misses count", .adds = true,
		     .hidden =
			     other ? brief || !weighted->values[i].whole.weight : table->is_excerpt,
		     .importance = other   ? IMPORTANCE_LOW
				   : brief ? IMPORTANCE_MEDIUM
					   : IMPORTANCE_HIGH);
	table_column(table, NULL, "total", weight_cell, i, name, .part = total_sums);
	table_column(table, SAMPLES_COLUMN, .cell = weight_samples_cell, .arg = i, .of = name,
		     .part = self_sums, .hidden = other || !weights_are_sampled(weighted),
		     .importance = brief ? IMPORTANCE_HIGH : IMPORTANCE_MEDIUM);
	table_column(table, NULL, NULL, weight_samples_cell, i, name, "total_samples.*",
		     .part = total_sums);
	if (is_miss(weighted, i) && miss_ratio_obstacle(weighted, i))
		table_column(table, NULL, NULL, ratio, i, name, "miss_ratio.*");
	else if (is_miss(weighted, i))
		table_column(table, MISS_RATIO_COLUMN, .cell = ratio, .arg = i, .of = name,
			     .hidden = other, .importance = IMPORTANCE_HIGH);
}

void add_hotspot_columns(struct table *table, enum hotspot_by by, bool brief)
{
	const struct weighted_stacks *weighted = table->context;

	table_column(table, SELF_COLUMN, .cell = weight_share_cell, .arg = weighted->primary,
		     .part = self_sums);
	table_column(table, TOTAL_COLUMN, .cell = weight_share_cell, .arg = weighted->primary,
		     .part = total_sums, .hidden = table->is_excerpt);
	for (size_t i = 0; i < weighted->nr_values; i++)
		add_value_columns(table, (weighted->primary + i) % weighted->nr_values, brief);
	if (by == BY_LINE) {
		table_column(table, "LINE", NULL, source_and_line, brief, .fit = FIT_CUT_START,
			     .importance = IMPORTANCE_KEY);
		table_column(table, NULL, "source", MEMBER_CELL(struct hotspot_key, source),
			     .part = key_part);
		table_column(table, NULL, "line", line);
	}
	table_column(table, "FUNCTION", NULL, shown_function, .fit = FIT_CUT_END, .label = true,
		     .importance = IMPORTANCE_KEY);
	table_column(table, NULL, "function", MEMBER_CELL(struct hotspot_key, function),
		     .part = key_part);
	table_column(table, "FILE", NULL, file_name, .tone = TONE_FAINT,
		     .importance = IMPORTANCE_LOW);
	table_column(table, NULL, "file", MEMBER_CELL(struct hotspot_key, file), .part = key_part);
	table_column(table, NULL, "kernel", kernel);
	table_column(table, NULL, "inlined", MEMBER_CELL(struct hotspot, inlined));
	for (size_t i = 0; i < weighted->nr_values; i++) {
		bool in_csv = weighted->values[i].sample_type.kind == SAMPLE_TYPE_RELOAD;

		table_column(table, NULL, in_csv ? "self_state" : NULL, weight_state_cell, i,
			     weighted->values[i].name, "self_states.*", .part = self_sums);
		table_column(table, NULL, in_csv ? "total_state" : NULL, weight_state_cell, i,
			     weighted->values[i].name, "total_states.*", .part = total_sums);
	}
}

/* What the page needs to find the function. "miss_ratio" is there even if no event is of misses. */
static json_t *hotspot_to_json(const struct table *table UNUSED, const void *row)
{
	const struct hotspot_key *key = key_part(row);

	return json_pack("{sososbs{}}", "function", name_to_json(key->function), "file",
			 name_to_json(key->file), "kernel", key->kernel, "miss_ratio");
}

/* Among the first `nr_rows`. */
static void note_high_ratios(struct report *report, const struct weighted_stacks *weighted,
			     const struct hotspots *hotspots, size_t nr_rows)
{
	for (size_t i = 0; i < nr_rows; i++) {
		if (miss_ratio(weighted, weighted->primary, hotspots->list.at[i]->self) > 1)
			report_caveat(
				report, "ratio-over-one",
				"a miss ratio over 100%% is sampling error, or the two events' samples land on different instructions");
	}
}

void list_heaviest_functions(struct table *table, struct report *report,
			     const struct hotspots *functions)
{
	const struct weighted_stacks *weighted = table->context;
	double whole = (double)weighted->values[weighted->primary].whole.weight;
	double least = table->is_excerpt ? LEAST_IN_EXCERPT * whole : 0;

	/* Callers without weight of their own would only pad a short list. */
	array_for_each(hotspot, &functions->list) {
		if ((double)(*hotspot)->self[weighted->primary].weight > least)
			table_add_row(table, *hotspot);
	}
	note_high_ratios(report, weighted, functions, MIN(table->rows.len, table->limit));
	add_hotspot_columns(table, BY_FUNCTION, true);
	add_own_code_columns(table);
}

static void note_ratios(struct report *report, const struct weighted_stacks *weighted,
			const struct hotspots *hotspots)
{
	const char *obstacle = miss_ratio_obstacle(weighted, weighted->primary);
	bool too_few = false;

	if (obstacle) {
		report_caveat(report, "no-miss-ratio", "%s has no miss ratio: %s",
			      weighted->values[weighted->primary].name, obstacle);
		return;
	}
	array_for_each(hotspot, &hotspots->list) {
		const struct stack_sum *self = (*hotspot)->self;

		too_few |= self[weighted->primary].weight &&
			   isnan(miss_ratio(weighted, weighted->primary, self));
	}
	if (too_few)
		report_caveat(
			report, "too-few-for-ratio",
			"a row with under %d samples of misses or of accesses has no miss ratio",
			RATIO_SAMPLES);
	note_high_ratios(report, weighted, hotspots, hotspots->list.len);
}

static void note_lines(struct report *report, const struct weighted_stacks *weighted,
		       const struct hotspots *hotspots)
{
	uint64_t shown = weighted->values[weighted->primary].shown.weight, unplaced = 0;

	array_for_each(hotspot, &hotspots->list) {
		if (!(*hotspot)->key->line)
			unplaced += (*hotspot)->self[weighted->primary].weight;
	}
	if (unplaced > shown / 10)
		report_caveat(
			report, "no-lines",
			"%.0f%% of the weight has no line, and is listed by function: build with -g, or install the debug files, and record again",
			100 * (double)unplaced / (double)MAX(shown, 1));
}

static int code_view(struct report *report, enum hotspot_by by)
{
	CLEANUP(weighted_stacks_free) struct weighted_stacks weighted = {};
	CLEANUP(hotspots_free) struct hotspots hotspots = {};
	CLEANUP(table_free) struct table table = report_table(report, &weighted);
	int ret = report_weigh(report, &weighted) ?: hotspots_build(&hotspots, &weighted, by);

	if (ret)
		return ret;
	if (hotspots.list.len && weights_are_sampled(&weighted) &&
	    is_miss(&weighted, weighted.primary))
		note_ratios(report, &weighted, &hotspots);
	if (by == BY_LINE)
		note_lines(report, &weighted, &hotspots);
	table.row_json = hotspot_to_json;
	add_hotspot_columns(&table, by, false);
	array_for_each(hotspot, &hotspots.list)
		table_add_row(&table, *hotspot);
	add_own_code_columns(&table);
	report_stacks_title(report, &weighted, by == BY_LINE ? "line" : "function");
	return report_write_table(
		report, &table,
		"Counts are of the code itself (self); total adds all that it calls.");
}

int functions_view(struct report *report)
{
	return code_view(report, BY_FUNCTION);
}

int lines_view(struct report *report)
{
	return code_view(report, BY_LINE);
}
