// SPDX-License-Identifier: BSD-2-Clause
#include <math.h>

#include "analysis/field_sums.h"
#include "output/diff/diff_table.h"
#include "output/fields_obstacle.h"
#include "output/html/document.h"
#include "output/report/folded.h"

/* The shares of two profiles that have debug information may differ this much without a word. */
#define LIKE_COVERAGE 0.25

const char *const diff_by_names[] = {
	[DIFF_BY_FUNCTION] = "function", [DIFF_BY_STACK] = "stack", [DIFF_BY_PROCESS] = "process",
	[DIFF_BY_CGROUP] = "cgroup",	 [DIFF_BY_LINE] = "line",   [DIFF_BY_FIELD] = "field",
};

#define say_over(comparison, ...)                                                              \
	snprintf((comparison)->outcome->over_limit, sizeof((comparison)->outcome->over_limit), \
		 __VA_ARGS__)

/* The gate on absolute weights: the growth of the total. */
static void limit_total(struct comparison *comparison, struct gate *gate)
{
	const struct delta *delta = &comparison->total.delta;
	const char *name = compared_value(comparison)->name;
	double limit = gate->percent;

	if (gate_judge(gate, delta->by / (double)comparison->total.weights[OLD].weight,
		       delta->verdict) != GATE_OVER)
		return;
	if (isnan(delta->relative))
		say_over(comparison, "%s grew from nothing, over the limit of %g%%", name, limit);
	else
		say_over(comparison, "%s grew by %.1f%%, over the limit of %g%%", name,
			 100 * delta->relative, limit);
}

static const char *row_name(const struct diff_row *row)
{
	const struct stack *stack = row->site ? row->site->stack : NULL;

	if (stack)
		return stack_depth(stack) ? stack_frame(stack, 0)->lines[0].function
					  : stack_marker(stack);
	return row->name ?: kind_label(row->kind) ?: "no cgroup";
}

/* The gate on shares, whose total cannot grow: the points that any one row gained. */
static void limit_shares(struct comparison *comparison, const struct diff_rows *rows,
			 struct gate *gate)
{
	double worst = 0;

	array_for_each(row, &rows->list) {
		const struct delta *deltas[] = { &(*row)->self.delta,
						 &details_of(*row)->total.delta };

		for (size_t i = 0; i < ARRAY_SIZE(deltas); i++) {
			double gain = deltas[i]->by / (double)rows->model.whole[NEW];

			if (gate_judge(gate, gain, deltas[i]->verdict) != GATE_OVER ||
			    gain <= worst)
				continue;
			worst = gain;
			say_over(
				comparison,
				"the share of %s%.200s in %s grew by %.1f points, over the limit of %g",
				rows->by == DIFF_BY_STACK ? "a stack that ends in " : "",
				row_name(*row), compared_value(comparison)->name, 100 * gain,
				gate->percent);
		}
	}
}

static int apply_limit(struct comparison *comparison, const struct diff_rows *rows,
		       struct cacheblame_error *err)
{
	struct gate gate = { .percent = comparison->request->fail_over };

	if (gate.percent < 0)
		return 0;
	if (comparison->sampled.reload)
		return with_remedy(
			err,
			fail_usage(err,
				   "--fail-over cannot judge reload, whose error is not known"),
			"try: --value misses");
	if (comparison->request->normalise)
		limit_shares(comparison, rows, &gate);
	else
		limit_total(comparison, &gate);
	if (gate.in_noise && !gate.over)
		must_warn(
			&comparison->outcome->warnings, "limit-in-noise",
			"a growth over the limit is within noise, and does not fail; record for longer, or with a shorter period (-c)");
	return 0;
}

static int write_folded(const struct comparison *comparison, FILE *file)
{
	double scale = comparison->request->normalise ? comparison->sampled.scale : 0;
	const struct folded_column columns[] = {
		{ &comparison->sides[OLD].stacks, scale, comparison->command },
		{ &comparison->sides[NEW].stacks, 0, comparison->command },
	};

	folded_write(file, columns, ARRAY_SIZE(columns));
	return 0;
}

static int write_rows_block(const struct comparison *comparison, FILE *file, enum diff_by by)
{
	CLEANUP(diff_rows_free) struct diff_rows rows = {};
	CLEANUP(diff_table_free) struct diff_table diff = {};

	diff_rows_build(&rows, comparison, by);
	diff_table_open(&diff, comparison, &rows, FORMAT_HTML);
	return document_table(file, diff_by_names[by], &diff.table);
}

/* The rows by process in full, so that the graph gives each command the verdict of its row. */
static int write_commands_block(const struct comparison *comparison, FILE *file)
{
	CLEANUP(fclosep) FILE *block = document_block(file, "commands");
	CLEANUP(diff_rows_free) struct diff_rows rows = {};
	CLEANUP(diff_table_free) struct diff_table diff = {};

	diff_rows_build(&rows, comparison, DIFF_BY_PROCESS);
	diff_table_open(&diff, comparison, &rows, FORMAT_JSON);
	diff.table.head = json_pack("{ss}", "by", diff_by_names[DIFF_BY_PROCESS]);
	return table_write_json(&diff.table, block);
}

