// SPDX-License-Identifier: BSD-2-Clause
#include "tui/browser/lists.h"

#include <math.h>

#include "base/append.h"
#include "output/report/view.h"

#define BAR_WIDTH 8
#define SHARE_WIDTH 6

enum {
	LIST_BAR,
	LIST_SHARE,
	LIST_TOTAL,
	LIST_WEIGHT,
	LIST_SAMPLES,
	LIST_RATIO,
	LIST_FUNCTION,
	LIST_SOURCE,
	LIST_FILE,
	LIST_PROCESS,
	LIST_CAUSE,
};

static struct cell bar_cell(struct cell share, char *scratch)
{
	static const char *const eighths[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" };
	long left = share.type == CELL_PERCENT ? lround(MIN(share.real, 1) * 8 * BAR_WIDTH) : 0;

	for (; left > 0; left -= 8)
		append(scratch, DRAW_TEXT_SIZE, "%s",
		       glyph(eighths[MIN(left, 8)], left >= 4 ? "#" : ""));
	return cell_text(scratch);
}

static struct cell sum_cell(const struct weighted_stacks *weighted, const struct stack_sum *sum,
			    const struct grid_column *column, char *scratch)
{
	struct cell share = cell_weight_share(weighted, column->arg, *sum);

	if (column->id == LIST_WEIGHT)
		return cell_weight(weighted, column->arg, *sum);
	if (column->id == LIST_SAMPLES)
		return cell_count(sum->samples);
	return column->id == LIST_BAR ? bar_cell(share, scratch) : share;
}

static void add_share_columns(struct grid *grid, const struct weighted_stacks *weighted,
			      const char *title, int id)
{
	grid_column(grid, title, id, weighted->primary, .width = SHARE_WIDTH, .sorted = true);
	grid_column(grid, "", LIST_BAR, weighted->primary, .importance = IMPORTANCE_MEDIUM,
		    .look = LOOK_GRAPH, .width = BAR_WIDTH, .left = true);
}

/* A row is kept if any of its names holds the filter. */
static void add_row(struct list *list, const void *item, const char *filter,
		    const char *const names[3])
{
	for (int i = 0; i < 3; i++) {
		const void **row =
			names[i] && strcasestr(names[i], filter) ? array_push(&list->rows) : NULL;

		if (row) {
			*row = item;
			return;
		}
	}
}

static struct cell hotspot_cell(const void *context, size_t row, const struct grid_column *column,
				char *scratch)
{
	const struct list *list = context;
	const struct hotspot *hotspot = list->rows.at[row];
	const struct hotspot_key *key = hotspot->key;

	switch (column->id) {
	case LIST_FUNCTION:
		return cell_text(key->function);
	case LIST_SOURCE:
		return cell_text(source_label(key->source, key->line, scratch, DRAW_TEXT_SIZE));
	case LIST_FILE:
		return key->file ? cell_text(basename(key->file)) : cell_blank();
	case LIST_RATIO:
		return cell_miss_ratio(list->weighted, column->arg, hotspot->self);
	default:
		return sum_cell(list->weighted,
				column->id == LIST_TOTAL ? &hotspot->total[column->arg]
							 : &hotspot->self[column->arg],
				column, scratch);
	}
}

void list_hotspots(struct grid *grid, struct list *list, const struct study *study,
		   enum hotspot_by by, const char *filter)
{
	const struct hotspots *hotspots = by == BY_LINE ? &study->lines : &study->functions;
	const struct weighted_stacks *weighted = &study->samples;
	size_t primary = weighted->primary;

