// SPDX-License-Identifier: BSD-2-Clause
/* A table as JSON: by the columns' keys for programs, and describing itself for the page. */
#include "base/text.h"
#include "output/table/table.h"

#define KEY_SIZE 1024
/* The page wraps the text below a row, so it has room for more than a terminal. */
#define DETAIL_WIDTH 320

/* Takes the first step off `*path`. */
static const char *next_key(const char **path, const struct column *column, char key[KEY_SIZE])
{
	size_t length = strcspn(*path, ".");

	if (**path == '*') {
		text_escape_to(key, KEY_SIZE, column->of, SPELL_DATA);
	} else {
		memcpy(key, *path, MIN(length, KEY_SIZE - 1));
		key[MIN(length, KEY_SIZE - 1)] = '\0';
	}
	*path += length + ((*path)[length] == '.');
	return key;
}

static void put_column(json_t *object, struct table *table, const void *row,
		       const struct column *column)
{
	const char *path = column->json ?: column->key;
	bool by_event = !column->json && column->of;
	char key[KEY_SIZE];

	while (path && *path && json_is_object(object)) {
		json_t *member = json_object_get(object, next_key(&path, column, key));

		if (!*path && by_event) {
			path = "*";
			by_event = false;
		}
		if (!member) {
			member = *path ? json_object()
				       : cell_to_json(table_cell(table, row, column));
			must_succeed(json_object_set_new(object, key, member));
		}
		object = member;
	}
}

json_t *table_row_to_json(struct table *table, const void *row)
{
	json_t *object = table->row_json ? table->row_json(table, row) : json_object();

	array_for_each(column, &table->columns)
		put_column(object, table, row, column);
	table_drop_texts(table);
	table->failed |= !object;
	return object;
}

static int write_rows(struct table *table, FILE *file,
		      json_t *(*to_json)(struct table *table, const void *row))
{
	struct json_rows rows = json_rows_begin(file, take(table->head), "rows");

	array_for_each(row, &table->rows)
		json_rows_add(&rows, to_json(table, *row));
	return json_rows_end(&rows);
}

int table_write_json(struct table *table, FILE *file)
{
	return write_rows(table, file, table_row_to_json);
}

static const char *type_name(struct table *table, const struct column *column)
{
	static const char *const names[] = {
		[CELL_TEXT] = "text",	  [CELL_ID] = "id",	[CELL_COUNT] = "count",
		[CELL_BYTES] = "bytes",	  [CELL_TIME] = "time", [CELL_PERCENT] = "percent",
		[CELL_NUMBER] = "number",
	};

	array_for_each(row, &table->rows) {
		const char *name = names[table_cell(table, *row, column).type];

		if (name)
			return name;
	}
	return NULL;
}

static json_t *describe_column(struct table *table, const struct column *column)
{
	static const char *const tones[] = {
		[TONE_FAINT] = "faint",
		[TONE_GRAPH] = "graph",
		[TONE_WARNING] = "warning",
		[TONE_ERROR] = "error",
	};
	static const char *const cuts[] = { [FIT_CUT_END] = "end", [FIT_CUT_START] = "start" };

	return json_pack("{so so ss? ss? ss? sb sb ss? sb si so}", "title",
			 name_to_json(column->title), "name", name_to_json(column->name), "help",
			 column->help, "type", type_name(table, column), "tone",
			 tones[column->tone], "bar", column->bar, "label", column->label, "cut",
			 cuts[column->fit], "key", column->importance == IMPORTANCE_KEY,
			 "importance", column->importance, "panel", name_to_json(column->panel));
}

json_t *cell_to_page_json(struct cell cell)
{
	char text[CELL_TEXT_SIZE];
	json_t *array;

	if (cell.type == CELL_BLANK)
		return json_string("");
	if (cell.type == CELL_ABSENT || cell.type == CELL_TEXT)
		return cell_to_json(cell);
	array = json_pack("[os]", cell_to_json(cell), cell_format(cell, text));
	if (cell.state >= FIGURE_SCALED)
		json_push(&array,
			  json_string(figure_state_names[MAX(cell.state, FIGURE_ESTIMATE)]));
	return array;
}

/* The text is escaped already. */
static json_t *describe_detail(struct table *table, const void *row)
{
	CLEANUP(freep) char *text = NULL;
	size_t size;
	const struct output out = { .file = must(open_memstream(&text, &size)),
				    .width = DETAIL_WIDTH };

	table->detail(table, &out, row);
	return fclose(out.file) ? NULL : json_string(text);
}

static json_t *describe_row(struct table *table, const void *row)
{
	json_t *object = json_object(), *cells = json_array();

	array_for_each(column, &table->columns) {
		if (column->title)
			json_push(&cells, cell_to_page_json(table_cell(table, row, column)));
	}
	json_put(&object, "cells", cells);
	if (table->row_json)
		json_put(&object, "about", table->row_json(table, row));
	if (table->detail)
		json_put(&object, "detail", describe_detail(table, row));
	table_drop_texts(table);
	return object;
}

int table_write_for_page(struct table *table, FILE *file)
{
	json_t *columns = json_array();

	array_for_each(column, &table->columns) {
		if (column->title)
			json_push(&columns, describe_column(table, column));
	}
	table->head = table->head ?: json_object();
	json_put(&table->head, "columns", columns);
	return write_rows(table, file, describe_row);
}
