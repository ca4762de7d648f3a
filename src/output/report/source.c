// SPDX-License-Identifier: BSD-2-Clause
/* The source view. */
#include <inttypes.h>

#include "analysis/listings.h"
#include "base/text.h"
#include "output/report/view.h"

#define FUNCTIONS_IN_TEXT 5
#define FUNCTIONS_ON_PAGE 20
/* Lines around each one with weight, and the longest gap between them that is filled. */
#define CONTEXT_LINES 3
#define FILLED_GAP 6
/* In text and on the page, a line gets its context only with this share of its function. */
#define LEAST_SHOWN 0.005
#define TAB_WIDTH 4

struct source_row {
	const struct listing *listing;
	const struct source_file *file; /* NULL without a path */
	const struct line_sum *sum;	/* NULL for a line that is only context */
	uint32_t line;
	bool changed;
};

struct source_report {
	struct report *report;
	struct weighted_stacks weighted;
	struct listings listings;
	struct source_files files;
	ARRAY(struct source_row) rows;
	size_t nr_shown; /* listings */
	const char *unread;
	size_t nr_unread;
};

static void source_report_free(struct source_report *view)
{
	array_free(&view->rows);
	source_files_free(&view->files);
	listings_free(&view->listings);
	weighted_stacks_free(&view->weighted);
}

/* The profile holds nothing of the source, since recording must not read it as root. */
static const char *sign_of_change(const struct report *report, const struct listing *listing,
				  const struct source_file *file)
{
	uint64_t recorded_ns = report->snapshot->wall_ns ?: UINT64_MAX;

	if (!file || file->error)
		return NULL;
	if (listing->lines.at[listing->lines.len - 1]->line > file->lines.len)
		return "is shorter than the file that was compiled";
	if (listing->built_ns && file->written_ns > listing->built_ns)
		return "was changed after the program was built";
	if (file->written_ns > recorded_ns)
		return "was changed after the recording";
	return file->placed_ns > recorded_ns ? "may have been replaced after the recording" : NULL;
}

static int add_row(struct source_report *view, struct source_row row, uint32_t line)
{
	struct source_row *slot = array_push(&view->rows);

	if (!slot)
		return -ENOMEM;
	*slot = row;
	slot->line = line;
	slot->sum = dict_find(&row.listing->by_line, &line);
	return 0;
}

/* Adds the lines from `first` to `last` that come after `*next`, and a short gap before them. */
static int add_lines(struct source_report *view, struct source_row row, uint64_t first,
		     uint64_t last, uint64_t *next)
{
	bool has_text = source_file_line(row.file, first);

	if (*next && (first < *next || (has_text && first - *next <= FILLED_GAP)))
		first = *next;
	for (; first <= last; *next = ++first) {
		if (add_row(view, row, first))
			return -ENOMEM;
	}
	return 0;
}

static int add_listing(struct source_report *view, const struct listing *listing, bool with_context)
{
	const char *path = listing->key->source, *change;
	struct source_row row = { listing,
				  .file = path ? source_files_get(&view->files, path) : NULL };
	uint64_t next = 0;
	int ret = path && !row.file ? -ENOMEM : 0;

	change = sign_of_change(view->report, listing, row.file);
	row.changed = change;
	if (change && with_context)
		report_caveat(view->report, "source-changed",
			      "%s %s, so its lines may not be those that were measured", path,
			      change);
	if (row.file && row.file->error && with_context && !view->nr_unread++)
		view->unread = path;
	array_for_each(sum, &listing->lines) {
		uint64_t line = (*sum)->line, first = line, last = line;
		bool matters = (double)(*sum)->sums[view->weighted.primary].weight >=
			       LEAST_SHOWN * (double)listing->self.weight;

		if (!matters && is_for_people(view->report->out))
			continue;
		if (with_context && source_file_line(row.file, line)) {
			first = MAX(sub_or_zero(line, CONTEXT_LINES), 1);
			last = MIN(line + CONTEXT_LINES, row.file->lines.len);
			if (listing->first_line && listing->first_line <= line) {
				first = MAX(first, listing->first_line);
				ret = ret
					      ?: add_lines(view, row, listing->first_line,
							   listing->first_line, &next);
			}
		}
		ret = ret ?: add_lines(view, row, first, last, &next);
	}
	return ret;
}

