// SPDX-License-Identifier: BSD-2-Clause
#include "tui/live/table.h"

#include <float.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>

#include "base/append.h"
#include "collect/cgroup/labels.h"
#include "output/counts/column_specs.h"

#define NARROW_SCREEN 110

bool holder_matters(const struct holder *holder)
{
	return holder->runqueue_ns * 10 > holder->on_cpu_ns;
}

bool owner_has_exited(const struct owner *owner)
{
	CLEANUP(closep) int pidfd = -1;

	if (owner->pid == NO_ID)
		return false;
	if (owner->tid != NO_ID && tgkill(owner->pid, owner->tid, 0) && errno == ESRCH)
		return true;
	/* Unlike a signal, this tells a zombie from the living. */
	pidfd = (int)syscall(SYS_pidfd_open, owner->pid, 0);
	if (pidfd < 0)
		return errno == ESRCH;
	return poll(&(struct pollfd){ .fd = pidfd, .events = POLLIN }, 1, 0) > 0;
}

bool row_matches(const struct count_row *row, const char *text)
{
	const struct owner *owner = &row->owner;
	char ids[48] = "";
	const int numbers[] = { owner->pid, owner->tid, owner->cpu };
	const char *names[] = { ids,
				owner->comm,
				owner->thread_comm,
				kind_label(owner->kind),
				owner->cgroup,
				row->names ? row->names->title : NULL };

	for (size_t i = 0; *text && i < ARRAY_SIZE(numbers); i++) {
		if (numbers[i] != NO_ID)
			append(ids, sizeof(ids), "%d ", numbers[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (names[i] && strcasestr(names[i], text))
			return true;
	}
	return false;
}

struct cell cell_per_second(struct cell cell, uint64_t duration_ns)
{
	double rate = (double)cell.integer * NS_PER_S / (double)MAX(duration_ns, 1);

	if (cell.type == CELL_COUNT && rate > 0 && rate < 0.5) {
		cell.type = CELL_NUMBER;
		cell.real = rate;
	} else if (cell.type == CELL_COUNT || cell.type == CELL_TIME) {
		cell.integer = whole_number(rate);
	}
	return cell;
}

/* From 0 to the row's own peak, which may lie just before the part that is shown. */
static struct cell trend_cell(const struct cell_source *source)
{
	/* Taller blocks would run into the row above. */
	static const char *const blocks[] = { "▁", "▂", "▃", "▄", "▅", "▆" };
	static const char *const marks[] = { ".", ":", "-", "=", "*", "#" };
	const struct live_table *table = source->context;
	const struct count_row *row = source->row;
	const struct trend *trend =
		recent_trend(table->recent, row_identity(&row->owner, table->by));
	char text[TREND_LENGTH * sizeof("▁")] = "";
	const size_t tallest = ARRAY_SIZE(blocks) - 1;
	float peak = FLT_MIN;

	if (!trend)
		return cell_blank();
	for (int i = 0; i < TREND_LENGTH; i++)
		peak = MAX(peak, trend->rates[i]);
	for (int i = TREND_LENGTH - (int)source->column->width; i < TREND_LENGTH; i++) {
		long level = lroundf((float)tallest * trend->rates[i] / peak);

		append(text, sizeof(text), "%s",
		       trend->rates[i] > 0 ? glyph(blocks[level], marks[level]) : " ");
	}
	return table_text(source->table, "%s", text);
}

static bool is_tagged(const struct live_table *table, const struct count_row *row)
{
	uint64_t identity = row_identity(&row->owner, table->by);

	return dict_find(&table->tags, &identity);
}

static struct cell state_cell(const struct cell_source *source)
{
	const struct count_row *row = source->row;

	if (owner_has_exited(&row->owner))
		return cell_text("X");
	return cell_text(is_tagged(source->context, row) ? "*" : "");
}

/* In place of the tree, of which a filter leaves only parts. */
static struct cell path_cell(const struct cell_source *source)
{
	const struct owner *owner = &((const struct count_row *)source->row)->owner;

	return cell_text(owner->cgroup ?: kind_label(owner->kind));
}

static struct cell live_cell(const struct cell_source *source)
{
	struct live_table *table = (struct live_table *)source->context;
	const struct column *column = source->column->data;
	const struct column_spec *spec = column->data;
	struct cell cell = table_cell(&table->counts.table, source->row, column);
	uint64_t duration_ns = table->recent->frame->duration_ns;
	bool is_path = !spec->of_blame || table->by == CACHEBLAME_BY_CGROUP;
	char title[CGROUP_TITLE_SIZE];

	if (spec->live.form == LIVE_CGROUP && cell.type == CELL_TEXT && is_path)
		return table_text(source->table, "%s",
				  cgroup_title(cell.text, &table->recent->frame->aliases, title)
					  ?: cell.text);
	if (spec->live.form == LIVE_SHARE_OF_TIME && cell.type == CELL_TIME)
		return cell_in_state(cell_share((double)cell.integer, (double)duration_ns),
				     cell.state ?: FIGURE_EXACT);
	return spec->live.form == LIVE_PER_SECOND ? cell_per_second(cell, duration_ns) : cell;
}

static bool is_first_of_its_kind(const struct table *table, const struct column *column)
{
	const struct column *first = table->columns.at;

	while (first->data != column->data)
		first++;
	return first == column;
}

static void add_column(struct live_table *table, const struct column *original)
{
	const struct column_spec *spec = original->data;
	bool first = is_first_of_its_kind(&table->counts.table, original);
	bool count = column_is(original, COLUMN_COUNT);
	struct column column = *original;

	column.title = table_text(&table->shown, "%s%s%s%s", first || count ? "" : original->of,
				  first || count ? "" : " ", original->title,
				  spec->live.form == LIVE_PER_SECOND ? "/s" : "")
			       .text;
	column.cell = live_cell;
	column.data = original;
	if (count)
		column.help = "events each second; ~ marks a scaled rate, with its coverage";
	if (!first)
		column.importance = MAX(column.importance, IMPORTANCE_LOW);
	else if (spec->live.reranked)
		column.importance = spec->live.importance;
	column.width = spec->live.width;
	if (column.fit != FIT_WHOLE && COLS < NARROW_SCREEN)
		column.width = column.width * 3 / 4;
	column.least = column.width;
	if (column_is(original, COLUMN_TREE) && *table->filter.text) {
		column.cell = path_cell;
		column.fit = FIT_CUT_START;
	}
	table_add_column(&table->shown, column);
}

/* Their widths are those for the present screen. */
static void set_columns(struct live_table *table)
{
	const struct table *counts = &table->counts.table;
	const struct column *primary = columns_get(counts, COLUMN_COUNT, -1);
	struct table *shown = &table->shown;

	shown->columns.len = 0;
	if (table->by != CACHEBLAME_BY_COMM && table->by != CACHEBLAME_BY_CPU)
		table_column(shown, "", NULL, state_cell, .tone = TONE_ERROR,
			     .importance = IMPORTANCE_KEY);
	array_for_each(column, &counts->columns) {
		if (column->title &&
		    ((const struct column_spec *)column->data)->live.form != LIVE_NEVER)
			add_column(table, column);
		if (column == primary)
			table_column(shown, "TREND", NULL, trend_cell, .tone = TONE_GRAPH,
				     .width = COLS < NARROW_SCREEN ? TREND_LENGTH / 2 - 2
								   : TREND_LENGTH);
	}
	shown->sorted_by = NULL;
	array_for_each(column, &shown->columns) {
		if (column->data && column->data == counts->sorted_by)
			shown->sorted_by = column;
	}
}

void live_table_build(struct live_table *table, const struct recent *recent)
{
	struct table *shown = &table->shown;

	live_table_clear(table);
	table->recent = recent;
	*shown = (struct table){ .context = table, .joiner = '.', .reversed = table->inverted };
	count_rows_make(&table->counted, recent->frame, table->by, RELOAD_OF_SAMPLES);
	count_table_open(&table->counts, &table->counted, table->sort, table->inverted);
	array_for_each(row, &table->counts.table.rows) {
		if (row_matches(*row, table->filter.text) &&
		    (!table->limit || shown->rows.len < table->limit))
			table_add_row(shown, *row);
	}
	set_columns(table);
}

void live_table_clear(struct live_table *table)
{
	table_free(&table->shown);
	count_table_free(&table->counts);
	count_rows_free(&table->counted);
}

static enum look row_look(const void *context, const void *item)
{
	const struct count_row *row = item;

	if (is_tagged(context, row))
		return LOOK_WARNING;
	if (row->owner.kind == CACHEBLAME_KIND_IDLE || !(row->subtree ?: row->own)->on_cpu_ns)
		return LOOK_FAINT;
	return LOOK_PLAIN;
}

void live_table_draw(struct live_table *table, struct cursor *cursor, struct area area)
{
	const struct grid grid = { &table->shown, row_look,
				   *table->filter.text ? "Nothing matches the filter."
						       : "No task of the target was seen." };

	set_columns(table);
	grid_draw(&grid, cursor, area);
}
