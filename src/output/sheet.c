// SPDX-License-Identifier: BSD-2-Clause
#include "output/sheet.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>

#include "base/text.h"

/* A whole process name, and enough of any other text to recognise it. */
#define NARROWEST_TEXT 16
#define ELLIPSIS "..."

/* The sheet's own, escaped copy. */
static const char *keep(struct sheet *sheet, const char *raw)
{
	CLEANUP(freep) char *text = NULL;
	const char *kept;

	if (!raw)
		return NULL;
	text = text_escape(raw, SPELL_NAME);
	kept = text ? dict_intern(&sheet->strings, text) : NULL;
	sheet->failed |= !kept;
	return kept;
}

void sheet_column(struct sheet *sheet, const char *title, const char *key, enum fit fit)
{
	struct sheet_column *column = array_push(&sheet->columns);

	if (column)
		*column = (struct sheet_column){ keep(sheet, title), keep(sheet, key), fit };
	sheet->failed |= !column;
}

void sheet_add(struct sheet *sheet, struct cell cell)
{
	struct cell *slot = array_push(&sheet->cells);

	if (cell.type == CELL_TEXT)
		cell.text = keep(sheet, cell.text);
	if (slot)
		*slot = cell;
	sheet->failed |= !slot;
}

void sheet_addf(struct sheet *sheet, const char *format, ...)
{
	CLEANUP(freep) char *text = NULL;
	va_list args;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0) {
		text = NULL;
		sheet->failed = true;
	}
	va_end(args);
	sheet_add(sheet, cell_text(text));
}

void sheet_free(struct sheet *sheet)
{
	array_free(&sheet->columns);
	array_free(&sheet->cells);
	dict_free(&sheet->strings);
}

int sort_name_letter(char letter)
{
	return letter == ' ' || letter == '_' ? '-' : tolower((unsigned char)letter);
}

bool sort_name_is(const char *word, const char *name)
{
	while (name && *name && sort_name_letter(*name) == sort_name_letter(*word)) {
		name++;
		word++;
	}
	return name && !*name && !*word;
}

static size_t count_rows(const struct sheet *sheet)
{
	return sheet->columns.len ? sheet->cells.len / sheet->columns.len : 0;
}

static struct cell cell_at(const struct sheet *sheet, size_t row, size_t column)
{
	return sheet->cells.at[row * sheet->columns.len + column];
}

static bool starts_formula(const char *text)
{
	text += strspn(text, " ");
	return *text && strchr("=+-@", *text);
}

static void print_csv_text(FILE *file, const char *text, char separator)
{
	/* Some spreadsheets split at a semicolon too, and would see a formula behind it. */
	bool quoted = strpbrk(text, (char[]){ '"', ',', ';', ' ', separator, '\0' });

	fputs(quoted ? "\"" : "", file);
	fputs(starts_formula(text) ? "'" : "", file);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', file);
		fputc(*text, file);
	}
	fputs(quoted ? "\"" : "", file);
}

static void print_csv_line(const struct sheet *sheet, const struct output *out,
			   const struct cell *cells)
{
	char separator = (char)(out->separator ? out->separator : ',');
	bool first = true;

	for (size_t i = 0; i < sheet->columns.len; i++) {
		const char *key = sheet->columns.at[i].key;
		struct cell cell = cells ? cells[i] : cell_text(key);

		if (!key)
			continue;
		if (!first)
			fputc(separator, out->file);
		first = false;
		if (cell.type == CELL_TEXT)
			print_csv_text(out->file, cell.text, separator);
		else if (cell.type == CELL_PERCENT || cell.type == CELL_NUMBER)
			fprintf(out->file, "%.9g", cell.real);
		else if (cell.type != CELL_ABSENT && cell.type != CELL_BLANK)
			fprintf(out->file, "%" PRIu64, cell.integer);
	}
	fputc('\n', out->file);
}

static void print_csv(const struct sheet *sheet, const struct output *out)
{
	if (!out->continued)
		print_csv_line(sheet, out, NULL);
	for (size_t row = 0; row < count_rows(sheet); row++)
		print_csv_line(sheet, out, &sheet->cells.at[row * sheet->columns.len]);
}

/* Where a column stands in a table. */
struct place {
	size_t width; /* 0 if it is not shown */
	size_t least;
	bool left;
};

static struct place measure(const struct sheet *sheet, size_t index)
{
	const struct sheet_column *column = &sheet->columns.at[index];
	bool cuttable = column->fit == FIT_CUT_END || column->fit == FIT_CUT_START;
	struct place place = { .left = cuttable };
	char text[CELL_TEXT_SIZE];
	bool numbers = false;

