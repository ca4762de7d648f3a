// SPDX-License-Identifier: BSD-2-Clause
#include <inttypes.h>

#include "base/text.h"
#include "output/table/table.h"

static bool starts_formula(const char *text)
{
	text += strspn(text, " ");
	return *text && strchr("=+-@", *text);
}

static void print_text(FILE *file, const char *raw, char separator)
{
	CLEANUP(freep) char *text = must(text_escape(raw, SPELL_NAME));
	/* Some spreadsheets split at a semicolon too, and would see a formula behind it. */
	const char need_quotes[] = { '"', ',', ';', ' ', separator, '\0' };
	bool quoted = strpbrk(text, need_quotes);

	fputs(quoted ? "\"" : "", file);
	fputs(starts_formula(text) ? "'" : "", file);
	for (const char *at = text; *at; at++) {
		if (*at == '"')
			fputc('"', file);
		fputc(*at, file);
	}
	fputs(quoted ? "\"" : "", file);
}

static void print_cell(FILE *file, struct cell cell, char separator)
{
	if (cell.type == CELL_TEXT)
		print_text(file, cell.text, separator);
	else if (cell.type == CELL_PERCENT || cell.type == CELL_NUMBER)
		fprintf(file, "%.9g", cell.real);
	else if (cell.type != CELL_ABSENT && cell.type != CELL_BLANK)
		fprintf(file, "%" PRIu64, cell.integer);
}

/* The header, for a `row` of NULL. */
static void print_line(struct table *table, const struct output *out, const void *row)
{
	char separator = (char)(out->separator ?: ',');
	bool first = true;

	for (unsigned int since = 0, latest = 0; since <= latest; since++) {
		array_for_each(column, &table->columns) {
			latest = MAX(latest, column->since);
			if (!column->name || column->since != since)
				continue;
			if (!first)
				fputc(separator, out->file);
			first = false;
			print_cell(out->file,
				   row ? table_cell(table, row, column) : cell_text(column->name),
				   separator);
		}
	}
	fputc('\n', out->file);
	table_drop_texts(table);
}

void table_write_csv(struct table *table, const struct output *out)
{
	if (!out->continued)
		print_line(table, out, NULL);
	array_for_each(row, &table->rows)
		print_line(table, out, *row);
}
