// SPDX-License-Identifier: BSD-2-Clause
#include "tui/browser/lists.h"

#include <math.h>

#include "base/append.h"
#include "output/report/weights.h"
#include "output/table/owner.h"

#define BAR_WIDTH 8
#define SHARE_WIDTH 6

/* Of the first column. */
static struct cell bar_cell(const struct cell_source *source)
{
	static const char *const eighths[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" };
	struct cell share = table_cell(source->table, source->row, source->table->columns.at);
	long left = share.type == CELL_PERCENT ? lround(MIN(share.real, 1) * 8 * BAR_WIDTH) : 0;
	char text[BAR_WIDTH * sizeof("█")] = "";

	for (; left > 0; left -= 8)
		append(text, sizeof(text), "%s",
		       glyph(eighths[MIN(left, 8)], left >= 4 ? "#" : ""));
	return table_text(source->table, "%s", text);
}

/* Each list is in the order of its first column, which is a share. That gets a bar beside it. */
static void add_bar(struct table *table, enum importance importance)
{
	struct column bar = *table_column(table, "", NULL, bar_cell, .tone = TONE_GRAPH,
					  .width = BAR_WIDTH, .importance = importance);
	struct column *columns = table->columns.at;

	memmove(columns + 2, columns + 1, (table->columns.len - 2) * sizeof(*columns));
	columns[1] = bar;
	columns[0].importance = IMPORTANCE_KEY;
	table->sorted_by = columns;
	array_for_each(column, &table->columns)
		column->width = column->bar ? SHARE_WIDTH : column->width;
}

/* A row is kept if any of its names holds the filter. */
static void add_row(struct table *table, const void *row, const char *filter,
		    const char *const names[3])
{
	for (int i = 0; i < 3; i++) {
		if (names[i] && strcasestr(names[i], filter)) {
			table_add_row(table, row);
			return;
		}
	}
}

void list_hotspots(struct grid *grid, const struct profile_index *indexed, enum hotspot_by by,
		   const char *filter)
{
	const struct hotspots *hotspots = by == BY_LINE ? &indexed->lines : &indexed->functions;

	grid->table->context = &indexed->samples;
	array_for_each(hotspot, &hotspots->list) {
		const struct hotspot_key *key = (*hotspot)->key;

		add_row(grid->table, *hotspot, filter,
			(const char *[]){ key->function, key->source, key->file });
	}
	add_hotspot_columns(grid->table, by, true);
	add_bar(grid->table, IMPORTANCE_MEDIUM);
}

static const void *caller_sums(const void *row)
{
	return ((const struct wait_caller *)row)->sums;
}

static const void *caller_key(const void *row)
{
	return ((const struct wait_caller *)row)->key;
}

static struct cell caller_call(const struct cell_source *source)
{
	const struct wait_caller_key *key = source->row;

	return cell_text(key->call ?: key->preempted ? "[preempted]" : "[slept]");
}

static struct cell caller_line(const struct cell_source *source)
{
	const struct wait_caller_key *key = source->row;
	char text[NAME_MAX + 16];

	if (!source_label(key->source, key->line, text, sizeof(text)))
		return cell_absent();
	return table_text(source->table, "%s", text);
}

void list_wait_callers(struct grid *grid, const struct profile_index *indexed, const char *filter)
{
	struct sample_type shown = indexed->waits.values[indexed->waits.primary].sample_type;
	struct table *table = grid->table;

	table->context = &indexed->waits;
	array_for_each(caller, &indexed->wait_callers) {
		const struct wait_caller_key *key = (*caller)->key;

		add_row(table, *caller, filter,
			(const char *[]){ key->function, key->call, key->owner.comm });
	}
	if (shown.kind != SAMPLE_TYPE_RELOAD)
		shown = indexed->samples.values[indexed->samples.primary].sample_type;
	add_wait_columns(table, caller_sums, shown.event, IMPORTANCE_EXTRA);
	table_column(table, "COMM", NULL, owner_comm_cell, .part = caller_key, .fit = FIT_CUT_END,
		     .importance = IMPORTANCE_MEDIUM);
	table_column(table, "FUNCTION", NULL, MEMBER_CELL(struct wait_caller_key, function),
		     .part = caller_key, .fit = FIT_CUT_END, .importance = IMPORTANCE_KEY,
		     .help = "the innermost outside the kernel and the C library");
	table_column(table, "WAITS IN", NULL, caller_call, .part = caller_key, .fit = FIT_CUT_END,
		     .importance = IMPORTANCE_HIGH,
		     .help = "what that function called, or that it was preempted");
	table_column(table, "LINE", NULL, caller_line, .part = caller_key, .fit = FIT_CUT_START,
		     .importance = IMPORTANCE_LOW, .tone = TONE_FAINT);
	add_bar(table, IMPORTANCE_EXTRA);
}

static struct cell call_total(const struct cell_source *source)
{
	const struct call_row *call = source->row;

	return cell_weight_share(source->context, source->arg, call->total);
}

static struct cell call_self(const struct cell_source *source)
{
	const struct call_row *call = source->row;

	if (call->self.state == FIGURE_NONE)
		return cell_blank();
	return cell_weight_share(source->context, source->arg, call->self);
}

/* Its `arg` is the part of the indentation that is left out. */
static struct cell call_name(const struct cell_source *source)
{
	const struct call_row *call = source->row;
	const char *fold = call->open ? glyph("▾", "-") : glyph("▸", "+");

	return table_text(source->table, "%*s%s %s%s", (int)sub_or_zero(call->depth, source->arg),
			  "", call->first_child ? fold : " ", call->name,
			  call->kernel ? " [kernel]" : "");
}

static enum look call_look(const void *context UNUSED, const void *row)
{
	return ((const struct call_row *)row)->depth ? LOOK_PLAIN : LOOK_STRONG;
}

void list_calls(struct grid *grid, const struct call_tree *tree, size_t cursor)
{
	size_t depth = cursor < tree->rows.len ? tree->rows.at[cursor]->depth : 0;
	struct table *table = grid->table;

	table->context = tree->weighted;
	array_for_each(call, &tree->rows)
		table_add_row(table, *call);
	grid->row_look = call_look;
	table_column(table, TOTAL_COLUMN, .cell = call_total, .arg = tree->weighted->primary);
	table_column(table, SELF_COLUMN, .cell = call_self, .arg = tree->weighted->primary);
	table_column(table,
		     tree->inverted ? "FUNCTION, above its callers"
				    : "FUNCTION, above what it calls",
		     NULL, call_name, sub_or_zero(depth, COLS / 4), .fit = FIT_CUT_END,
		     .importance = IMPORTANCE_KEY);
	add_bar(table, IMPORTANCE_MEDIUM);
}
