// SPDX-License-Identifier: BSD-2-Clause
/* The functions and lines views. */
#include <inttypes.h>
#include <math.h>

#include "output/report/listing.h"

#define BRIEF_FUNCTIONS 5

enum {
	SELF_SHARE,
	TOTAL_SHARE,
	SELF,
	TOTAL,
	SELF_STATE,
	TOTAL_STATE,
	SAMPLES,
	MISS_RATIO,
	FUNCTION,
	SHOWN_FUNCTION,
	FILE_PATH,
	FILE_NAME,
	SOURCE,
	LINE,
	SOURCE_AND_LINE,
	KERNEL,
	INLINED,
};

struct code_view {
	const struct weighted_stacks *weighted;
	enum hotspot_by by;
};

static struct cell shown_function(struct listing *listing, const struct hotspot *hotspot)
{
	CLEANUP(freep) char *text = NULL;

	if (!hotspot->inlined)
		return cell_text(hotspot->key->function);
	if (asprintf(&text, "%s (inlined)", hotspot->key->function) < 0)
		text = NULL;
	return listing_text(listing, text);
}

static struct cell source_and_line(struct listing *listing, const struct hotspot_key *key)
{
	CLEANUP(freep) char *text = NULL;

	if (!key->source || !key->line)
		return cell_text(key->source);
	if (asprintf(&text, "%s:%" PRIu32, key->source, key->line) < 0)
		text = NULL;
	return listing_text(listing, text);
}

static struct cell name_cell(struct listing *listing, const struct hotspot *hotspot, int id)
{
	const struct hotspot_key *key = hotspot->key;

	switch (id) {
	case SHOWN_FUNCTION:
		return shown_function(listing, hotspot);
	case FILE_PATH:
		return cell_text(key->file);
	case FILE_NAME:
		return key->file ? cell_text(basename(key->file)) : cell_blank();
	case SOURCE:
		return cell_text(key->source);
	case LINE:
		return key->line ? cell_id(key->line) : cell_absent();
	case SOURCE_AND_LINE:
		return source_and_line(listing, key);
	case KERNEL:
		return cell_flag(key->kernel);
	case INLINED:
		return cell_flag(hotspot->inlined);
	default:
		return cell_text(key->function);
	}
}

static struct cell hotspot_cell(struct listing *listing, const void *item,
				const struct listing_column *column)
{
	const struct weighted_stacks *weighted =
		((const struct code_view *)listing->context)->weighted;
	const struct hotspot *hotspot = *(const struct hotspot *const *)item;
	size_t series = column->arg;

	switch (column->id) {
	case SELF_SHARE:
		return cell_weight_share(weighted, series, hotspot->self[series]);
	case TOTAL_SHARE:
		return cell_weight_share(weighted, series, hotspot->total[series]);
	case SELF:
		return cell_weight(weighted, series, hotspot->self[series]);
	case TOTAL:
		return cell_weight(weighted, series, hotspot->total[series]);
	case SELF_STATE:
		return cell_state_name(hotspot->self[series].state);
	case TOTAL_STATE:
		return cell_state_name(hotspot->total[series].state);
	case SAMPLES:
		return cell_count(hotspot->self[series].samples);
	case MISS_RATIO:
		return cell_miss_ratio(weighted, series, hotspot->self);
	default:
		return name_cell(listing, hotspot, column->id);
	}
}

static bool is_miss(const struct weighted_stacks *weighted, size_t series)
{
	struct sample_type sample_type = weighted->values[series].sample_type;

	return sample_type.kind == SAMPLE_TYPE_EVENT &&
	       weighted->profile->snapshot->events[sample_type.event].role == ROLE_MISS;
}

static json_t *hotspot_to_json(const struct listing *listing, const void *item)
{
	const struct hotspot *hotspot = *(const struct hotspot *const *)item;
	const struct code_view *view = listing->context;
	const struct weighted_stacks *weighted = view->weighted;
	json_t *row = json_object(), *ratios = json_object();

	for (size_t i = 0; i < weighted->nr_values; i++) {
		if (is_miss(weighted, i))
			json_put_series(&ratios, &weighted->values[i],
					cell_to_json(cell_miss_ratio(weighted, i, hotspot->self)));
	}
	json_put(&row, "function", name_to_json(hotspot->key->function));
	json_put(&row, "file", name_to_json(hotspot->key->file));
	if (view->by == BY_LINE) {
		json_put(&row, "source", name_to_json(hotspot->key->source));
		json_put(&row, "line",
			 hotspot->key->line ? count_to_json(hotspot->key->line) : json_null());
	}
	json_put(&row, "kernel", json_boolean(hotspot->key->kernel));
	json_put(&row, "inlined", json_boolean(hotspot->inlined));
	json_put(&row, "self", weights_to_json(weighted, hotspot->self));
	json_put(&row, "total", weights_to_json(weighted, hotspot->total));
	json_put(&row, "self_states", states_to_json(weighted, hotspot->self));
	json_put(&row, "total_states", states_to_json(weighted, hotspot->total));
	json_put(&row, "samples", samples_to_json(weighted, hotspot->self));
	json_put(&row, "total_samples", samples_to_json(weighted, hotspot->total));
	json_put(&row, "miss_ratio", ratios);
	return row;
}

static void add_series_columns(struct listing *listing, const struct weighted_stacks *weighted,
			       size_t i)
{
	const char *name = weighted->values[i].name;
	bool primary = i == weighted->primary;
	bool shown = primary || (!listing->brief && weighted->values[i].whole.weight);

	listing_column(listing, SELF, i, shown ? name : NULL, "self", name,
		       primary ? FIT_WHOLE : FIT_DROP, .adds = true);
	listing_column(listing, TOTAL, i, .key = "total", .of = name);
	listing_column(listing, SAMPLES, i, primary ? "SAMPLES" : NULL, "samples", name,
		       .adds = true);
	if (is_miss(weighted, i) && !miss_ratio_obstacle(weighted, i))
		listing_column(listing, MISS_RATIO, i, primary ? "MISS RATIO" : NULL, "miss_ratio",
			       name);
}

