// SPDX-License-Identifier: BSD-2-Clause
#include "tui/live/table.h"

#include <float.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>

#include "base/append.h"
#include "collect/cgroup/labels.h"
#include "output/counts/order.h"

/* Columns of the grid that are not in the table of columns. */
enum {
	LIVE_STATE = COLUMN_IDS,
	LIVE_TREND
};

#define NARROW_SCREEN 110
#define NUMBER_WIDTH 5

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

bool row_matches(const struct tally_row *row, const char *text)
{
	const struct owner *owner = &row->owner;
	char ids[48] = "", title[CGROUP_TITLE_SIZE];
	const int numbers[] = { owner->pid, owner->tid, owner->cpu };
	const char *names[] = { ids,
				owner->comm,
				owner->thread_comm,
				kind_label(owner->kind),
				owner->cgroup,
				*text ? cgroup_title(owner->cgroup, title) : NULL };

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

static int add_row(struct table *table, const struct tally_row *row)
{
	const struct tally_row **slot;

	if (!row_matches(row, table->filter.text) ||
	    (table->limit && table->rows.len == table->limit))
		return 0;
	slot = array_push(&table->rows);
	if (!slot)
		return -ENOMEM;
	*slot = row;
	return 0;
}

/* The rows from `from` to `to` are siblings, each followed by its descendants. */
static int add_in_reverse(struct table *table, size_t from, size_t to, size_t depth)
{
	const struct tally_row *rows = table->tally.rows.at;

	for (size_t at = to; at-- > from;) {
		if (at > from && table->by == CACHEBLAME_BY_CGROUP &&
		    cgroup_depth(rows[at].owner.cgroup) > depth)
			continue;
		if (add_row(table, &rows[at]) || add_in_reverse(table, at + 1, to, depth + 1))
			return -ENOMEM;
		to = at;
	}
	return 0;
}

int table_build(struct table *table, const struct recent *recent)
{
	struct columns_request request;

	table_clear(table);
	table->recent = recent;
	if (tally_make(&table->tally, recent->frame, table->by, RELOAD_OF_SAMPLES))
		return -ENOMEM;
	request = columns_request_for(&table->tally, true);
	if (columns_make(&table->columns, &request))
		return -ENOMEM;
	if (columns_find(&table->columns, table->sort, &table->sorted_by, NULL))
		table->sorted_by = columns_get(&table->columns, COLUMN_COUNT, -1);
	if (tally_sort(&table->tally, &table->columns, table->sorted_by))
		return -ENOMEM;
	if (table->inverted)
		return add_in_reverse(table, 0, table->tally.rows.len, 0);
	array_for_each(row, &table->tally.rows) {
		if (add_row(table, row))
			return -ENOMEM;
	}
	return 0;
}

void table_clear(struct table *table)
{
	array_free(&table->rows);
	array_free(&table->columns);
	tally_free(&table->tally);
	table->sorted_by = NULL;
}

static bool is_rate(const struct column *column)
{
	return column->id == COLUMN_COUNT || column->id == COLUMN_OWN ||
	       column->id == COLUMN_SWITCHES;
}

static bool is_time(const struct column *column)
{
	return column->id >= COLUMN_ON_CPU && column->id <= COLUMN_RUNQUEUE;
}

const char *table_title(const struct table *table, const struct column *column, char title[64])
{
	const struct snapshot *frame = table->recent->frame;
	const struct column *first = columns_get(&table->columns, column->id, -1);
	bool of_blame = column->id >= COLUMN_EVICTOR;

	/* Counts of reload are those of the window, and would not compare with the rates. */
	if (!*column->title || (of_blame && !frame->sampling[column->event].has_blame) ||
	    (column_is_reload(column) && !of_blame && column->id != COLUMN_RELOAD_SHARE))
		return NULL;
	*title = '\0';
	if (column->id != COLUMN_COUNT && column != first)
		append(title, 64, "%s ", frame->events[column->event].name);
	append(title, 64, "%s%s", column->id == COLUMN_EVICTOR ? "EVICTOR" : column->title,
	       is_rate(column) ? "/s" : "");
	return title;
}

const char *table_help(const struct column *column)
{
	return column->id == COLUMN_COUNT
		       ? "events each second; ~ marks a scaled rate, with its coverage"
		       : column_help(column);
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
static struct cell trend_cell(const struct table *table, uint64_t identity, int width,
			      char *scratch)
{
	/* Taller blocks would run into the row above. */
	static const char *const blocks[] = { "▁", "▂", "▃", "▄", "▅", "▆" };
	static const char *const marks[] = { ".", ":", "-", "=", "*", "#" };
	const struct trend *trend = recent_trend(table->recent, identity);
	const size_t tallest = ARRAY_SIZE(blocks) - 1;
	float peak = FLT_MIN;

	if (!trend)
		return cell_blank();
	for (int i = 0; i < TREND_LENGTH; i++)
		peak = MAX(peak, trend->rates[i]);
	for (int i = TREND_LENGTH - width; i < TREND_LENGTH; i++) {
		long level = lroundf((float)tallest * trend->rates[i] / peak);

		append(scratch, DRAW_TEXT_SIZE, "%s",
		       trend->rates[i] > 0 ? glyph(blocks[level], marks[level]) : " ");
	}
	return cell_text(scratch);
}

static struct cell tree_cell(const struct table *table, const struct owner *owner, char *scratch)
{
	if (!owner->cgroup || *table->filter.text)
		return cell_text(owner->cgroup ?: kind_label(owner->kind));
	snprintf(scratch, DRAW_TEXT_SIZE, "%*s%s", (int)(2 * cgroup_depth(owner->cgroup)), "",
		 cgroup_leaf(owner->cgroup));
	return cell_text(scratch);
}

static bool is_tagged(const struct table *table, const struct tally_row *row)
{
	uint64_t identity = row_identity(&row->owner, table->by);

	return dict_find(&table->tags, &identity, sizeof(identity));
}

static struct cell shared_cell(const struct table *table, const struct tally_row *row,
			       const struct column *column, char *scratch)
{
	uint64_t duration_ns = table->recent->frame->duration_ns;
	struct cell cell = column_cell(column, &table->tally, row);
	bool by_cgroup = table->by == CACHEBLAME_BY_CGROUP;

	if (column->id == COLUMN_CGROUP && by_cgroup)
		return tree_cell(table, &row->owner, scratch);
	if (cell.type == CELL_TEXT &&
	    (column->id == COLUMN_CGROUP || (column->id == COLUMN_EVICTOR && by_cgroup)))
		return cell_text(cgroup_title(cell.text, scratch) ?: cell.text);
	if (is_time(column) && cell.type == CELL_TIME)
		return cell_share((double)cell.integer, (double)duration_ns);
	return is_rate(column) ? cell_per_second(cell, duration_ns) : cell;
}

static struct cell table_cell(const void *context, size_t index, const struct grid_column *column,
			      char *scratch)
{
	const struct table *table = context;
	const struct tally_row *row = table->rows.at[index];

	switch (column->id) {
	case LIVE_STATE:
		return cell_text(owner_has_exited(&row->owner) ? "X"
				 : is_tagged(table, row)       ? "*"
							       : "");
	case LIVE_TREND:
		return trend_cell(table, row_identity(&row->owner, table->by), column->width,
				  scratch);
	default:
		return shared_cell(table, row, &table->columns.list.at[column->arg], scratch);
	}
}

static enum look table_look(const void *context, size_t index)
{
	const struct table *table = context;
	const struct tally_row *row = table->rows.at[index];

	if (is_tagged(table, row))
		return LOOK_WARNING;
	if (row->owner.kind == CACHEBLAME_KIND_IDLE || !(row->subtree ?: row->own)->on_cpu_ns)
		return LOOK_FAINT;
	return LOOK_PLAIN;
}

/* Who is to blame matters more on the screen than in stat's table, and times matter less. */
static enum importance live_importance(const struct table *table, const struct column *column)
{
	static const enum importance changed[COLUMN_IDS] = {
		[COLUMN_SHARE] = IMPORTANCE_MEDIUM,	 [COLUMN_OWN] = IMPORTANCE_MEDIUM,
		[COLUMN_IPC] = IMPORTANCE_HIGH,		 [COLUMN_ON_CPU] = IMPORTANCE_MEDIUM,
		[COLUMN_OFF_CPU] = IMPORTANCE_EXTRA,	 [COLUMN_EVICTOR] = IMPORTANCE_ESSENTIAL,
		[COLUMN_EVICTOR_SHARE] = IMPORTANCE_LOW, [COLUMN_EVICTOR_PID] = IMPORTANCE_EXTRA,
	};

	if (column != columns_get(&table->columns, column->id, -1))
		return MAX(column->importance, IMPORTANCE_LOW);
	return changed[column->id] ?: column->importance;
}

static int name_width(const struct column *column)
{
	if (COLS >= NARROW_SCREEN)
		return column->id == COLUMN_COMM ? 15 : 12;
	return column->id == COLUMN_COMM ? 11 : 9;
}

static void add_column(const struct table *table, struct grid *grid, const struct column *column,
		       const char *title)
{
	bool tree = column->id == COLUMN_CGROUP && table->by == CACHEBLAME_BY_CGROUP &&
		    !*table->filter.text;
	struct grid_column *added = grid_column(
		grid, title, column->id, column - table->columns.list.at,
		.importance = live_importance(table, column),
		.fit = tree ? FIT_CUT_END : column->fit, .left = column->id == COLUMN_KIND,
		.sorted = column == table->sorted_by);

	/* So that the columns stay put as the figures change. */
	if (column->id == COLUMN_SHARE || is_time(column))
		added->width = sizeof("100.0%") - 1;
	else if (column->id == COLUMN_PID || column->id == COLUMN_MISS_RATIO ||
		 column->id == COLUMN_MPKI)
		added->width = NUMBER_WIDTH;
	else if (column->id == COLUMN_COMM || column->id == COLUMN_EVICTOR)
		added->width = added->least = name_width(column);
	if (column->id == COLUMN_EVICTOR)
		added->look = LOOK_WARNING;
}

void table_fill_grid(const struct table *table, struct grid *grid)
{
	const struct column *lead = columns_get(&table->columns, COLUMN_COUNT, -1);
	char title[64];

	*grid = (struct grid){
		.nr_rows = table->rows.len,
		.inverted = table->inverted,
		.context = table,
		.cell = table_cell,
		.row_look = table_look,
		.if_empty = *table->filter.text ? "Nothing matches the filter."
						: "No task of the target was seen.",
	};
	if (table->by != CACHEBLAME_BY_COMM && table->by != CACHEBLAME_BY_CPU)
		grid_column(grid, "", LIVE_STATE, .look = LOOK_ERROR);
	array_for_each(column, &table->columns.list) {
		if (table_title(table, column, title))
			add_column(table, grid, column, title);
		if (column == lead)
			grid_column(grid, "TREND", LIVE_TREND, .importance = IMPORTANCE_ESSENTIAL,
				    .look = LOOK_GRAPH, .left = true,
				    .width = COLS < NARROW_SCREEN ? TREND_LENGTH / 2 - 2
								  : TREND_LENGTH);
	}
}
