// SPDX-License-Identifier: BSD-2-Clause
/*
 * The rows as panels that each fit the terminal and repeat the rows' keys: the main one, as many
 * as the other events need, and one for each event's reload.
 */
#include "output/counts/counts.h"

#include "base/append.h"
#include "base/text.h"
#include "output/counts/order.h"
#include "output/heading.h"

/* Where there is no terminal to ask. */
#define PAGE_WIDTH 160
/* Room that a path is planned with; it gets any that is left over. */
#define PATH_WIDTH 20
#define TREE_WIDTH 32
#define LABEL_SIZE 1024

enum placement {
	UNPLACED,
	IN_PANEL,
	PRINTED,
};

struct slot {
	const struct column *column;
	size_t width;
	enum importance importance;
	enum placement placement;
};

struct table {
	const struct output *out;
	const struct tally *tally;
	ARRAY(const struct tally_row *) rows;
	struct tally_sum rest;
	ARRAY(struct slot) slots;
	size_t room; /* that is left in the panel */
};

static void table_free(struct table *table)
{
	array_free(&table->rows);
	array_free(&table->slots);
	tally_sum_free(&table->rest);
}

static int add_row(struct table *table, const struct tally_row *row)
{
	const struct tally_row **slot = array_push(&table->rows);

	if (slot)
		*slot = row;
	return slot ? 0 : -ENOMEM;
}

static int choose_rows(struct table *table, const struct columns *columns,
		       const struct column *sorted_by)
{
	const struct tally *tally = table->tally;
	CLEANUP(freep) bool *shown = calloc(tally->rows.len + 1, sizeof(bool));

	if (!shown || tally_choose(tally, columns, sorted_by, output_top(table->out), shown))
		return -ENOMEM;
	for (size_t i = 0; i < tally->rows.len; i++) {
		const struct tally_row *row = &tally->rows.at[i];

		if (shown[i] ? add_row(table, row) : tally_sum_add(&table->rest, tally, row))
			return -ENOMEM;
	}
	return table->rest.count ? add_row(table, &table->rest.row) : 0;
}

/* The key that is text, and so can hold a label. */
static bool is_name(const struct slot *slot)
{
	enum column_id id = slot->column->id;

	return slot->column->importance == IMPORTANCE_KEY &&
	       (id == COLUMN_COMM || id == COLUMN_CGROUP || id == COLUMN_KIND);
}

static struct cell table_cell(const struct table *table, const struct slot *slot,
			      const struct tally_row *row, char label[LABEL_SIZE])
{
	const struct column *column = slot->column;
	const char *path = row->owner.cgroup;

	if (row == &table->rest.row && is_name(slot)) {
		snprintf(label, LABEL_SIZE, "[%s other%s]", count_text(table->rest.count),
			 table->rest.count == 1 ? "" : "s");
		return cell_text(label);
	}
	if (row == &table->rest.row && (column->id < COLUMN_COUNT || column->id >= COLUMN_EVICTOR))
		return cell_blank();
	if (column->id != COLUMN_CGROUP || !is_name(slot))
		return column_cell(column, table->tally, row);
	if (!path)
		return cell_comm(&row->owner);
	snprintf(label, LABEL_SIZE, "%*s%s", 2 * (int)MIN(cgroup_depth(path), 64), "",
		 cgroup_leaf(path));
	return cell_text(label);
}

static size_t measure(const struct table *table, const struct slot *slot)
{
	char label[LABEL_SIZE], number[CELL_TEXT_SIZE], text[LABEL_SIZE];
	size_t width = text_width(slot->column->title);

	array_for_each(row, &table->rows) {
		const char *raw = cell_format(table_cell(table, slot, *row, label), number);

		width = MAX(width, text_width(text_escape_to(text, sizeof(text), raw, SPELL_NAME)));
	}
	if (slot->column->fit == FIT_WHOLE)
		return width;
	return MIN(width,
		   slot->column->id == COLUMN_CGROUP && is_name(slot) ? TREE_WIDTH : PATH_WIDTH);
}

static int make_slots(struct table *table, const struct columns *columns,
		      const struct column *sorted_by)
{
	array_for_each(column, &columns->list) {
		bool blameless = column->id >= COLUMN_EVICTOR &&
				 !table->tally->snapshot->sampling[column->event].has_blame;
		struct slot *slot;

		if (!*column->title || blameless)
			continue;
		slot = array_push(&table->slots);
		if (!slot)
			return -ENOMEM;
		*slot = (struct slot){ .column = column, .importance = column->importance };
		if (column == sorted_by)
			slot->importance = MIN(slot->importance, IMPORTANCE_ESSENTIAL);
		slot->width = measure(table, slot) + SHEET_GAP;
	}
	return 0;
}

static void place(struct table *table, struct slot *slot)
{
	slot->placement = IN_PANEL;
	table->room = sub_or_zero(table->room, slot->width);
}

static void begin_panel(struct table *table)
{
	table->room = (table->out->width ? table->out->width : PAGE_WIDTH) + SHEET_GAP;
	array_for_each(slot, &table->slots) {
		if (slot->importance == IMPORTANCE_KEY)
			place(table, slot);
	}
}