static json_t *names_to_json(const char *const *names, size_t count)
{
	json_t *array = json_array();

	for (size_t i = 0; i < count; i++)
		json_push(&array, name_to_json(names[i]));
	return array;
}

/* For each call: the old and the new weight, their states as reload, the noise and the verdict. */
static int write_changes_block(const struct comparison *comparison, FILE *file)
{
	CLEANUP(fclosep) FILE *block = document_block(file, "changes");
	struct noise_model model = comparison->sampled;
	struct json_rows rows;

	model.nr_rows = comparison->tree.calls.len;
	rows = json_rows_begin(block,
			       json_pack("{sf so sb so so}", "scale", model.scale, "whole",
					 count_to_json(model.whole[NEW]), "is_reload", model.reload,
					 "states", names_to_json(figure_state_names, FIGURE_STATES),
					 "verdicts", names_to_json(delta_verdict_names, VERDICTS)),
			       "rows");
	for (size_t i = 0; i < comparison->tree.calls.len; i++) {
		const struct stack_sum *total = comparison->calls[i].total;
		struct delta delta = delta_of(total, &model);

		json_rows_add(&rows,
			      json_pack("[ooiioi]", count_to_json(total[OLD].weight),
					count_to_json(total[NEW].weight), weight_state(&total[OLD]),
					weight_state(&total[NEW]),
					count_to_json(whole_number(delta.noise)), delta.verdict));
	}
	return json_rows_end(&rows);
}

static bool has_fields(const struct comparison *comparison, enum side side)
{
	const struct weighted_stacks *stacks = &comparison->sides[side].stacks;

	return value_has_fields(stacks, stacks->primary);
}

/* Weight that only one side can resolve would pass for a change of the fields. */
static int check_fields(struct comparison *comparison, struct cacheblame_error *err)
{
	double resolved[SIDES] = {};

	for (enum side side = OLD; side < SIDES; side++) {
		const struct weighted_stacks *stacks = &comparison->sides[side].stacks;
		CLEANUP(field_sums_free) struct field_sums fields = {};
		char obstacle[OBSTACLE_SIZE];
		uint64_t lacking;

		if (fields_obstacle(stacks, obstacle))
			return fail(err, -ENODATA, "%s: %s", comparison->request->paths[side],
				    obstacle);
		if (field_sums_build(&fields, stacks))
			return -ENOMEM;
		lacking = fields.by_gap[GAP_NOT_RECORDED] + fields.by_gap[GAP_NO_DEBUG_INFO] +
			  fields.by_gap[GAP_SPLIT_DWARF] + fields.by_gap[GAP_TOO_COSTLY];
		resolved[side] =
			1 - (double)lacking /
				    (double)MAX(stacks->values[stacks->primary].shown.weight, 1);
	}
	if (fabs(resolved[OLD] - resolved[NEW]) <= LIKE_COVERAGE)
		return 0;
	return warnings_add(
		&comparison->outcome->warnings, "fields-differ",
		"debug information covers %.0f%% of the old weight and %.0f%% of the new, so a field may change for that reason alone",
		100 * resolved[OLD], 100 * resolved[NEW]);
}

static int write_page(const struct comparison *comparison, const struct diff_rows *rows, FILE *file)
{
	int ret = document_begin(file, "diff", diff_to_json(comparison, rows))
		      ?: write_rows_block(comparison, file, DIFF_BY_FUNCTION)
		      ?: write_rows_block(comparison, file, DIFF_BY_LINE)
		      ?: (has_fields(comparison, OLD) && has_fields(comparison, NEW) ? write_rows_block(comparison, file, DIFF_BY_FIELD) : document_value(file, "field", json_null()))
		      ?: write_rows_block(comparison, file, DIFF_BY_PROCESS)
		      ?: write_rows_block(comparison, file, DIFF_BY_CGROUP)
		      ?: write_commands_block(comparison, file)
		      ?: document_calls(file, &comparison->tree)
		      ?: write_changes_block(comparison, file);

	if (!ret)
		document_end(file);
	return ret;
}

static int write_result(struct comparison *comparison, const struct diff_rows *rows,
			const struct output *out, struct cacheblame_error *err)
{
	if (out->format == FORMAT_FOLDED)
		return write_folded(comparison, out->file);
	if (out->format != FORMAT_HTML)
		return diff_rows_write(comparison, rows, out, err);
	comparison_build_tree(comparison);
	return write_page(comparison, rows, out->file);
}

int diff_write(const struct diff_request *request, const struct output *out,
	       struct diff_outcome *outcome, struct cacheblame_error *err)
{
	CLEANUP(comparison_free)
	struct comparison comparison = { .request = request, .outcome = outcome };
	CLEANUP(diff_rows_free) struct diff_rows rows = {};
	int ret = comparison_open(&comparison, err)
			  ?: (request->by == DIFF_BY_FIELD ? check_fields(&comparison, err) : 0);

	if (ret)
		return ret;
	diff_rows_build(&rows, &comparison, request->by);
	ret = apply_limit(&comparison, &rows, err) ?: write_result(&comparison, &rows, out, err);
	return ret == -ENOMEM ? fail_no_memory(err) : ret;
}
