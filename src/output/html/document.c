// SPDX-License-Identifier: BSD-2-Clause
#include "output/html/document.h"

#include <page_assets.h>

int document_begin(FILE *file, const char *kind, json_t *page)
{
	fprintf(file,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"script-src 'sha256-%s'; style-src 'sha256-%s'; img-src data:; base-uri 'none'; "
		"form-action 'none'; require-trusted-types-for 'script'\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<link rel=\"icon\" href=\"data:,\">\n"
		"<title>cacheblame</title>\n<style>%s</style>\n<body>\n"
		"<noscript>This page needs JavaScript. The same figures are in the tables that "
		"cacheblame prints.</noscript>\n",
		page_script_hash, page_style_hash, page_style);
	json_put(&page, "kind", json_string(kind));
	json_put(&page, "version", json_string(CACHEBLAME_VERSION));
	return document_value(file, "page", page);
}

int document_begin_parts(FILE *file, const char *title, const char *subtitle,
			 const struct warnings *warnings)
{
	return document_begin(file, "parts",
			      json_pack("{ss so so}", "title", title, "subtitle",
					name_to_json(subtitle), "warnings",
					warnings_to_json(warnings)));
}

void document_end(FILE *file)
{
	fprintf(file, "<script type=\"module\">%s</script>\n</body>\n</html>\n", page_script);
}

/* Only '<' means anything to HTML inside a script, and JSON has it only inside strings. */
static ssize_t write_block(void *file, const char *text, size_t size)
{
	for (const char *end = text + size; text < end;) {
		const char *stop = memchr(text, '<', end - text) ?: end;

		fwrite(text, 1, stop - text, file);
		if (stop == end)
			break;
		fputs("\\u003c", file);
		text = stop + 1;
	}
	return (ssize_t)size;
}

static int close_block(void *file)
{
	fputs("</script>\n", file);
	return 0;
}

FILE *document_block(FILE *file, const char *id)
{
	if (id)
		fprintf(file, "<script type=\"application/json\" id=\"data-%s\">", id);
	else
		fputs("<script type=\"application/json\" class=\"part\">", file);
	return must(fopencookie(
		file, "w", (cookie_io_functions_t){ .write = write_block, .close = close_block }));
}

int document_value(FILE *file, const char *id, json_t *value)
{
	CLEANUP(fclosep) FILE *block = document_block(file, id);

	return json_print(block, value);
}

int document_part(FILE *file, const char *kind, json_t *value)
{
	return document_value(file, NULL, json_pack("{so}", kind, value));
}

int document_table(FILE *file, const char *id, struct table *table)
{
	CLEANUP(fclosep) FILE *block = document_block(file, id);

	return table_write(table, &(struct output){ .file = block, .format = FORMAT_HTML });
}

/* Each row is the parent, the name, whether it is the kernel's, and the file. */
int document_calls(FILE *file, const struct path_tree *tree)
{
	CLEANUP(fclosep) FILE *block = document_block(file, "calls");
	struct json_rows rows;
	json_t *names = json_array();

	array_for_each(name, &tree->names)
		json_push(&names, name_to_json(*name));
	rows = json_rows_begin(block, json_pack("{so}", "names", names), "rows");
	array_for_each(call, &tree->calls)
		json_rows_add(&rows, json_pack("[iiii]", call->parent, call->name, call->kernel,
					       call->file));
	return json_rows_end(&rows);
}
