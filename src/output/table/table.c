// SPDX-License-Identifier: BSD-2-Clause
#include "output/table/table.h"

#include <stdarg.h>

static const char *keep(struct string_set *pool, const char *text)
{
	return text ? must(dict_intern(pool, text)) : NULL;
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
	struct column *added = must(array_push(&table->columns));

	*added = column;
	added->title = keep(&table->kept, column.hidden ? NULL : column.title);
	added->key = keep(&table->kept, column.key);
	added->of = keep(&table->kept, column.of);
	added->panel = keep(&table->kept, column.panel);
	added->name = keep(&table->kept, name_of(table, &column));
	return added;
}

void table_add_row(struct table *table, const void *row)
{
	must_append(&table->rows, row);
}

void table_put(struct table *table, struct cell cell)
{
	size_t length = MAX(table->columns.len, 1);
	size_t index = table->nr_put / length, at = table->nr_put++ % length;
	struct cell *row = must(dict_get_sized(&table->stored, &index, length * sizeof(*row)));

	if (!at)
		table_add_row(table, row);
	if (cell.type == CELL_TEXT)
		cell.text = keep(&table->kept, cell.text);
	row[at] = cell;
}

struct cell table_text(struct table *table, const char *format, ...)
{
	CLEANUP(freep) char *text = NULL;
	va_list args;

	va_start(args, format);
	must_succeed(vasprintf(&text, format, args) < 0);
	va_end(args);
	return cell_text(keep(&table->scratch, text));
}

struct cell table_cell(struct table *table, const void *row, const struct column *column)
{
	const struct cell_source source = { table, column, column->part ? column->part(row) : row,
					    table->context, column->arg };

	if (!column->cell)
		return ((const struct cell *)row)[column - table->columns.at];
	return column->cell(&source);
}

struct cell member_cell(const struct cell_source *source)
{
	const void *member = (const char *)source->row + source->column->offset;

	switch (source->column->arg2) {
	case MEMBER_TEXT:
		return cell_text(*(const char *const *)member);
	case MEMBER_FLAG:
		return cell_flag(*(const bool *)member);
	case MEMBER_COUNT:
		return cell_count(*(const uint64_t *)member);
	default:
		return cell_id(*(const int *)member);
	}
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

int table_write(struct table *table, const struct output *out)
{
	if (out->format == FORMAT_JSON)
		return table_write_json(table, out->file);
	if (out->format == FORMAT_HTML)
		return table_write_for_page(table, out->file);
	if (out->format == FORMAT_CSV)
		table_write_csv(table, out);
	else
		table_write_text(table, out);
	return 0;
}