static int print_panel(struct table *table)
{
	CLEANUP(sheet_free) struct sheet sheet = {};
	char label[LABEL_SIZE];

	array_for_each(slot, &table->slots) {
		/* A tree's indentation must survive. */
		enum fit fit = is_name(slot) ? FIT_CUT_END : slot->column->fit;

		if (slot->placement == IN_PANEL)
			sheet_column(&sheet, slot->column->title, NULL, fit);
	}
	array_for_each(row, &table->rows) {
		array_for_each(slot, &table->slots) {
			if (slot->placement == IN_PANEL)
				sheet_add(&sheet, table_cell(table, slot, *row, label));
		}
	}
	array_for_each(slot, &table->slots) {
		if (slot->placement == IN_PANEL)
			slot->placement = PRINTED;
	}
	return sheet_print(&sheet, table->out);
}

/* Of an event that is neither the first, its accesses, nor shown through IPC. */
static bool is_other_event(const struct table *table, const struct slot *slot)
{
	const struct column *column = slot->column;

	return column->id < COLUMN_IPC && slot->importance == IMPORTANCE_MEDIUM &&
	       column->beside != (int)snapshot_lead_event(table->tally->snapshot);
}

/* `reload_of` is the event whose reload the panel shows, or -1 for the main panel. */
static void fill_panel(struct table *table, int reload_of, enum importance from, enum importance to)
{
	for (enum importance level = from; level <= to; level++) {
		array_for_each(slot, &table->slots) {
			const struct column *column = slot->column;
			bool belongs = column_is_reload(column)
					       ? column->event == reload_of
					       : reload_of < 0 && !is_other_event(table, slot);

			if (belongs && slot->importance == level &&
			    (level == IMPORTANCE_ESSENTIAL || slot->width <= table->room))
				place(table, slot);
		}
	}
}

/* The width of `first` and of the columns that stay with it. */
static size_t cluster_width(const struct table *table, const struct slot *first)
{
	const struct slot *end = table->slots.at + table->slots.len;
	size_t width = 0;

	for (const struct slot *slot = first; slot < end && is_other_event(table, slot); slot++) {
		if (slot->column->beside != first->column->beside)
			break;
		width += slot->width;
	}
	return width;
}

static int print_main_panel(struct table *table)
{
	size_t others = 0;

	begin_panel(table);
	fill_panel(table, -1, IMPORTANCE_ESSENTIAL, IMPORTANCE_MEDIUM);
	array_for_each(slot, &table->slots)
		others += is_other_event(table, slot) ? slot->width : 0;
	if (others <= table->room) {
		array_for_each(slot, &table->slots) {
			if (is_other_event(table, slot))
				place(table, slot);
		}
	}
	fill_panel(table, -1, IMPORTANCE_LOW, IMPORTANCE_EXTRA);
	return print_panel(table);
}

static int print_event_panels(struct table *table)
{
	size_t cluster_left = 0;
	bool open = false;

	array_for_each(slot, &table->slots) {
		if (!is_other_event(table, slot) || slot->placement != UNPLACED)
			continue;
		if (!cluster_left) {
			cluster_left = cluster_width(table, slot);
			if (open && cluster_left > table->room) {
				if (print_panel(table))
					return -ENOMEM;
				open = false;
			}
		}
		if (!open) {
			fputc('\n', table->out->file);
			begin_panel(table);
			open = true;
		}
		place(table, slot);
		cluster_left -= slot->width;
	}
	return open ? print_panel(table) : 0;
}

static int print_reload_panel(struct table *table, int event)
{
	const struct snapshot *snapshot = table->tally->snapshot;

	fputc('\n', table->out->file);
	print_paragraph(
		table->out, "", "Reload: the %s that follow a wait, estimated from %s samples",
		snapshot->events[event].name, count_text(snapshot->sampling[event].samples));
	begin_panel(table);
	fill_panel(table, event, IMPORTANCE_ESSENTIAL, IMPORTANCE_EXTRA);
	return print_panel(table);
}

static void print_unplaced(const struct table *table)
{
	char titles[LABEL_SIZE] = "";

	array_for_each(slot, &table->slots) {
		if (slot->placement == UNPLACED)
			append(titles, sizeof(titles), "%s%s", *titles ? ", " : "",
			       slot->column->title);
	}
	if (*titles)
		print_paragraph(table->out, "", "(no room for %s; CSV and JSON have all)", titles);
}

int counts_write_table(const struct output *out, const struct tally *tally,
		       const struct columns *columns, const struct column *sorted_by)
{
	CLEANUP(table_free) struct table table = { .out = out, .tally = tally };

	if (choose_rows(&table, columns, sorted_by) || make_slots(&table, columns, sorted_by) ||
	    print_main_panel(&table) || print_event_panels(&table))
		return -ENOMEM;
	array_for_each(column, &columns->list) {
		if (column->id == COLUMN_RELOAD && print_reload_panel(&table, column->event))
			return -ENOMEM;
	}
	print_unplaced(&table);
	return 0;
}
