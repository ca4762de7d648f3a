// SPDX-License-Identifier: BSD-2-Clause
/* How the browser looks. */
#include "app/caller.h"
#include "base/append.h"
#include "base/clock.h"
#include "output/report/view.h"
#include "tui/browser/state.h"
#include "tui/cost.h"

/* Below this, one sample more or less moves a share by points. */
#define FEW_SAMPLES 100
/* A list keeps this many rows before the source gets any. */
#define LIST_ROWS 7

static const char *const tab_names[TABS] = { "Functions", "Lines",   "Waits", "Stacks",
					     "Evictors",  "Summary", "Output" };

static bool is_running(const struct browser *browser)
{
	return browser->run.phase != RUN_OVER;
}

static struct area draw_browser_frame(const struct browser *browser, bool has_rows)
{
	const struct profile *profile = browser->indexed.profile;
	bool in_tree = browser->tab == TAB_STACKS && has_rows;
	bool in_list = browser->tab < TAB_STACKS && has_rows;
	struct sample_type next;
	const struct key_hint keys[] = {
		{ "Esc", "back" },
		{ "?", "help" },
		{ "q", "quit" },
		{ "Enter", in_tree   ? "fold"
			   : in_list ? "source"
				     : NULL },
		{ "Tab", "view" },
		{ "v", browser_next_weight(browser, &next) ? "weight" : NULL },
		{ "s", is_running(browser) ? "stop" : NULL },
		{ "W", profile ? "write" : NULL },
		{ "I", in_tree ? "invert" : NULL },
		{ "\\", in_list || (browser->tab < TAB_STACKS && *browser->filter.text) ? "filter"
											: NULL },
		{ "V", profile ? "more views" : NULL },
		{},
	};
	char status[128] = "", cost[32];

	if (browser->run.phase == RUN_DELAYED)
		append(status, sizeof(status), "waiting");
	else if (is_running(browser))
		append(status, sizeof(status), browser->paused ? "PAUSED" : "sampling");
	else
		append(status, sizeof(status), "%s", browser->run.ending);
	if (profile)
		append(status, sizeof(status), "  %.1f s  %s",
		       (double)profile->snapshot->duration_ns / NS_PER_S,
		       cost_text(profile->snapshot, cost));
	return draw_frame("cacheblame", browser->request->subject, status, keys);
}

static void draw_weight(struct area *area, const struct browser *browser,
			const struct weighted_stacks *weighted)
{
	const struct stack_value *value = &weighted->values[weighted->primary];
	const struct event_info *event =
		&weighted->profile->snapshot->events[value->sample_type.event];
	const char *level = weighted->of_waits ? NULL : cache_level_names[event->level];
	int y = area_take_top(area), x;
	char text[CELL_TEXT_SIZE];

	if (!weighted->nr_values)
		return;
	x = draw_text(y, 1, COLS, LOOK_ACCENT, value->name);
	if (level)
		x = draw_format(y, x, LOOK_PLAIN, " (%s)", level);
	x = draw_format(y, x, LOOK_PLAIN, ": %s from %s samples",
			cell_format(cell_weight(weighted, weighted->primary, value->whole), text),
			count_text(value->whole.samples));
	if (value->whole.samples < FEW_SAMPLES)
		x = draw_text(y, x, COLS, LOOK_WARNING, ", so shares are rough");
	else if (weighted_stacks_have(weighted, FIGURE_UNKNOWN))
		x = draw_text(y, x, COLS, LOOK_WARNING, ", without processes that have too few");
	if (*browser->filter.text && browser->tab < TAB_STACKS)
		draw_format(y, x, LOOK_WARNING, "  filter: %s", browser->filter.text);
}

static const char *why_empty(const struct browser *browser, const struct weighted_stacks *weighted)
{
	enum cacheblame_mode wanted =
		weighted->of_waits ? CACHEBLAME_MODE_OFF_CPU : CACHEBLAME_MODE_ON_CPU;

	if (!(weighted->profile->recording.mode & wanted))
		return weighted->of_waits ? "Waits were not recorded."
					  : "Only waits were recorded.";
	if (*browser->filter.text && browser->tab < TAB_STACKS)
		return "Nothing matches the filter.";
	if (weighted->values[weighted->primary].sample_type.kind == SAMPLE_TYPE_RELOAD)
		return "No reload is known.";
	if (weighted->of_waits)
		return "No wait was seen.";
	return "There are no samples: the target has caused this event rarely, or not at all. "
	       "Press 3 to see where it waits.";
}

