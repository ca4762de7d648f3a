// SPDX-License-Identifier: BSD-2-Clause
/* A table as aligned text, in panels that each fit the terminal and repeat the rows' keys. */
#include "base/text.h"
#include "base/append.h"
#include "output/heading.h"
#include "output/table/layout.h"

/* A whole process name, and enough of any other text to recognise it. */
#define NARROWEST_TEXT 16
#define ELLIPSIS "..."

/* The rows whose names look the same, once they are cut and columns are left out. */
struct lookalikes {
	size_t first;	  /* the line of one of them, or 0 */
	size_t parting[]; /* by slot: 0 if they are equal, or one more than the bytes they share */
};

struct text {
	struct table *table;
	const struct output *out;
	struct layout layout;
	ARRAY(const void *) shown;
	ARRAY(const void *) rest;
	ARRAY(char *) fields; /* escaped, line by line: the titles, the rows, and the rest */
	char unplaced[1024];  /* the titles that found no room */
	bool titled;
	DICT(char, struct lookalikes) looks;
	ARRAY(const struct lookalikes *) lookalikes; /* of each row that is shown */
};

static void text_free(struct text *text)
{
	array_for_each(field, &text->fields)
		free(*field);
	array_free(&text->fields);
	array_free(&text->lookalikes);
	dict_free(&text->looks);
	array_free(&text->layout.slots);
	array_free(&text->shown);
	array_free(&text->rest);
}

static void choose_rows(struct text *text)
{
	struct table *table = text->table;
	CLEANUP(freep) bool *chosen = must(calloc(table->rows.len, sizeof(*chosen)));

	table_choose(table, chosen);
	for (size_t i = 0; i < table->rows.len; i++) {
		if (chosen[i])
			must_append(&text->shown, table->rows.at[i]);
		else if (!table->is_excerpt)
			must_append(&text->rest, table->rows.at[i]);
	}
}

static void add_field(struct text *text, struct slot *slot, enum cell_type type, const char *raw)
{
	char *field = must(text_escape(raw, SPELL_NAME));

	must_append(&text->fields, field);
	slot_measure(slot, type, field);
}

static void add_cell(struct text *text, struct slot *slot, struct cell cell)
{
	char number[CELL_TEXT_SIZE];

	add_field(text, slot, cell.type, cell_format(cell, number));
}

static struct cell sum_of(struct text *text, const struct column *column)
{
	struct cell sum = {};

	array_for_each(row, &text->rest)
		cell_add(&sum, table_cell(text->table, *row, column));
	return sum;
}

static void add_rest(struct text *text)
{
	struct table *table = text->table;
	const void *sum = table->sum ? table->sum(table, text->rest.at, text->rest.len) : NULL;
	bool labelled = false;

	array_for_each(slot, &text->layout.slots) {
		const struct column *column = slot->column;
		struct cell cell = cell_blank();

		if (column->label && !labelled)
			cell = table_text(table, "(%s more)", count_text(text->rest.len));
		else if (column->adds)
			cell = sum ? table_cell(table, sum, column) : sum_of(text, column);
		labelled |= column->label;
		add_cell(text, slot, cell);
	}
}

static void make_fields(struct text *text)
{
	array_for_each(slot, &text->layout.slots) {
		add_field(text, slot, CELL_BLANK, slot->column->title);
		text->titled |= *slot->column->title;
	}
	array_for_each(row, &text->shown) {
		array_for_each(slot, &text->layout.slots)
			add_cell(text, slot, table_cell(text->table, *row, slot->column));
		table_drop_texts(text->table);
	}
	if (text->rest.len)
		add_rest(text);
}

