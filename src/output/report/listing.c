// SPDX-License-Identifier: BSD-2-Clause
#include "output/report/listing.h"

#include "base/append.h"

/* CSV is written this many rows at a time. */
#define CHUNK_ROWS 1024

struct place {
	const void *item;
	struct cell cell; /* in the column of --sort */
};

static const char *keep(struct listing *listing, struct dict *pool, const char *text)
{
	const char *kept = text ? dict_intern(pool, text) : NULL;

	listing->failed |= text && !kept;
	return kept;
}

void listing_add(struct listing *listing, struct listing_column column)
{
	struct listing_column *slot = array_push(&listing->columns);
	char key[SAMPLE_TYPE_NAME_SIZE + 32];

	if (column.key && column.of) {
		snprintf(key, sizeof(key), "%s%s%s", column.of, *column.key ? "_" : "", column.key);
		column.key = key;
	}
	column.of = NULL;
	column.key = keep(listing, &listing->names, column.key);
	column.title = keep(listing, &listing->names, column.title);
	if (slot)
		*slot = column;
	listing->failed |= !slot;
}

struct cell listing_text(struct listing *listing, const char *raw)
{
	listing->failed |= !raw;
	return cell_text(keep(listing, &listing->texts, raw));
}

void listing_free(struct listing *listing)
{
	json_decref(take(listing->head));
	array_free(&listing->columns);
	dict_free(&listing->names);
	dict_free(&listing->texts);
}

static const struct listing_column *sort_column(const struct listing *listing)
{
	const char *wanted = listing->brief ? NULL : listing->report->out->sort;

	array_for_each(column, &listing->columns) {
		if (wanted &&
		    (sort_name_is(wanted, column->title) || sort_name_is(wanted, column->key)))
			return column;
	}
	return NULL;
}

int listing_check(const struct listing *listing)
{
	const struct report *report = listing->report;
	char list[400] = "";

	if (listing->failed)
		return -ENOMEM;
	if (!report->out->sort || listing->brief || sort_column(listing))
		return 0;
	array_for_each(column, &listing->columns) {
		if (!column->title || !*column->title)
			continue;
		append(list, sizeof(list), "%s", *list ? ", " : "");
		for (const char *at = column->title; *at; at++)
			append(list, sizeof(list), "%c", sort_name_letter(*at));
	}
	return with_remedy(report->err,
			   fail_usage(report->err, "the %s view has no column '%s' to sort by",
				      view_names[report->view], report->out->sort),
			   "it has: %s", list);
}

static int compare_places(const void *first, const void *second)
{
	const struct place *a = first, *b = second;

	return cell_compare(a->cell, b->cell) ?: COMPARE(a->item, b->item);
}

/* The caller frees the result. */
static struct place *put_in_order(struct listing *listing)
{
	struct place *places = calloc(listing->nr_items + 1, sizeof(*places));
	const struct listing_column *column = sort_column(listing);

	for (size_t i = 0; places && i < listing->nr_items; i++) {
		places[i].item = (const char *)listing->items + i * listing->item_size;
		if (column)
			places[i].cell = listing->cell(listing, places[i].item, column);
	}
	if (places && column)
		qsort(places, listing->nr_items, sizeof(*places), compare_places);
	return places;
}

static void fill_sheet(struct listing *listing, struct sheet *sheet, const struct place *places,
		       size_t nr_rows)
{
	bool table = report_is_table(listing->report);

	array_for_each(column, &listing->columns)
		sheet_column(sheet, column->title, column->key, column->fit);
	for (size_t row = 0; row < nr_rows; row++) {
		array_for_each(column, &listing->columns) {
			bool wanted = table ? column->title : column->key;

			sheet_add(sheet, wanted ? listing->cell(listing, places[row].item, column)
						: cell_blank());
		}
	}
	dict_free(&listing->texts);
}

static int print_csv(struct listing *listing, const struct place *places)
{
	struct output out = *listing->report->out;
	size_t done = 0;

	do {
		size_t nr_rows = MIN(listing->nr_items - done, CHUNK_ROWS);
		CLEANUP(sheet_free) struct sheet sheet = {};

		fill_sheet(listing, &sheet, places + done, nr_rows);
		if (listing->failed || sheet_print(&sheet, &out))
			return -ENOMEM;
		out.continued = true;
		done += nr_rows;
	} while (done < listing->nr_items);
	return 0;
}

static int print_json(struct listing *listing, const struct place *places)
{
	json_t *head = take(listing->head) ?: report_to_json(listing->report);
	struct json_rows rows = json_rows_begin(listing->report->out->file, head, "rows");

	for (size_t i = 0; i < listing->nr_items; i++)
		json_rows_add(&rows, listing->to_json(listing, places[i].item));
	return json_rows_end(&rows);
}

static struct cell sum_of(struct listing *listing, const struct listing_column *column,
			  const struct place *places, size_t nr_rows)
{
	struct cell sum = {};

	for (size_t row = 0; row < nr_rows; row++)
		cell_add(&sum, listing->cell(listing, places[row].item, column));
	return sum;
}

static void add_rest(struct listing *listing, struct sheet *sheet, const struct place *places,
		     size_t nr_rows)
{
	bool labelled = false;

	array_for_each(column, &listing->columns) {
		if (column->label && !labelled)
			sheet_addf(sheet, "(%s more)", count_text(nr_rows));
		else if (column->adds && column->title)
			sheet_add(sheet, sum_of(listing, column, places, nr_rows));
		else
			sheet_add(sheet, cell_blank());
		labelled |= column->label;
	}
}

/* The sheet lays out the rows; each one's detail then goes between its lines. */
static int print_with_details(struct listing *listing, const struct sheet *sheet,
			      const struct place *places, size_t nr_rows)
{
	struct output aside = *listing->report->out;
	CLEANUP(freep) char *text = NULL;
	size_t size, line = 0;
	int ret;

	aside.file = open_memstream(&text, &size);
	if (!aside.file)
		return -ENOMEM;
	ret = sheet_print(sheet, &aside) || ferror(aside.file);
	if (fclose(aside.file) || ret)
		return -ENOMEM;
	for (const char *at = text; *at; line++) {
		size_t length = strcspn(at, "\n");

		fprintf(listing->report->out->file, "%.*s\n", (int)length, at);
		at += length + (at[length] == '\n');
		if (line >= 1 && line <= nr_rows)
			listing->detail(listing, places[line - 1].item);
	}
	return listing->failed ? -ENOMEM : 0;
}

static int print_table(struct listing *listing, const struct place *places)
{
	const struct output *out = listing->report->out;
	bool own_length = listing->top && (listing->brief || !out->top);
	size_t nr_rows = MIN(listing->nr_items, own_length ? listing->top : output_top(out));
	CLEANUP(sheet_free) struct sheet sheet = { .indent = 2 };

	if (!listing->nr_items)
		return 0;
	fill_sheet(listing, &sheet, places, nr_rows);
	if (nr_rows < listing->nr_items)
		add_rest(listing, &sheet, places + nr_rows, listing->nr_items - nr_rows);
	if (listing->failed)
		return -ENOMEM;
	return listing->detail ? print_with_details(listing, &sheet, places, nr_rows)
			       : sheet_print(&sheet, out);
}

int listing_print(struct listing *listing)
{
	CLEANUP(freep) struct place *places = put_in_order(listing);

	if (!places || listing->failed)
		return -ENOMEM;
	switch (listing->report->out->format) {
	case FORMAT_JSON:
		return print_json(listing, places);
	case FORMAT_CSV:
		return print_csv(listing, places);
	default:
		return print_table(listing, places);
	}
}
