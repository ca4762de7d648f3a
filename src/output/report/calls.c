// SPDX-License-Identifier: BSD-2-Clause
/* The calls view: a function between its callers and its callees. */
#include "analysis/calls.h"

#include <inttypes.h>

#include "output/report/view.h"

/* Without --function, and at most. */
#define USUAL_FUNCTIONS 3
#define FUNCTION_LIMIT 20

struct chosen_functions {
	const struct hotspot *at[FUNCTION_LIMIT];
	size_t len;
};

static const char *const relation_names[] = {
	[CALL_FROM_CALLER] = "caller",
	[CALL_OF_SELF] = "self",
	[CALL_TO_CALLEE] = "callee",
};

static const struct call_key *key_of(const struct cell_source *source)
{
	return ((const struct call_sum *)source->row)->key;
}

static const void *sums_of(const void *row)
{
	return ((const struct call_sum *)row)->sums;
}

static struct cell function(const struct cell_source *source)
{
	return cell_text(key_of(source)->function->key->function);
}

static struct cell file(const struct cell_source *source)
{
	return cell_text(key_of(source)->function->key->file);
}

static struct cell relation(const struct cell_source *source)
{
	return cell_text(relation_names[key_of(source)->relation]);
}

static struct cell other(const struct cell_source *source)
{
	return cell_text(key_of(source)->other);
}

static struct cell inlined(const struct cell_source *source)
{
	return cell_flag(((const struct call_sum *)source->row)->inlined);
}

static struct cell source_path(const struct cell_source *source)
{
	return cell_text(key_of(source)->source);
}

static struct cell line(const struct cell_source *source)
{
	return key_of(source)->line ? cell_id(key_of(source)->line) : cell_absent();
}

static struct cell place(const struct cell_source *source)
{
	const struct call_key *key = key_of(source);

	if (key->relation == CALL_OF_SELF)
		return cell_blank();
	if (!key->source || !key->line)
		return cell_absent();
	return table_text(source->table, "%s:%" PRIu32 "%s", basename(key->source), key->line,
			  ((const struct call_sum *)source->row)->inlined ? " (inlined)" : "");
}

/* One of several functions' tables has no column for the function, and its rows add up. */
static void add_columns(struct table *table, bool of_one)
{
	add_sample_columns(table, sums_of);
	array_for_each(column, &table->columns) {
		column->adds &= of_one;
		if (column->importance == IMPORTANCE_LOW)
			column->title = NULL;
	}
	table_column(table, "OF", "function", function, .hidden = of_one, .fit = FIT_CUT_END);
	table_column(table, NULL, "file", file);
	table_column(table, "RELATION", "relation", relation);
	table_column(table, "FUNCTION", "other", other, .fit = FIT_CUT_END, .label = true,
		     .importance = IMPORTANCE_KEY);
	table_column(table, "CALL AT", NULL, place, .fit = FIT_CUT_START,
		     .importance = IMPORTANCE_HIGH);
	table_column(table, NULL, "source", source_path);
	table_column(table, NULL, "line", line);
	table_column(table, NULL, "inlined", inlined);
}

/* Callers have a table of their own, so that --top leaves some of both. */
static int print_side(const struct report *report, const struct weighted_stacks *weighted,
		      const struct calls *calls, const struct hotspot *of, bool callers)
{
	CLEANUP(table_free) struct table table = report_table(report, weighted);
	int ret;

	add_columns(&table, true);
	array_for_each(call, &calls->list) {
		if ((*call)->key->function == of &&
		    ((*call)->key->relation == CALL_FROM_CALLER) == callers)
			table_add_row(&table, *call);
	}
	ret = table_sort_by(&table, report->out->sort, report->err)
		      ?: table_write(&table, report->out);
	if (table.rows.len)
		fputc('\n', report->out->file);
	return ret;
}

static int print_functions(struct report *report, const struct weighted_stacks *weighted,
			   const struct calls *calls, const struct chosen_functions *chosen)
{
	int ret = 0;

	report_print_title(report);
	for (size_t i = 0; !ret && i < chosen->len; i++) {
		const struct hotspot *of = chosen->at[i];
		struct cell total = cell_weight_share(weighted, weighted->primary,
						      of->total[weighted->primary]);
		char share[CELL_TEXT_SIZE];

		print_title(report->out, "%s: %s with all that it calls", of->key->function,
			    cell_format(total, share));
		ret = print_side(report, weighted, calls, of, true)
			      ?: print_side(report, weighted, calls, of, false);
	}
	return ret;
}

static void choose(struct chosen_functions *chosen, struct report *report,
		   const struct hotspots *all, size_t primary)
{
	const struct function_set *wanted = &report->profile->focus_functions;
	size_t limit = dict_len(wanted) ? FUNCTION_LIMIT : USUAL_FUNCTIONS, count = 0;

	array_for_each(hotspot, &all->list) {
		if (!(*hotspot)->total[primary].weight ||
		    (dict_len(wanted) && !dict_find(wanted, &(*hotspot)->key->function)))
			continue;
		if (count++ < limit)
			chosen->at[chosen->len++] = *hotspot;
	}
	if (!count && dict_len(wanted))
		report_caveat(report, "no-weight",
			      "that function has none of this weight; --value picks another");
	if (count > limit)
		report_caveat(
			report, "more-functions",
			"these are the heaviest %zu of %s functions; --function NAME picks another",
			limit, count_text(count));
}

int calls_view(struct report *report)
{
	CLEANUP(weighted_stacks_free) struct weighted_stacks weighted = {};
	CLEANUP(table_free) struct table table = report_table(report, &weighted);
	CLEANUP(hotspots_free) struct hotspots hotspots = {};
	CLEANUP(calls_free) struct calls calls = {};
	struct chosen_functions chosen = {};

	if (report_weigh(report, &weighted) || hotspots_build(&hotspots, &weighted, BY_FUNCTION))
		return -ENOMEM;
	choose(&chosen, report, &hotspots, weighted.primary);
	if (calls_build(&calls, &weighted, chosen.at, chosen.len))
		return -ENOMEM;
	report_stacks_title(report, &weighted, "caller and callee");
	if (report_is_table(report) && chosen.len)
		return print_functions(report, &weighted, &calls, &chosen);
	add_columns(&table, false);
	array_for_each(call, &calls.list)
		table_add_row(&table, *call);
	return report_write_table(report, &table, NULL);
}
