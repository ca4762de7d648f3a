// SPDX-License-Identifier: BSD-2-Clause
/* A comparison's table, with what stands around it in text and in JSON. */
#include <math.h>

#include "base/duration.h"
#include "output/diff/diff_table.h"
#include "output/heading.h"
#include "output/report/envelope.h"

#define SHOWN_STACKS 10

static json_t *side_to_json(const struct comparison *comparison, enum side side)
{
	const struct compared_profile *one = &comparison->sides[side];
	json_t *object = json_object();

	json_put_profile(&object, one->profile, &one->caveats);
	json_put(&object, "path", name_to_json(comparison->request->paths[side]));
	return object;
}

static json_t *limit_to_json(const struct comparison *comparison)
{
	const char *reason = comparison->outcome->over_limit;

	if (comparison->request->fail_over < 0)
		return json_null();
	return json_pack("{sfsbso}", "percent", comparison->request->fail_over, "over", *reason,
			 "reason", name_to_json(*reason ? reason : NULL));
}

json_t *diff_to_json(const struct comparison *comparison, const struct diff_rows *rows)
{
	const struct stack_value *value = compared_value(comparison);
	json_t *object = json_pack("{siss}", "schema", JSON_SCHEMA, "by", diff_by_names[rows->by]);

	json_put(&object, "value", name_to_json(value->name));
	json_put(&object, "unit", json_string(value->is_time ? "nanoseconds" : "count"));
	json_put(&object, "normalised", json_boolean(comparison->request->normalise));
	json_put(&object, "scale", real_to_json(rows->model.scale));
	json_put(&object, "old", side_to_json(comparison, OLD));
	json_put(&object, "new", side_to_json(comparison, NEW));
	json_put(&object, "total", diff_total_to_json(comparison));
	json_put(&object, "limit", limit_to_json(comparison));
	json_put(&object, "warnings", warnings_to_json(&comparison->outcome->warnings));
	return object;
}

static void print_side(const struct diff_table *whole, const struct output *out, enum side side)
{
	const struct comparison *comparison = whole->comparison;
	const struct compared_profile *one = &comparison->sides[side];
	const struct stack_sum *total = &comparison->total.weights[side];
	struct cell cell = diff_weight_cell(whole, total);
	bool simulated = one->snapshot->events[one->sample_type.event].source == SOURCE_SIMULATED;
	bool filtered = one->profile->filtered || one->profile->has_focus;
	char text[CELL_TEXT_SIZE], basis[CELL_TEXT_SIZE + 16] = "counted";

	if (!comparison->owned.exact)
		snprintf(basis, sizeof(basis), "from %s %s",
			 count_text(simulated ? total->weight : total->samples),
			 simulated ? "events" : "samples");
	print_paragraph(out, side == OLD ? "old: " : "new: ", "%s in %s, %s%s%s (%s)",
			cell.type == CELL_ABSENT ? "unknown" : cell_format(cell, text),
			duration_text(one->snapshot->duration_ns), basis,
			simulated ? ", simulated" : "", filtered ? ", filtered" : "",
			comparison->request->paths[side]);
}

static void print_head(const struct comparison *comparison, const struct output *out,
		       enum diff_by by)
{
	const struct diff_table whole = { .comparison = comparison, .model = &comparison->owned };
	const struct old_new *total = &comparison->total;
	bool normalised = comparison->request->normalise;
	char change[CELL_TEXT_SIZE], relative[CELL_TEXT_SIZE];

	print_title(out, "Change in %s by %s%s", compared_value(comparison)->name,
		    diff_by_names[by], normalised ? ", as shares of each profile" : "");
	print_side(&whole, out, OLD);
	print_side(&whole, out, NEW);
	if (!isnan(total->delta.by) && (!normalised || comparison->sides[NEW].profile->has_focus))
		print_paragraph(out, "all: ", "%s (%s)%s",
				cell_format(diff_change_cell(&whole, &total->delta), change),
				isnan(total->delta.relative)
					? "from nothing"
					: cell_format(diff_relative_cell(&total->delta), relative),
				total->delta.verdict == VERDICT_SAME ? ", within noise" : "");
	fputc('\n', out->file);
}

static void print_legend(const struct output *out, const struct diff_rows *rows)
{
	fputc('\n', out->file);
	print_paragraph(
		out, "", "%s%s",
		rows->by == DIFF_BY_FUNCTION
			? "Figures are of the code itself; total is the change with all that it calls. "
		: rows->by == DIFF_BY_LINE
			? "Lines are matched by their distance from the start of their function. "
			: "",
		rows->model.reload
			? "Reload is an estimate, so its changes are not judged; " RELOAD_MARKS
			: "Noise is the largest change that sampling explains; runs may differ by more.");
}

int diff_rows_write(const struct comparison *comparison, const struct diff_rows *rows,
		    const struct output *out, struct cacheblame_error *err)
{
	CLEANUP(diff_table_free) struct diff_table diff = {};
	int ret;

	diff_table_open(&diff, comparison, rows, out->format);
	ret = table_sort_by(&diff.table, out->sort, err);
	if (ret)
		return ret;
	if (out->format == FORMAT_JSON)
		diff.table.head = diff_to_json(comparison, rows);
	if (out->format != FORMAT_TABLE)
		return table_write(&diff.table, out);
	diff.table.limit = rows->by == DIFF_BY_STACK && !out->top ? SHOWN_STACKS : output_top(out);
	print_head(comparison, out, rows->by);
	ret = table_write(&diff.table, out);
	if (!ret && rows->list.len)
		print_legend(out, rows);
	return ret;
}
