// SPDX-License-Identifier: BSD-2-Clause
#include <math.h>

#include "output/diff/comparison.h"
#include "output/html/document.h"
#include "output/report/folded.h"

const char *const diff_by_names[] = {
	[DIFF_BY_FUNCTION] = "function",
	[DIFF_BY_STACK] = "stack",
	[DIFF_BY_PROCESS] = "process",
	[DIFF_BY_CGROUP] = "cgroup",
};

#define say_over(comparison, ...)                                                              \
	snprintf((comparison)->outcome->over_limit, sizeof((comparison)->outcome->over_limit), \
		 __VA_ARGS__)

/* The gate on absolute weights: the growth of the total. Returns whether noise hides one. */
static bool limit_total(struct comparison *comparison)
{
	const struct shift *shift = &comparison->total.shift;
	const char *name = compared_series(comparison)->name;
	double limit = comparison->request->fail_over;

	if (!(100 * shift->by > limit * (double)comparison->total.amounts[OLD].sum.weight))
		return false;
	if (shift->verdict != SHIFT_HIGHER)
		return true;
	if (isnan(shift->relative))
		say_over(comparison, "%s grew from nothing, over the limit of %g%%", name, limit);
	else
		say_over(comparison, "%s grew by %.1f%%, over the limit of %g%%", name,
			 100 * shift->relative, limit);
	return false;
}

static const char *row_name(const struct comparison *comparison, const struct diff_row *row)
{
	const struct path_tree *tree = &comparison->tree;

	if (row->call != CALL_ROOT)
		return tree->names.at[tree->calls.at[row->call].name];
	return row->name ?: kind_label(row->kind) ?: "no cgroup";
}

/* The gate on shares, whose total cannot grow: the points that any one row gained. */
static bool limit_shares(struct comparison *comparison, const struct diff_rows *rows)
{
	double limit = comparison->request->fail_over, worst = limit;
	bool hidden = false;

	array_for_each(row, &rows->list) {
		const struct shift *shifts[] = { &(*row)->self.shift, &(*row)->total.shift };

		for (size_t i = 0; i < ARRAY_SIZE(shifts); i++) {
			double points = 100 * shifts[i]->by / (double)rows->yardstick.whole[NEW];

			hidden |= points > limit && shifts[i]->verdict != SHIFT_HIGHER;
			if (points <= worst || shifts[i]->verdict != SHIFT_HIGHER)
				continue;
			worst = points;
			say_over(
				comparison,
				"the share of %s%.200s in %s grew by %.1f points, over the limit of %g",
				rows->by == DIFF_BY_STACK ? "a stack that ends in " : "",
				row_name(comparison, *row), compared_series(comparison)->name,
				points, limit);
		}
	}
	return hidden;
}

static int apply_limit(struct comparison *comparison, const struct diff_rows *rows,
		       struct cacheblame_error *err)
{
	bool hidden;

	if (comparison->request->fail_over < 0)
		return 0;
	if (comparison->sampled.reload)
		return with_remedy(
			err,
			fail_usage(err,
				   "--fail-over cannot judge reload, whose error is not known"),
			"try: --value misses");
	hidden = comparison->request->normalise ? limit_shares(comparison, rows)
						: limit_total(comparison);
	if (!hidden || *comparison->outcome->over_limit)
		return 0;
	return warnings_add(
		&comparison->outcome->warnings, "limit-in-noise",
		"a growth over the limit is within noise, and does not fail; record for longer, or with a shorter period (-c)");
}

static int write_folded(const struct comparison *comparison, FILE *file)
{
	double scale = comparison->request->normalise ? comparison->sampled.scale : 0;
	const struct folded_column columns[] = {
		{ &comparison->weighings[OLD], scale, comparison->command },
		{ &comparison->weighings[NEW], 0, comparison->command },
	};

	return folded_write(file, columns, ARRAY_SIZE(columns));
}

static int write_rows_block(struct comparison *comparison, FILE *file, enum diff_by by)
{
	CLEANUP(fclosep) FILE *block = document_block(file, diff_by_names[by]);
	CLEANUP(diff_rows_free) struct diff_rows rows = {};

	if (!block || diff_rows_build(&rows, comparison, by))
		return -ENOMEM;
	return diff_rows_write(comparison, &rows,
			       &(struct output){ .file = block, .format = FORMAT_JSON });
}

/* For each call: the old and the new weight, their states as reload, the noise and the verdict. */
static int write_changes_block(const struct comparison *comparison, FILE *file)
{
	CLEANUP(fclosep) FILE *block = document_block(file, "changes");
	struct yardstick yardstick = comparison->sampled;
	struct json_rows rows;

	if (!block)
		return -ENOMEM;
	yardstick.nr_rows = comparison->tree.calls.len;
	rows = json_rows_begin(block,
			       json_pack("{sfsosb}", "scale", yardstick.scale, "whole",
					 count_to_json(yardstick.whole[NEW]), "is_reload",
					 yardstick.reload),
			       "rows");
	for (size_t i = 0; i < comparison->tree.calls.len; i++) {
		const struct amount *total = comparison->calls[i].total;
		struct shift shift = shift_of(total, &yardstick);

		json_rows_add(&rows,
			      json_pack("[ooiioi]", count_to_json(total[OLD].sum.weight),
					count_to_json(total[NEW].sum.weight),
					amount_state(&total[OLD]), amount_state(&total[NEW]),
					count_to_json(whole_number(shift.noise)), shift.verdict));
	}
	return json_rows_end(&rows);
}

static int write_page(struct comparison *comparison, FILE *file)
{
	int ret;

	document_begin(file);
	ret = document_value(file, "page", json_pack("{ssss}", "kind", "diff", "version", CACHEBLAME_VERSION))
		      ?: write_rows_block(comparison, file, DIFF_BY_FUNCTION)
		      ?: write_rows_block(comparison, file, DIFF_BY_PROCESS)
		      ?: write_rows_block(comparison, file, DIFF_BY_CGROUP)
		      ?: document_calls(file, &comparison->tree)
		      ?: write_changes_block(comparison, file);
	if (!ret)
		document_end(file);
	return ret;
}

static int write_result(struct comparison *comparison, const struct diff_rows *rows,
			const struct output *out)
{
	if (out->format == FORMAT_FOLDED)
		return write_folded(comparison, out->file);
	if (out->format == FORMAT_HTML)
		return write_page(comparison, out->file);
	return diff_rows_write(comparison, rows, out);
}

int diff_write(const struct diff_request *request, const struct output *out,
	       struct diff_outcome *outcome, struct cacheblame_error *err)
{
	CLEANUP(comparison_free)
	struct comparison comparison = { .request = request, .outcome = outcome };
	CLEANUP(diff_rows_free) struct diff_rows rows = {};
	int ret = comparison_open(&comparison, err)
			  ?: diff_rows_build(&rows, &comparison, request->by)
			  ?: apply_limit(&comparison, &rows, err) ?: write_result(&comparison, &rows, out);

	return ret == -ENOMEM ? fail_no_memory(err) : ret;
}
