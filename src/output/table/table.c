// SPDX-License-Identifier: BSD-2-Clause
#include "output/table/table.h"

#include <stdarg.h>

static const char *keep(struct table *table, struct string_set *pool, const char *text)
{
	const char *kept = text ? dict_intern(pool, text) : NULL;

	table->failed |= text && !kept;
	return kept;
}

static const char *name_of(struct table *table, const struct column *column)
{
	const char joiner[] = { (char)(table->joiner ?: '_'), '\0' };

	if (!column->key || !column->of)
		return column->key;
	return table_text(table, "%s%s%s", column->of, *column->key ? joiner : "", column->key)
		.text;
}

struct column *table_add_column(struct table *table, struct column column)
{
	static _Thread_local struct column discarded;
	struct column *added = array_push(&table->columns) ?: &discarded;

	table->failed |= added == &discarded;
	*added = column;
	added->title = keep(table, &table->kept, column.hidden ? NULL : column.title);
	added->key = keep(table, &table->kept, column.key);
	added->of = keep(table, &table->kept, column.of);
	added->panel = keep(table, &table->kept, column.panel);
	added->name = keep(table, &table->kept, name_of(table, &column));
	return added;
}

void table_add_row(struct table *table, const void *row)
{
	const void **slot = array_push(&table->rows);

	if (slot)
		*slot = row;
	table->failed |= !slot;
}

void table_put(struct table *table, struct cell cell)
{
	size_t length = MAX(table->columns.len, 1);
	size_t index = table->nr_put / length, at = table->nr_put++ % length;
	struct cell *row = dict_get_sized(&table->stored, &index, length * sizeof(*row));

	table->failed |= !row;
	if (!row)
		return;
	if (!at)
		table_add_row(table, row);
	if (cell.type == CELL_TEXT)
		cell.text = keep(table, &table->kept, cell.text);
	row[at] = cell;
}

__attribute__((format(printf, 2, 0))) static struct cell formatted(struct table *table,
								   const char *format, va_list args)
{
	CLEANUP(freep) char *text = NULL;

	if (vasprintf(&text, format, args) < 0) {
		text = NULL;
		table->failed = true;
	}
	return cell_text(keep(table, &table->scratch, text));
}

void table_putf(struct table *table, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	table_put(table, formatted(table, format, args));
	va_end(args);
}

struct cell table_text(struct table *table, const char *format, ...)
{
	struct cell cell;
	va_list args;

	va_start(args, format);
	cell = formatted(table, format, args);
	va_end(args);
	return cell;
}

struct cell table_cell(struct table *table, const void *row, const struct column *column)
{
	const struct cell_source source = { table, column, column->part ? column->part(row) : row,
					    table->context, column->arg };

	if (!column->cell)
		return ((const struct cell *)row)[column - table->columns.at];
	return column->cell(&source);
}

void table_drop_texts(struct table *table)
{
	dict_free(&table->scratch);
}

void table_free(struct table *table)
{
	json_decref(table->head);
	array_free(&table->columns);
	array_free(&table->rows);
	dict_free(&table->kept);
	dict_free(&table->scratch);
	dict_free(&table->stored);
	*table = (struct table){};
}

static int write_as_asked(struct table *table, const struct output *out)
{
	switch (out->format) {
	case FORMAT_CSV:
		return table_write_csv(table, out);
	case FORMAT_JSON:
		return table_write_json(table, out->file);
	case FORMAT_HTML:
		return table_write_for_page(table, out->file);
	default:
		return table_write_text(table, out);
	}
}

int table_write(struct table *table, const struct output *out)
{
	return table->failed || write_as_asked(table, out) || table->failed ? -ENOMEM : 0;
}
