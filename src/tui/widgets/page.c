// SPDX-License-Identifier: BSD-2-Clause
#include "tui/widgets/page.h"

#include "base/duration.h"
#include "output/heading.h"

#define FRAME_ROWS 2 /* the title and the keys */

static void compose(struct page *page, page_writer_fn *write, const void *context)
{
	struct output out = { .width = MAX(COLS - 2, 1), .styled = true };
	size_t size;

	page_free(page);
	out.file = must(open_memstream(&page->text, &size));
	write(&out, context);
	fclose(out.file);
	page->width = COLS;
	for (char *rest = page->text; rest && *rest;)
		must_append(&page->rows, strsep(&rest, "\n"));
}

/* Writers set whole rows in bold. */
static void draw_row(int y, const char *row)
{
	const char *bold = after_prefix(row, STYLE_BOLD);

	if (bold)
		draw_format(y, 1, LOOK_ACCENT, "%.*s", (int)strcspn(bold, "\033"), bold);
	else
		draw_text(y, 1, COLS, LOOK_PLAIN, row);
}

static size_t last_top(const struct page *page)
{
	return sub_or_zero(page->rows.len, page->height);
}

void page_draw(struct page *page, struct area area, page_writer_fn *write, const void *context)
{
	if (page->width != COLS)
		compose(page, write, context);
	page->height = area_height(&area);
	page->top = page->follows ? last_top(page) : MIN(page->top, last_top(page));
	if (page->top < last_top(page) && !page->brief)
		draw_format(area_take_bottom(&area), 1, LOOK_FAINT, "%s %zu more lines",
			    glyph("↓", "v"), last_top(page) - page->top + 1);
	for (size_t i = page->top; i < page->rows.len && area_height(&area); i++)
		draw_row(area_take_top(&area), page->rows.at[i]);
}

bool page_scrolls(struct page *page, page_writer_fn *write, const void *context)
{
	if (page->width != COLS)
		compose(page, write, context);
	return page->rows.len > sub_or_zero(LINES, FRAME_ROWS);
}

bool page_key(struct page *page, int key)
{
	size_t step = key == KEY_UP || key == KEY_DOWN ? 1 : sub_or_zero(page->height, 1);

	if (key == KEY_UP || key == KEY_PPAGE)
		page->top = sub_or_zero(page->top, step);
	else if (key == KEY_DOWN || key == KEY_NPAGE || key == ' ')
		page->top += step;
	else if (key == KEY_HOME)
		page->top = 0;
	else if (key != KEY_END)
		return false;
	page->follows = key == KEY_END;
	return true;
}

void page_free(struct page *page)
{
	free(take(page->text));
	array_free(&page->rows);
	page->width = 0;
}

void page_show(const char *title, bool follows, page_writer_fn *write, const void *context)
{
	CLEANUP(page_free) struct page page = { .follows = follows };
	int key;

	do {
		const struct key_hint keys[] = {
			{ "Up/Down", page_scrolls(&page, write, context) ? "scroll" : NULL },
			{ "Esc", "back" },
			{},
		};

		page_draw(&page, draw_frame("cacheblame", title, "", keys), write, context);
		key = terminal_key();
		if (key == KEY_REDRAW)
			page_free(&page);
	} while (key == KEY_REDRAW || page_key(&page, key));
}

void help_or_quit(int key, page_writer_fn *write_help, const void *context)
{
	if (key == '?' || key == 'h' || key == KEY_F(1))
		page_show("help", false, write_help, context);
	else if (key == 'q' || key == KEY_F(10))
		terminal_quit();
}

void print_keys(const struct output *out, const char *title, const struct key_hint *keys)
{
	char lead[64];

	print_title(out, "%s", title);
	for (; keys->key; keys++) {
		snprintf(lead, sizeof(lead), "  %-14s", keys->key);
		if (keys->action)
			print_paragraph(out, lead, "%s", keys->action);
	}
	fputc('\n', out->file);
}

void print_conditions(const struct output *out, const void *context)
{
	const struct snapshot *snapshot = context;

	print_title(out, "Events, over %s", duration_text(snapshot->duration_ns));
	print_events(out, snapshot);
	print_losses(out, snapshot);
	fputc('\n', out->file);
	print_title(out, "The tool's own CPU time");
	print_paragraph(out, "  ", "about %s counting, about %s sampling, and %s in this process%s",
			duration_text(snapshot->cost_counting_ns),
			duration_text(snapshot->cost_sampling_ns),
			duration_text(snapshot->cost_loader_ns),
			snapshot->cost_is_assumed ? "; the first two are partly assumed" : "");
	fputc('\n', out->file);
	print_title(out, snapshot->warnings.list.len ? "Warnings" : "No warnings");
	array_for_each(warning, &snapshot->warnings.list)
		print_paragraph(out, "  * ", "%s", warning->message);
}