/* Spaces are owed rather than written, so that no line ends in them. */
static void print_field(FILE *file, const char *field, const struct slot *slot, size_t *owed)
{
	size_t width = text_width(field), length = strlen(field), slack;
	const char *before = "", *after = "";

	if (width > slot->width && slot->column->fit == FIT_CUT_START) {
		field = text_tail(field, slot->width - strlen(ELLIPSIS));
		length = strlen(field);
		before = ELLIPSIS;
		width = text_width(field) + strlen(ELLIPSIS);
	} else if (width > slot->width) {
		length = text_head(field, slot->width - strlen(ELLIPSIS));
		after = ELLIPSIS;
		width += strlen(ELLIPSIS) - text_width(field + length);
	}
	slack = slot->width - width;
	*owed += slot_is_left(slot) ? 0 : slack;
	if (*field) {
		fprintf(file, "%*s%s%.*s%s", (int)*owed, "", before, (int)length, field, after);
		*owed = 0;
	}
	*owed += (slot_is_left(slot) ? slack : 0) + COLUMN_GAP;
}

static void print_line(const struct text *text, size_t line)
{
	const char *style = !line && text->out->styled ? STYLE_BOLD : "";
	char *const *field = &text->fields.at[line * text->layout.slots.len];
	size_t owed = text->table->indent;

	fputs(style, text->out->file);
	array_for_each(slot, &text->layout.slots) {
		if (slot->width)
			print_field(text->out->file, *field, slot, &owed);
		field++;
	}
	fputs(*style ? STYLE_PLAIN "\n" : "\n", text->out->file);
}

static const char *field_at(const struct text *text, size_t line, const struct slot *slot)
{
	return text->fields
		.at[line * text->layout.slots.len + (size_t)(slot - text->layout.slots.at)];
}

static bool names_the_row(const struct slot *slot)
{
	return !slot->has_amount && *slot->column->title && !slot->column->panel && !slot->group;
}

static struct lookalikes *lookalikes_of(struct text *text, size_t line)
{
	CLEANUP(freep) char *look = NULL;
	size_t size, owed = 0;
	FILE *file = must(open_memstream(&look, &size));

	array_for_each(slot, &text->layout.slots) {
		if (slot->width && names_the_row(slot))
			print_field(file, field_at(text, line, slot), slot, &owed);
	}
	fclose(file);
	return must(dict_get_sized(&text->looks, must(look),
				   sizeof(struct lookalikes) +
					   text->layout.slots.len * sizeof(size_t)));
}

static void find_lookalikes(struct text *text)
{
	for (size_t line = 1; line <= text->shown.len; line++) {
		struct lookalikes *alike = lookalikes_of(text, line);

		must_append(&text->lookalikes, alike);
		alike->first = alike->first ?: line;
		for (size_t i = 0; i < text->layout.slots.len; i++) {
			const struct slot *slot = &text->layout.slots.at[i];
			const char *own = field_at(text, line, slot);
			const char *first = field_at(text, alike->first, slot);
			size_t shared = 0;

			if (!names_the_row(slot) || streq(own, first))
				continue;
			while (own[shared] == first[shared])
				shared++;
			alike->parting[i] = MIN(alike->parting[i] ?: SIZE_MAX, shared + 1);
		}
	}
}

/* Below a row that looks like another, what tells it apart, from the word in which they part. */
static void print_difference(const struct text *text, size_t line)
{
	for (size_t i = 0; i < text->layout.slots.len; i++) {
		const struct slot *slot = &text->layout.slots.at[i];
		const char *field = field_at(text, line, slot);
		size_t start = text->lookalikes.at[line - 1]->parting[i];

		if (!start-- || !*field)
			continue;
		start = MIN(start, strlen(field) - 1);
		while (start && !strchr(" /:<(,", field[start - 1]))
			start--;
		print_paragraph(text->out, "      ", "%s: %s%s", slot->column->title,
				start ? ELLIPSIS : "", field + start);
	}
}

