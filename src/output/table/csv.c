// SPDX-License-Identifier: BSD-2-Clause
#include <inttypes.h>

#include "base/text.h"
#include "output/table/table.h"

static bool starts_formula(const char *text)
{
	text += strspn(text, " ");
	return *text && strchr("=+-@", *text);
}

static int print_text(FILE *file, const char *raw, char separator)
{
	CLEANUP(freep) char *text = text_escape(raw, SPELL_NAME);
	bool quoted;

	if (!text)
		return -ENOMEM;
	/* Some spreadsheets split at a semicolon too, and would see a formula behind it. */
	quoted = strpbrk(text, (char[]){ '"', ',', ';', ' ', separator, '\0' });
	fputs(quoted ? "\"" : "", file);
	fputs(starts_formula(text) ? "'" : "", file);
	for (const char *at = text; *at; at++) {
		if (*at == '"')
			fputc('"', file);
		fputc(*at, file);
	}
	fputs(quoted ? "\"" : "", file);
	return 0;
}

/* The header, for a `row` of NULL. */
static void print_cell(struct table *table, FILE *file, struct cell cell, char separator)
{
	if (cell.type == CELL_TEXT)
		table->failed |= print_text(file, cell.text, separator) != 0;
	else if (cell.type == CELL_PERCENT || cell.type == CELL_NUMBER)
		fprintf(file, "%.9g", cell.real);
	else if (cell.type != CELL_ABSENT && cell.type != CELL_BLANK)
		fprintf(file, "%" PRIu64, cell.integer);
}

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
			print_cell(table, out->file,
				   row ? table_cell(table, row, column) : cell_text(column->name),
				   separator);
		}
	}
	fputc('\n', out->file);
	table_drop_texts(table);
}

int table_write_csv(struct table *table, const struct output *out)
{
	if (!out->continued)
		print_line(table, out, NULL);
	for (size_t i = 0; i < table->rows.len && !table->failed; i++)
		print_line(table, out, table->rows.at[i]);
	return table->failed ? -ENOMEM : 0;
}