static void add_columns(struct listing *listing, const struct code_view *view)
{
	const struct weighted_stacks *weighted = view->weighted;

	listing_column(listing, SELF_SHARE, weighted->primary, "SELF", .adds = true);
	listing_column(listing, TOTAL_SHARE, weighted->primary, "TOTAL");
	for (size_t i = 0; i < weighted->nr_values; i++)
		add_series_columns(listing, weighted,
				   (weighted->primary + i) % weighted->nr_values);
	if (view->by == BY_LINE) {
		listing_column(listing, SOURCE_AND_LINE, 0, "LINE", .fit = FIT_CUT_START);
		listing_column(listing, SOURCE, .key = "source");
		listing_column(listing, LINE, .key = "line");
	}
	listing_column(listing, SHOWN_FUNCTION, 0, "FUNCTION", .fit = FIT_CUT_END, .label = true);
	listing_column(listing, FUNCTION, .key = "function");
	listing_column(listing, FILE_NAME, 0, "FILE", .fit = FIT_DROP);
	listing_column(listing, FILE_PATH, .key = "file");
	listing_column(listing, KERNEL, .key = "kernel");
	listing_column(listing, INLINED, .key = "inlined");
	for (size_t i = 0; i < weighted->nr_values; i++) {
		if (weighted->values[i].sample_type.kind != SAMPLE_TYPE_RELOAD)
			continue;
		listing_column(listing, SELF_STATE, i, .key = "self_state",
			       .of = weighted->values[i].name);
		listing_column(listing, TOTAL_STATE, i, .key = "total_state",
			       .of = weighted->values[i].name);
	}
}

static struct listing listing_of(struct report *report, const struct code_view *view,
				 const struct hotspots *hotspots)
{
	return (struct listing){ .report = report,
				 .context = view,
				 LISTING_OF(&hotspots->list),
				 .cell = hotspot_cell,
				 .to_json = hotspot_to_json };
}

/* Among the first `nr_rows`. */
static void note_high_ratios(struct report *report, const struct weighted_stacks *weighted,
			     const struct hotspots *hotspots, size_t nr_rows)
{
	for (size_t i = 0; i < nr_rows; i++) {
		if (miss_ratio(weighted, weighted->primary, hotspots->list.at[i]->self) > 1)
			report_note(
				report, "ratio-over-one",
				"a miss ratio over 100%% is sampling error, or the two events' samples land on different instructions");
	}
}

int print_brief_functions(struct report *report, const struct weighted_stacks *weighted,
			  const struct hotspots *functions)
{
	const struct code_view view = { weighted, BY_FUNCTION };
	CLEANUP(listing_free) struct listing listing = listing_of(report, &view, functions);

	listing.brief = true;
	listing.top = BRIEF_FUNCTIONS;
	/* Callers without weight of their own would only pad a short list. */
	while (listing.nr_items &&
	       !functions->list.at[listing.nr_items - 1]->self[weighted->primary].weight)
		listing.nr_items--;
	note_high_ratios(report, weighted, functions, MIN(listing.nr_items, listing.top));
	add_columns(&listing, &view);
	return listing_print(&listing);
}

static void note_ratios(struct report *report, const struct weighted_stacks *weighted,
			const struct hotspots *hotspots)
{
	const char *obstacle = miss_ratio_obstacle(weighted, weighted->primary);
	bool too_few = false;

	if (obstacle) {
		report_note(report, "no-miss-ratio", "%s has no miss ratio: %s",
			    weighted->values[weighted->primary].name, obstacle);
		return;
	}
	array_for_each(hotspot, &hotspots->list) {
		const struct stack_sum *self = (*hotspot)->self;

		too_few |= self[weighted->primary].weight &&
			   isnan(miss_ratio(weighted, weighted->primary, self));
	}
	if (too_few)
		report_note(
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
		report_note(
			report, "no-lines",
			"%.0f%% of the weight has no line, and is listed by function: build with -g, or install the debug files, and record again",
			100 * (double)unplaced / (double)MAX(shown, 1));
}

static int code_view(struct report *report, enum hotspot_by by)
{
	CLEANUP(weighted_stacks_free) struct weighted_stacks weighted = {};
	CLEANUP(hotspots_free) struct hotspots hotspots = {};
	CLEANUP(listing_free) struct listing listing = {};
	const struct code_view view = { &weighted, by };
	int ret = report_weigh(report, &weighted) ?: hotspots_build(&hotspots, &weighted, by);

	if (ret)
		return ret;
	if (hotspots.list.len && is_miss(&weighted, weighted.primary))
		note_ratios(report, &weighted, &hotspots);
	if (by == BY_LINE)
		note_lines(report, &weighted, &hotspots);
	listing = listing_of(report, &view, &hotspots);
	add_columns(&listing, &view);
	ret = listing_check(&listing);
	if (ret)
		return ret;
	report_stacks_title(report, &weighted, by == BY_LINE ? "line" : "function");
	ret = listing_print(&listing);
	if (!ret && hotspots.list.len)
		report_legend(
			report,
			"Counts are of the code itself (self); total adds all that it calls.");
	return ret;
}

int functions_view(struct report *report)
{
	return code_view(report, BY_FUNCTION);
}

int lines_view(struct report *report)
{
	return code_view(report, BY_LINE);
}