/* Of the columns that are offered. Afterwards only the keys are. */
static void print_panel(struct text *text, bool with_details)
{
	struct table *table = text->table;

	layout_fit(&text->layout);
	array_for_each(slot, &text->layout.slots) {
		if (slot->offered && !slot->width && *slot->column->title)
			append(text->unplaced, sizeof(text->unplaced), "%s%s",
			       *text->unplaced ? ", " : "", slot->column->title);
		/* Only a terminal makes it necessary to cut. */
		if (slot->width && !text->out->width)
			slot->width = slot->wanted;
		slot->offered = slot->importance == IMPORTANCE_KEY;
	}
	/* A row's details, or its place in a tree, tell it apart already. */
	if (with_details && !table->detail && !table->parent)
		find_lookalikes(text);
	if (text->titled)
		print_line(text, 0);
	for (size_t i = 0; i < text->shown.len; i++) {
		print_line(text, 1 + i);
		if (with_details && table->detail)
			table->detail(table, text->out, text->shown.at[i]);
		else if (with_details && text->lookalikes.len)
			print_difference(text, 1 + i);
	}
	if (text->rest.len)
		print_line(text, 1 + text->shown.len);
}

/* Whether the offered columns of groups all find room. */
static bool groups_fit(struct text *text)
{
	layout_fit(&text->layout);
	array_for_each(slot, &text->layout.slots) {
		if (slot->offered && !slot->width && slot->group)
			return false;
	}
	return true;
}

/* The room that the columns of a group take; for 0, the keys. */
static size_t group_need(const struct layout *layout, size_t group)
{
	size_t need = 0;

	array_for_each(slot, &layout->slots) {
		if (group ? slot->group == group : slot->importance == IMPORTANCE_KEY)
			need += slot_need(layout, slot) + COLUMN_GAP;
	}
	return need;
}

static void print_groups(struct text *text)
{
	struct layout *layout = &text->layout;
	size_t last = 0, width = 0;

	array_for_each(slot, &layout->slots) {
		size_t need = group_need(layout, slot->group);

		if (!slot->group)
			continue;
		if (slot->group != last) {
			if (width && width + need > layout->room + COLUMN_GAP) {
				print_panel(text, false);
				width = 0;
			}
			if (!width) {
				fputc('\n', text->out->file);
				width = group_need(layout, 0);
			}
			width += need;
			last = slot->group;
		}
		/* Here it has nowhere else to go. */
		slot->offered = true;
		slot->importance = IMPORTANCE_ESSENTIAL;
		slot->group = 0;
	}
	print_panel(text, false);
}

static void print_main_panels(struct text *text)
{
	bool together;

	array_for_each(slot, &text->layout.slots)
		slot->offered = !slot->column->panel;
	together = groups_fit(text);
	array_for_each(slot, &text->layout.slots)
		slot->offered &= together || !slot->group;
	print_panel(text, true);
	if (!together)
		print_groups(text);
}

static void print_own_panels(struct text *text)
{
	const char *last = NULL;

	array_for_each(first, &text->layout.slots) {
		if (!first->column->panel || first->column->panel == last)
			continue;
		last = first->column->panel;
		array_for_each(slot, &text->layout.slots)
			slot->offered |= slot->column->panel == last;
		fputc('\n', text->out->file);
		print_paragraph(text->out, "", "%s", last);
		print_panel(text, false);
	}
}

void table_write_text(struct table *table, const struct output *out)
{
	size_t width = out->width ?: table->page_width ?: SIZE_MAX / 2;
	CLEANUP(text_free)
	struct text text = { table, out,
			     .layout = { .room = sub_or_zero(width, table->indent),
					 .gap = COLUMN_GAP,
					 .least = NARROWEST_TEXT,
					 .least_key = NARROWEST_TEXT } };
	char indent[16];

	if (!table->rows.len)
		return;
	layout_open(&text.layout, table);
	choose_rows(&text);
	make_fields(&text);
	print_main_panels(&text);
	print_own_panels(&text);
	snprintf(indent, sizeof(indent), "%*s", (int)table->indent, "");
	if (*text.unplaced && !table->is_excerpt)
		print_paragraph(out, indent, "(no room for %s; CSV and JSON have all)",
				text.unplaced);
}