	list->weighted = weighted;
	array_for_each(hotspot, &hotspots->list) {
		const struct hotspot_key *key = (*hotspot)->key;

		add_row(list, *hotspot, filter,
			(const char *[]){ key->function, key->source, key->file });
	}
	grid->nr_rows = list->rows.len;
	grid->cell = hotspot_cell;
	add_share_columns(grid, weighted, "SELF", LIST_SHARE);
	grid_column(grid, "TOTAL", LIST_TOTAL, primary, .importance = IMPORTANCE_ESSENTIAL,
		    .width = SHARE_WIDTH);
	if (weighted->nr_values)
		grid_column(grid, weighted->values[primary].name, LIST_WEIGHT, primary,
			    .importance = by == BY_LINE ? IMPORTANCE_EXTRA : IMPORTANCE_LOW);
	grid_column(grid, "SAMPLES", LIST_SAMPLES, primary, .importance = IMPORTANCE_HIGH);
	if (weighted->nr_values && !miss_ratio_obstacle(weighted, primary))
		grid_column(grid, "MISS%", LIST_RATIO, primary, .importance = IMPORTANCE_HIGH);
	if (by == BY_LINE)
		grid_column(grid, "LINE", LIST_SOURCE, .fit = FIT_CUT_START);
	grid_column(grid, "FUNCTION", LIST_FUNCTION, .fit = FIT_CUT_END);
	grid_column(grid, "FILE", LIST_FILE, .fit = FIT_CUT_END, .importance = IMPORTANCE_LOW,
		    .look = LOOK_FAINT);
}

static struct cell wait_caller_cell(const void *context, size_t row,
				    const struct grid_column *column, char *scratch)
{
	const struct list *list = context;
	const struct wait_caller *site = list->rows.at[row];
	const struct wait_caller_key *key = site->key;

	switch (column->id) {
	case LIST_FUNCTION:
		return cell_text(key->function);
	case LIST_SOURCE:
		return cell_text(source_label(key->source, key->line, scratch, DRAW_TEXT_SIZE));
	case LIST_PROCESS:
		return cell_comm(&key->owner);
	case LIST_CAUSE:
		return cell_text(key->call ?: key->preempted ? "[preempted]" : "[slept]");
	default:
		return sum_cell(list->weighted, &site->sums[column->arg], column, scratch);
	}
}

void list_wait_callers(struct grid *grid, struct list *list, const struct study *study,
		       const char *filter)
{
	const struct weighted_stacks *weighted = &study->waits;
	int reload = weighted_stacks_find(
		weighted, SAMPLE_TYPE_RELOAD,
		study->samples.values[study->samples.primary].sample_type.event);

	list->weighted = weighted;
	array_for_each(site, &study->wait_callers) {
		const struct wait_caller_key *key = (*site)->key;

		add_row(list, *site, filter,
			(const char *[]){ key->function, key->call, key->owner.comm });
	}
	grid->nr_rows = list->rows.len;
	grid->cell = wait_caller_cell;
	add_share_columns(grid, weighted, "SHARE", LIST_SHARE);
	grid->columns[grid->nr_columns - 1].importance = IMPORTANCE_EXTRA;
	grid_column(grid, "OFF-CPU", LIST_WEIGHT, VALUE_OFF_CPU,
		    .importance = IMPORTANCE_ESSENTIAL);
	grid_column(grid, "WAITS", LIST_WEIGHT, VALUE_WAITS, .importance = IMPORTANCE_EXTRA);
	if (weighted->values[weighted->primary].sample_type.kind == SAMPLE_TYPE_RELOAD)
		reload = (int)weighted->primary;
	if (reload >= 0)
		grid_column(grid, "RELOAD", LIST_WEIGHT, reload,
			    .importance = IMPORTANCE_ESSENTIAL);
	grid_column(grid, "COMM", LIST_PROCESS, .fit = FIT_CUT_END,
		    .importance = IMPORTANCE_MEDIUM);
	grid_column(grid, "FUNCTION", LIST_FUNCTION, .fit = FIT_CUT_END);
	grid_column(grid, "WAITS IN", LIST_CAUSE, .fit = FIT_CUT_END,
		    .importance = IMPORTANCE_HIGH);
	grid_column(grid, "LINE", LIST_SOURCE, .fit = FIT_CUT_START, .importance = IMPORTANCE_LOW,
		    .look = LOOK_FAINT);
}

static struct cell call_cell(const void *context, size_t row, const struct grid_column *column,
			     char *scratch)
{
	const struct list *list = context;
	const struct call_row *call = list->rows.at[row];
	const char *fold = call->open ? glyph("▾", "-") : glyph("▸", "+");

	if (column->id == LIST_SHARE && call->self.state == FIGURE_NONE)
		return cell_blank();
	if (column->id != LIST_FUNCTION)
		return sum_cell(list->weighted,
				column->id == LIST_SHARE ? &call->self : &call->total, column,
				scratch);
	append(scratch, DRAW_TEXT_SIZE, "%*s%s %s",
	       (int)sub_or_zero(call->depth, list->hidden_depth), "",
	       call->first_child ? fold : " ", call->name);
	if (call->kernel)
		append(scratch, DRAW_TEXT_SIZE, " [kernel]");
	return cell_text(scratch);
}

static enum look call_look(const void *context, size_t row)
{
	const struct call_row *call = ((const struct list *)context)->rows.at[row];

	return call->depth ? LOOK_PLAIN : LOOK_STRONG;
}

void list_calls(struct grid *grid, struct list *list, const struct call_tree *tree, size_t cursor)
{
	const struct weighted_stacks *weighted = tree->weighted;

	list->weighted = weighted;
	array_for_each(call, &tree->rows)
		add_row(list, *call, "", (const char *[3]){ "" });
	if (cursor < tree->rows.len)
		list->hidden_depth = sub_or_zero(tree->rows.at[cursor]->depth, COLS / 4);
	grid->nr_rows = list->rows.len;
	grid->cell = call_cell;
	grid->row_look = call_look;
	add_share_columns(grid, weighted, "TOTAL", LIST_TOTAL);
	grid_column(grid, "SELF", LIST_SHARE, weighted->primary, .width = SHARE_WIDTH);
	grid_column(grid,
		    tree->inverted ? "FUNCTION, above its callers"
				   : "FUNCTION, above what it calls",
		    LIST_FUNCTION, .fit = FIT_CUT_END);
}
