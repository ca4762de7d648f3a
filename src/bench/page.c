// SPDX-License-Identifier: BSD-2-Clause
#include "bench/page.h"

#include <stdarg.h>

#include "base/text.h"

#define TEXT_SIZE 2048

static const char head[] =
	"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" "
	"content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
	"<style>\n"
	":root { color-scheme: light dark; --line: #2563eb; --higher: #c2410c; --lower: #047857 }\n"
	"@media (prefers-color-scheme: dark) {\n"
	"  :root { --line: #7fb0ff; --higher: #fb923c; --lower: #34d399 } }\n"
	"body { font: 15px/1.45 system-ui, sans-serif; max-width: 76em; margin: auto; padding: 1em;\n"
	"  overflow-wrap: anywhere }\n"
	"h2 { margin: 1.6em 0 0 } h3 { margin: .8em 0 0; font-size: 1em }\n"
	"aside { border-left: 4px solid var(--higher); padding: .2em .8em; margin: .4em 0 }\n"
	".charts { display: grid; gap: 0 2em;\n"
	"  grid-template-columns: repeat(auto-fill, minmax(min(28em, 100%), 1fr)) }\n"
	".sheet { overflow-x: auto; margin: .8em 0 }\n"
	"table { border-collapse: collapse; font-variant-numeric: tabular-nums }\n"
	"th, td { padding: .15em .7em; text-align: right; white-space: nowrap;\n"
	"  border-bottom: 1px solid #8884 }\n"
	".text { text-align: left }\n"
	"svg { width: 100% } svg text { font-size: 12px; fill: currentColor }\n"
	".grid { stroke: #8884 } .range { stroke: var(--line); opacity: .35; stroke-width: 3 }\n"
	"polyline { fill: none; stroke: var(--line); stroke-width: 1.5 }\n"
	"circle { fill: var(--line); stroke: transparent; stroke-width: 8 }\n"
	".higher { fill: var(--higher) } .lower { fill: var(--lower) }\n"
	"</style>\n";

static void print_escaped(FILE *file, const char *text)
{
	for (; *text; text++) {
		if (strchr("<>&\"'", *text))
			fprintf(file, "&#%d;", *text);
		else
			fputc(*text, file);
	}
}

void page_element(FILE *file, const char *element, const char *format, ...)
{
	char raw[TEXT_SIZE], text[4 * TEXT_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(raw, sizeof(raw), format, args);
	va_end(args);
	fprintf(file, "<%s>", element);
	print_escaped(file, text_escape_to(text, sizeof(text), raw, SPELL_PROSE));
	fprintf(file, "</%.*s>\n", (int)strcspn(element, " "), element);
}

void page_begin(FILE *file, const char *title, const struct warnings *warnings)
{
	fputs(head, file);
	page_element(file, "title", "%s", title);
	fputs("<main>\n", file);
	page_element(file, "h1", "%s", title);
	array_for_each(warning, &warnings->list)
		page_element(file, "aside", "Warning: %s", warning->message);
}

void page_end(FILE *file)
{
	fputs("</main>\n</html>\n", file);
}

static const char *alignment(const struct sheet *sheet, size_t column)
{
	for (size_t i = column; i < sheet->cells.len; i += sheet->columns.len) {
		if (sheet->cells.at[i].type == CELL_TEXT)
			return " class=\"text\"";
		if (sheet->cells.at[i].type > CELL_TEXT)
			break;
	}
	return "";
}

static void print_cell(FILE *file, const char *tag, const char *class, const char *text)
{
	fprintf(file, "<%s%s>", tag, class);
	print_escaped(file, text);
	fprintf(file, "</%s>", tag);
}

int page_sheet(FILE *file, const struct sheet *sheet)
{
	size_t width = sheet->columns.len;

	if (sheet->failed)
		return -ENOMEM;
	fputs("<div class=\"sheet\"><table>\n<tr>", file);
	for (size_t column = 0; column < width; column++) {
		if (sheet->columns.at[column].title)
			print_cell(file, "th", alignment(sheet, column),
				   sheet->columns.at[column].title);
	}
	for (size_t i = 0; width && i < sheet->cells.len; i++) {
		struct cell cell = sheet->cells.at[i];
		char text[CELL_TEXT_SIZE];

		fputs(i % width ? "" : "\n<tr>", file);
		if (sheet->columns.at[i % width].title)
			print_cell(file, "td", cell.type == CELL_TEXT ? " class=\"text\"" : "",
				   cell_format(cell, text));
	}
	fputs("\n</table></div>\n", file);
	return 0;
}