static void draw_preview(struct browser *browser, struct area area)
{
	CLEANUP(page_free) struct page page = { .brief = true };
	struct detail brief = browser->detail;

	area_take_top(&area);
	brief.brief_rows = area_height(&area);
	page_draw(&page, area, detail_print, &brief);
}

static void make_list(struct browser *browser, struct grid *grid)
{
	const struct profile_index *indexed = &browser->indexed;

	if (browser->tab == TAB_STACKS)
		list_calls(grid, &browser->tree, browser->cursors[TAB_STACKS].at);
	else if (browser->tab == TAB_WAITS)
		list_wait_callers(grid, indexed, browser->filter.text);
	else
		list_hotspots(grid, indexed, browser->tab == TAB_LINES ? BY_LINE : BY_FUNCTION,
			      browser->filter.text);
	grid->if_empty = why_empty(browser, browser->list.context);
}

static void draw_list(struct browser *browser, const struct grid *grid, struct area area)
{
	struct cursor *cursor = &browser->cursors[browser->tab];
	struct table *list = &browser->list;
	struct area preview = {};

	draw_weight(&area, browser, list->context);
	if (browser->tab != TAB_STACKS && list->rows.len && area_height(&area) >= 2 * LIST_ROWS) {
		preview = (struct area){ area.bottom - area_height(&area) * 2 / 5, area.bottom };
		area.bottom = preview.top;
	}
	grid_draw(grid, cursor, area);
	if (browser->tab == TAB_STACKS || !list->rows.len)
		return;
	browser->detail.weighted = list->context;
	if (browser->tab == TAB_WAITS)
		browser->detail.wait_caller =
			((const struct wait_caller *)list->rows.at[cursor->at])->key;
	else
		browser->detail.hotspot = ((const struct hotspot *)list->rows.at[cursor->at])->key;
	if (area_height(&preview))
		draw_preview(browser, preview);
}

void browser_print_view(const struct browser *browser, enum view view, const struct output *out)
{
	const struct report_request request = { .view = view, .sources.open = caller_open };
	struct cacheblame_error err;

	if (report_write(browser->indexed.profile, &request, out, NULL, &err))
		print_paragraph(out, "", "%s", err.message);
}

static void print_report(const struct output *out, const void *context)
{
	const struct browser *browser = context;

	browser_print_view(browser, browser->tab == TAB_EVICTORS ? VIEW_EVICTORS : VIEW_SUMMARY,
			   out);
}

void browser_draw(void *context)
{
	struct browser *browser = context;
	const struct profile_index *indexed = &browser->indexed;
	struct grid grid = { .table = &browser->list };
	struct area area;

	browser->detail = (struct detail){};
	table_free(&browser->list);
	if (indexed->profile && browser->tab <= TAB_STACKS)
		make_list(browser, &grid);
	area = draw_browser_frame(browser, browser->list.rows.len);
	if (browser->run.failure.code)
		draw_paragraph(&area, 3, LOOK_ERROR, browser->run.failure.message);
	if (indexed->profile && indexed->profile->snapshot->warnings.list.len)
		draw_warnings(&area, &indexed->profile->snapshot->warnings);
	if (indexed->findings.list.len)
		draw_paragraph(&area, 2, LOOK_STRONG, indexed->findings.list.at[0].message);
	draw_tabs(&area, tab_names, browser_tabs(browser), browser->tab);
	if (browser->tab == TAB_OUTPUT) {
		page_free(&browser->page);
		page_draw(&browser->page, area, job_print, browser->request->job);
	} else if (!indexed->profile) {
		area_take_top(&area);
		draw_paragraph(&area, 1, LOOK_PLAIN,
			       is_running(browser) ? "Waiting for the first samples."
						   : "Nothing was measured.");
	} else if (browser->tab >= TAB_EVICTORS) {
		page_draw(&browser->page, area, print_report, browser);
	} else {
		draw_list(browser, &grid, area);
	}
}