static void note_unread(struct source_report *view)
{
	const struct source_file *file =
		view->unread ? source_files_get(&view->files, view->unread) : NULL;

	if (file && !view->files.access.open)
		report_caveat(view->report, "source-not-included",
			      "the text of source files is left out; --with-source puts it in");
	else if (file)
		report_caveat(view->report, "source-unread",
			      "cannot read %s: %s%s; --source-dir says where the source is now",
			      view->unread,
			      file->error == -EINVAL ? "it is not a regular file"
						     : strerror(-file->error),
			      view->nr_unread > 1 ? ", and other functions lack their text too"
						  : "");
}

/* Data formats have every function, so that the rows add up, but context only for the first. */
static int gather(struct source_report *view)
{
	const struct output *out = view->report->out;
	size_t limit = out->top
			       ?: out->format == FORMAT_TABLE ? FUNCTIONS_IN_TEXT
							      : FUNCTIONS_ON_PAGE;
	int ret = report_weigh(view->report, &view->weighted)
			  ?: listings_build(&view->listings, &view->weighted);
	size_t unplaced = 0;

	view->nr_shown =
		is_for_people(out) ? MIN(limit, view->listings.list.len) : view->listings.list.len;
	for (size_t i = 0; !ret && i < view->nr_shown; i++) {
		unplaced += i < limit && !view->listings.list.at[i]->key->source;
		ret = add_listing(view, view->listings.list.at[i], i < limit);
	}
	if (unplaced)
		report_caveat(
			view->report, "no-lines",
			"some of these functions have no lines: build with -g, or install the debug files, and record again");
	note_unread(view);
	return ret;
}

static const struct source_row *row_in(const struct cell_source *source)
{
	return source->row;
}

static struct stack_sum sum_of(const struct source_row *row, size_t value)
{
	return row->sum ? row->sum->sums[value] : (struct stack_sum){ .state = FIGURE_SAMPLED };
}

static struct cell self(const struct cell_source *source)
{
	return cell_weight(source->context, source->arg, sum_of(source->row, source->arg));
}

static struct cell share(const struct cell_source *source)
{
	return cell_weight_share(source->context, source->arg, sum_of(source->row, source->arg));
}

static struct cell function(const struct cell_source *source)
{
	return cell_text(row_in(source)->listing->key->function);
}

static struct cell path(const struct cell_source *source)
{
	return cell_text(row_in(source)->listing->key->source);
}

static struct cell line_number(const struct cell_source *source)
{
	return row_in(source)->line ? cell_id(row_in(source)->line) : cell_absent();
}

static struct cell line_text(const struct cell_source *source)
{
	return cell_text(source_file_line(row_in(source)->file, row_in(source)->line));
}

static struct cell changed(const struct cell_source *source)
{
	const struct source_row *row = source->row;

	return row->file && !row->file->error ? cell_flag(row->changed) : cell_absent();
}

/* As an editor shows it, but without characters that a terminal acts on. The caller frees it. */
static char *readable_text(const struct source_row *row)
{
	const char *raw = source_file_line(row->file, row->line) ?: "";
	CLEANUP(freep) char *wide = malloc(TAB_WIDTH * strlen(raw) + 1);
	size_t length = 0;

	if (!wide)
		return NULL;
	for (; *raw; raw++) {
		do
			wide[length++] = (char)(*raw == '\t' ? ' ' : *raw);
		while (*raw == '\t' && length % TAB_WIDTH);
	}
	wide[length] = '\0';
	return text_escape(wide, SPELL_PROSE);
}

static json_t *row_for_page(const struct table *table, const void *item)
{
	const struct weighted_stacks *weighted = table->context;
	const struct source_row *row = item;
	CLEANUP(freep) char *text = readable_text(row);

	return json_pack(
		"{sssbso}", "text", text, "changed", row->changed, "function_share",
		cell_to_json(cell_weight_share(weighted, weighted->primary, row->listing->self)));
}