	if (!column->title)
		return place;
	place.width = text_width(column->title);
	for (size_t row = 0; row < count_rows(sheet); row++) {
		struct cell cell = cell_at(sheet, row, index);
		size_t width = text_width(cell_format(cell, text));

		place.width = MAX(place.width, width);
		place.left |= cell.type == CELL_TEXT;
		numbers |= cell.type > CELL_TEXT;
	}
	place.left &= !numbers;
	place.least = cuttable ? MIN(place.width, NARROWEST_TEXT) : place.width;
	return place;
}

/* The width of a line if no text may be wider than `cap`. */
static size_t line_width(const struct sheet *sheet, const struct place *places, size_t cap)
{
	size_t width = 0;

	for (size_t i = 0; i < sheet->columns.len; i++) {
		if (places[i].width)
			width += MIN(places[i].width, MAX(places[i].least, cap)) + SHEET_GAP;
	}
	return sheet->indent + sub_or_zero(width, SHEET_GAP);
}

/* Returns the number of columns that had to be left out. */
static size_t fit_to(const struct sheet *sheet, struct place *places, size_t width)
{
	size_t dropped = 0, cap = width;

	for (size_t i = sheet->columns.len; i-- && line_width(sheet, places, 0) > width;) {
		if (sheet->columns.at[i].fit == FIT_DROP && places[i].width) {
			places[i].width = 0;
			dropped++;
		}
	}
	while (cap && line_width(sheet, places, cap) > width)
		cap--;
	for (size_t i = 0; i < sheet->columns.len; i++)
		places[i].width = MIN(places[i].width, MAX(places[i].least, cap));
	return dropped;
}

/* Spaces are owed rather than written, so that no line ends in them. */
static void print_field(FILE *file, const char *text, struct place place, enum fit fit,
			size_t *owed)
{
	size_t width = text_width(text), length = strlen(text), slack;
	const char *before = "", *after = "";

	if (width > place.width && fit == FIT_CUT_START) {
		text = text_tail(text, place.width - strlen(ELLIPSIS));
		length = strlen(text);
		before = ELLIPSIS;
		width = text_width(text) + strlen(ELLIPSIS);
	} else if (width > place.width) {
		length = text_head(text, place.width - strlen(ELLIPSIS));
		after = ELLIPSIS;
		width += strlen(ELLIPSIS) - text_width(text + length);
	}
	slack = place.width - width;
	*owed += place.left ? 0 : slack;
	if (*text) {
		fprintf(file, "%*s%s%.*s%s", (int)*owed, "", before, (int)length, text, after);
		*owed = 0;
	}
	*owed += (place.left ? slack : 0) + SHEET_GAP;
}

static void print_table_line(const struct sheet *sheet, FILE *file, const struct place *places,
			     const struct cell *cells)
{
	char text[CELL_TEXT_SIZE];
	size_t owed = sheet->indent;

	for (size_t i = 0; i < sheet->columns.len; i++) {
		const struct sheet_column *column = &sheet->columns.at[i];

		if (places[i].width)
			print_field(file, cells ? cell_format(cells[i], text) : column->title,
				    places[i], column->fit, &owed);
	}
}

static int print_table(const struct sheet *sheet, const struct output *out)
{
	CLEANUP(freep) struct place *places = calloc(sheet->columns.len + 1, sizeof(*places));
	bool titled = false;
	size_t dropped;

	if (!places)
		return -ENOMEM;
	for (size_t i = 0; i < sheet->columns.len; i++) {
		places[i] = measure(sheet, i);
		titled |= sheet->columns.at[i].title && *sheet->columns.at[i].title;
	}
	dropped = out->width ? fit_to(sheet, places, out->width) : 0;

	if (titled) {
		fputs(out->styled ? STYLE_BOLD : "", out->file);
		print_table_line(sheet, out->file, places, NULL);
		fputs(out->styled ? STYLE_PLAIN "\n" : "\n", out->file);
	}
	for (size_t row = 0; row < count_rows(sheet); row++) {
		print_table_line(sheet, out->file, places,
				 &sheet->cells.at[row * sheet->columns.len]);
		fputc('\n', out->file);
	}
	if (dropped && titled)
		fprintf(out->file, "%*s(%zu more column%s in a wider terminal, or in a pipe)\n",
			(int)sheet->indent, "", dropped, dropped == 1 ? "" : "s");
	return 0;
}

int sheet_print(const struct sheet *sheet, const struct output *out)
{
	if (sheet->failed)
		return -ENOMEM;
	if (out->format != FORMAT_CSV)
		return print_table(sheet, out);
	print_csv(sheet, out);
	return 0;
}
