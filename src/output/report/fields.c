// SPDX-License-Identifier: BSD-2-Clause
/* The fields view. */
#include <inttypes.h>

#include "output/field_names.h"
#include "output/fields_obstacle.h"
#include "output/report/layouts.h"
#include "output/report/view.h"

/* Above this share of the weight, a gap that the user can close gets a note. */
#define NOTABLE_GAP 0.1
#define NOTABLE_FETCHES 0.02

static const void *field_of(const void *row)
{
	return &((const struct field_sum *)row)->field;
}

static const void *sums_of(const void *row)
{
	return ((const struct field_sum *)row)->sums;
}

static struct cell offset(const struct cell_source *source)
{
	const struct data_field *field = source->row;
	const struct data_member *member = data_field_member(field);

	if (field->member == PAYLOAD)
		return cell_id((int64_t)field->layout->size);
	return field->gap ? cell_blank() : cell_id(member ? (int64_t)member->offset : 0);
}

static struct cell size(const struct cell_source *source)
{
	const struct data_field *field = source->row;
	const struct data_member *member = data_field_member(field);

	return field->gap || field->member == PAYLOAD
		       ? cell_blank()
		       : cell_id((int64_t)(member ? member->size : field->layout->size));
}

/* The samples of another event may be skidded, and would be charged to the wrong field. */
static struct cell weight(const struct cell_source *source)
{
	return value_has_fields(source->context, source->arg) ? weight_cell(source) : cell_absent();
}

static struct cell samples(const struct cell_source *source)
{
	return value_has_fields(source->context, source->arg) ? weight_samples_cell(source)
							      : cell_absent();
}

/* The host of inlined calls, since those that touch memory are mostly accessors. */
static struct cell function(const struct cell_source *source)
{
	const struct location *leaf = ((const struct field_sum *)source->row)->heaviest;

	return leaf ? cell_text(leaf->lines[leaf->nr_lines - 1].function) : cell_blank();
}

static void add_columns(struct table *table, const struct weighted_stacks *weighted)
{
	table_column(table, WEIGHT_SHARE_COLUMN, .cell = weight_share_cell,
		     .arg = weighted->primary, .part = sums_of);
	for (size_t n = 0; n < weighted->nr_values; n++) {
		size_t i = (weighted->primary + n) % weighted->nr_values;
		const char *name = weighted->values[i].name;

		table_column(table, name, "", weight, i, name, "counts.*", .part = sums_of,
			     .alias = "misses count", .adds = true,
			     .hidden = n || weighted->values[i].is_share,
			     .importance = IMPORTANCE_HIGH);
		table_column(table, SAMPLES_COLUMN, .cell = samples, .arg = i, .of = name,
			     .part = sums_of, .importance = IMPORTANCE_LOW,
			     .hidden = n || !weights_are_sampled(weighted));
	}
	table_column(table, "OFFSET", "offset", offset, .part = field_of,
		     .help = "the member's first byte in its type", .importance = IMPORTANCE_HIGH);
	table_column(table, "SIZE", "size", size, .part = field_of, .help = "in bytes",
		     .importance = IMPORTANCE_MEDIUM);
	add_field_columns(table, field_of);
	table_column(table, "HOTTEST IN", "hottest_in", function, .fit = FIT_CUT_END,
		     .tone = TONE_FAINT, .importance = IMPORTANCE_LOW,
		     .help = "the function of the instruction with most of this weight");
}

static void note_gaps(struct report *report, const struct field_sums *fields, uint64_t shown)
{
	static const char *const remedies[FIELD_GAPS] = {
		[GAP_NO_DEBUG_INFO] = "build with -g, or install the debug files, and record again",
		[GAP_SPLIT_DWARF] = "build without -gsplit-dwarf, and record again",
		[GAP_UNTYPED] =
			"it is assembly code, or uses casts, or the compiler removed the variable, or it was built with -g1",
		[GAP_NOT_RECORDED] = "an earlier release recorded it, or another tool saved it",
	};

	for (int gap = 0; gap < FIELD_GAPS; gap++) {
		double share = (double)fields->by_gap[gap] / (double)MAX(shown, 1);

		if (remedies[gap] && share > NOTABLE_GAP)
			report_caveat(report, "fields-unresolved",
				      "%.0f%% of the weight is unresolved because %s; %s%s",
				      100 * share, field_gaps[gap].reason,
				      gap == GAP_UNTYPED ? "perhaps " : "", remedies[gap]);
	}
}

/* Instructions that access data are fetched too, and no sample says which of the two missed. */
static void note_fetches(struct report *report, const struct field_sums *fields, uint64_t shown)
{
	const struct event_info *event = &report->snapshot->events[report->sample_type.event];
	double share = (double)fields->by_gap[GAP_NO_ACCESS] / (double)MAX(shown, 1);

	if (share > NOTABLE_FETCHES)
		report_caveat(
			report, "fields-include-fetches",
			"%.0f%% of %s came from fetching instructions that access no data, and up to as much again may be charged to fields%s",
			100 * share, event->name,
			event->source == SOURCE_SIMULATED
				? "; --value LLC-load-misses has only data"
				: "");
}

static json_t *head_to_json(const struct report *report, const struct weighted_stacks *weighted,
			    const struct field_sums *fields)
{
	uint64_t shown = weighted->values[weighted->primary].shown.weight;
	json_t *head = report_to_json(report);

	json_put(&head, "resolved",
		 fields->list.len ? real_to_json((double)fields->by_gap[GAP_NONE] / (double)shown)
				  : json_null());
	json_put(&head, "layouts", layouts_to_json(weighted, fields));
	return head;
}

int fields_view(struct report *report)
{
	CLEANUP(weighted_stacks_free) struct weighted_stacks weighted = {};
	CLEANUP(field_sums_free) struct field_sums fields = {};
	CLEANUP(table_free) struct table table = report_table(report, &weighted);
	char obstacle[OBSTACLE_SIZE], legend[320], share[CELL_TEXT_SIZE];
	int ret = report_weigh(report, &weighted) ?: field_sums_build(&fields, &weighted);
	uint64_t shown = weighted.values[weighted.primary].shown.weight;

	if (ret)
		return ret;
	if (fields_obstacle(&weighted, obstacle))
		report_caveat(report, "no-fields", "%s", obstacle);
	note_gaps(report, &fields, shown);
	note_fetches(report, &fields, shown);
	add_columns(&table, &weighted);
	array_for_each(sum, &fields.list) {
		if ((*sum)->sums[weighted.primary].weight || !is_for_people(report->out))
			table_add_row(&table, *sum);
	}
	report_stacks_title(report, &weighted, "field");
	if (report->out->format == FORMAT_JSON || report->out->format == FORMAT_HTML) {
		table.head = head_to_json(report, &weighted, &fields);
		if (!table.head)
			return -ENOMEM;
	}
	snprintf(
		legend, sizeof(legend),
		"%s of the weight has a type; brackets say why the rest has none. Of members that share a line or a page, only the first to be used is charged. Types are the declared ones, whatever they were cast to.",
		cell_format(cell_share((double)fields.by_gap[GAP_NONE], (double)shown), share));
	ret = report_write_table(report, &table, legend);
	return ret || !report_is_table(report) ? ret
					       : print_layouts(report->out, &weighted, &fields);
}