static int write_table(struct source_report *view)
{
	const struct weighted_stacks *weighted = &view->weighted;
	CLEANUP(table_free) struct table table = report_table(view->report, weighted);
	bool for_page = view->report->out->format == FORMAT_HTML;

	table_column(&table, SELF_COLUMN, .cell = share, .arg = weighted->primary);
	for (size_t n = 0; n < weighted->nr_values; n++) {
		size_t i = (weighted->primary + n) % weighted->nr_values;
		const char *name = weighted->values[i].name;

		table_column(&table, name, "self", self, i, name, .alias = "misses count",
			     .adds = true, .hidden = n);
	}
	table_column(&table, "FUNCTION", "function", function, .fit = FIT_CUT_END, .label = true);
	table_column(&table, "SOURCE", "source", path, .fit = FIT_CUT_START);
	table_column(&table, "LINE", "line", line_number);
	table_column(&table, "TEXT", "text", line_text, .fit = FIT_CUT_END, .hidden = for_page);
	table_column(&table, NULL, "changed", changed);
	table.row_json = for_page ? row_for_page : NULL;
	table_add_rows(&table, &view->rows);
	return report_write_table(view->report, &table, NULL);
}

static void print_heading(const struct source_report *view, const struct source_row *row)
{
	const struct weighted_stacks *weighted = &view->weighted;
	const struct listing_key *key = row->listing->key;
	char text[CELL_TEXT_SIZE];

	print_title(view->report->out, "%s in %s",
		    cell_format(cell_weight_share(weighted, weighted->primary, row->listing->self),
				text),
		    key->function);
	if (key->source)
		print_paragraph(view->report->out, "  ", "%s%s", key->source,
				row->changed ? " (changed: the text may not match)" : "");
}

static int print_row(const struct source_report *view, const struct source_row *row, int width)
{
	const struct weighted_stacks *weighted = &view->weighted;
	const struct output *out = view->report->out;
	struct stack_sum sum = sum_of(row, weighted->primary);
	char shares[CELL_TEXT_SIZE] = "", counts[CELL_TEXT_SIZE] = "", number[16] = "-";
	CLEANUP(freep) char *text = readable_text(row);
	bool bold = out->styled && 10 * (double)sum.weight >= (double)row->listing->self.weight;
	size_t room = out->width ? sub_or_zero(out->width, width + 20) : SIZE_MAX;

	if (!text)
		return -ENOMEM;
	if (sum.weight) {
		cell_format(cell_weight_share(weighted, weighted->primary, sum), shares);
		cell_format(cell_weight(weighted, weighted->primary, sum), counts);
	}
	if (row->line)
		snprintf(number, sizeof(number), "%" PRIu32, row->line);
	fprintf(out->file, "%s  %6s  %*s  %6s%s%.*s%s\n", bold ? STYLE_BOLD : "", shares, width,
		counts, number, *text ? "  " : "", (int)text_head(text, room), text,
		bold ? STYLE_PLAIN : "");
	return 0;
}

static int print_listings(const struct source_report *view)
{
	const struct weighted_stacks *weighted = &view->weighted;
	const struct output *out = view->report->out;
	size_t nr_left = view->listings.list.len - view->nr_shown;
	struct stack_sum rest = {};
	char text[CELL_TEXT_SIZE];
	int width = (int)strlen(cell_format(
		cell_weight(weighted, weighted->primary, weighted->values[weighted->primary].shown),
		text));

	report_print_title(view->report);
	array_for_each(row, &view->rows) {
		if (row == view->rows.at || row->listing != row[-1].listing) {
			fputs(row == view->rows.at ? "" : "\n", out->file);
			print_heading(view, row);
		} else if (row->line > row[-1].line + 1 && source_file_line(row->file, row->line)) {
			fprintf(out->file, "%*s\n", width + 18, "...");
		}
		if (print_row(view, row, width))
			return -ENOMEM;
	}
	for (size_t i = view->nr_shown; i < view->listings.list.len; i++)
		stack_sum_add(&rest, view->listings.list.at[i]->self);
	if (nr_left) {
		fputc('\n', out->file);
		print_paragraph(
			out, "", "%s in %s more; --top and --function choose others.",
			cell_format(cell_weight_share(weighted, weighted->primary, rest), text),
			count_text(nr_left));
	}
	return 0;
}

int source_view(struct report *report)
{
	CLEANUP(source_report_free)
	struct source_report view = { .report = report, .files.access = report->sources };
	const struct event_info *event = &report->snapshot->events[report->sample_type.event];
	int ret = gather(&view);

	if (ret)
		return ret;
	if (!view.weighted.of_waits && event->precision == PRECISION_SKIDDED)
		report_caveat(report, "lines-skidded",
			      "samples of %s are skidded, so the cause may be some lines above",
			      event->name);
	report_stacks_title(report, &view.weighted, "source line");
	return report_is_table(report) && !report->out->sort ? print_listings(&view)
							     : write_table(&view);
}
