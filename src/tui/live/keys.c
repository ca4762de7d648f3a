// SPDX-License-Identifier: BSD-2-Clause
/* What the live view's keys do. */
#include "base/duration.h"
#include "tui/event_menu.h"
#include "tui/launcher/launcher.h"
#include "tui/live/state.h"
#include "tui/widgets/menu.h"
#include "tui/widgets/page.h"

/* If they do not work, the old ones come back. */
static void change_events(struct live *live, const struct field *events)
{
	struct field old = live->events;
	struct cacheblame_error err;

	if (live->run.phase == RUN_OVER) {
		notice("measuring has ended");
		return;
	}
	live_rest(live);
	live->events = *events;
	if (live_resume(live, &err)) {
		live->events = old;
		live_resume(live, NULL);
		notice_error(&err);
	}
}

static void ask_for_events(struct live *live, bool typed)
{
	struct field events = live->events;

	if (typed ? prompt("Events", &events, live_draw, live) : event_menu(&events))
		change_events(live, &events);
}

static void step_interval(struct live *live, bool longer)
{
	static const uint64_t steps_ms[] = { 100, 200, 500, 1000, 2000, 5000, 10000, 30000, 60000 };

	for (size_t i = 0; i < ARRAY_SIZE(steps_ms); i++) {
		uint64_t step_ns = steps_ms[longer ? i : ARRAY_SIZE(steps_ms) - 1 - i] * NS_PER_MS;

		if (longer ? step_ns > live->run.interval_ns : step_ns < live->run.interval_ns) {
			live->run.interval_ns = step_ns;
			return;
		}
	}
}

static void ask_for_interval(struct live *live)
{
	struct cacheblame_error err;
	struct field text = {};
	uint64_t interval_ns;

	if (!prompt("Interval, such as 2 or 500ms", &text, live_draw, live))
		return;
	if (duration_parse(text.text, NS_PER_S, &interval_ns, &err))
		notice_error(&err);
	else if (interval_ns < LIVE_SHORTEST_INTERVAL_NS)
		notice("the shortest interval is %s", duration_text(LIVE_SHORTEST_INTERVAL_NS));
	else
		live->run.interval_ns = interval_ns;
}

static void go_to_top(struct live *live)
{
	live->cursor.at = 0;
	live->followed = 0;
	live->stale = true;
}

static void sort_by(struct live *live, const char *key)
{
	snprintf(live->table.sort, sizeof(live->table.sort), "%s", key);
	live->table.inverted = false;
	go_to_top(live);
}

static void ask_for_order(struct live *live)
{
	const struct live_table *table = &live->table;
	CLEANUP(menu_free)
	struct menu menu = { .title = "sort by", .headings = { "COLUMN", "--sort", "MEANING" } };

	array_for_each(column, &table->shown.columns) {
		if (column == table->shown.sorted_by)
			menu.chosen = menu.items.len;
		if (column->name)
			menu_add(&menu, (struct menu_item){ .name = column->title,
							    .group = column->name,
							    .meaning = column->help });
	}
	if (menu_run(&menu))
		sort_by(live, menu.items.at[menu.chosen].group);
}

static void follow_cursor(struct live *live)
{
	const struct count_row *row = live_row(live);

	live->followed = row ? row_identity(&row->owner, live->table.by) : 0;
}

static void find_from(struct live *live, size_t first)
{
	const struct live_table *table = &live->table;

	for (size_t i = 0; i < table->shown.rows.len; i++) {
		size_t at = (first + i) % table->shown.rows.len;

		if (row_matches(table->shown.rows.at[at], live->search.text)) {
			live->cursor.at = at;
			follow_cursor(live);
			return;
		}
	}
	notice("no row holds '%s'", live->search.text);
}

static void draw_found(void *context)
{
	struct live *live = context;

	live_update(live);
	find_from(live, live->cursor.at);
	live_draw(live);
}

static void draw_filtered(void *context)
{
	go_to_top(context);
	live_draw(context);
}

static void ask_for_filter(struct live *live)
{
	if (!prompt("Filter", &live->table.filter, draw_filtered, live))
		field_set(&live->table.filter, "");
	live->stale = true;
}

static void toggle_tag(struct live *live)
{
	const struct count_row *row = live_row(live);
	struct live_table *table = &live->table;
	char text[PATH_MAX];
	uint64_t identity;
	char *tag;

	if (row && table->by == CACHEBLAME_BY_CGROUP && row->owner.cgroup) {
		snprintf(text, sizeof(text), "%s", row->owner.cgroup);
	} else if (row && row->owner.pid != NO_ID) {
		snprintf(text, sizeof(text), "%d", row->owner.pid);
	} else {
		notice("only processes and cgroups can be tagged");
		return;
	}
	identity = row_identity(&row->owner, table->by);
	tag = dict_find(&table->tags, &identity);
	if (tag)
		dict_remove(&table->tags, tag);
	else
		memcpy(must(dict_get_sized(&table->tags, &identity, strlen(text) + 1)), text,
		       strlen(text) + 1);
	cursor_key(&live->cursor, table->shown.rows.len, KEY_DOWN);
	follow_cursor(live);
}

static void open_launcher(struct live *live)
{
	live_rest(live);
	launcher_run(&(struct launcher_hints){ live->recent.frame, &live->table.tags,
					       measure_hierarchy(live->request->settings),
					       live->request->settings->pod_logs });
	live_resume(live, NULL);
}

static void toggle_view(struct live *live, enum cacheblame_by by)
{
	live->table.by = live->table.by == by ? CACHEBLAME_BY_PROCESS : by;
	go_to_top(live);
}

/* The frame may be replaced while the page is open. */
static void print_live_conditions(const struct output *out, const void *context)
{
	const struct live *live = context;

	if (live->recent.frame)
		print_conditions(out, live->recent.frame);
}

/* The keys that change what the table shows. */
static bool table_key(struct live *live, int key)
{
	switch (key) {
	case 'H':
		toggle_view(live, CACHEBLAME_BY_THREAD);
		break;
	case 't':
	case KEY_F(5):
		toggle_view(live, CACHEBLAME_BY_CGROUP);
		break;
	case '>':
	case '<':
	case '.':
	case KEY_F(6):
		ask_for_order(live);
		break;
	case 'M':
		sort_by(live, "");
		break;
	case 'P':
	case 'T':
		sort_by(live, "on_cpu_ns");
		break;
	case 'N':
		sort_by(live, "pid");
		break;
	case 'I':
		live->table.inverted = !live->table.inverted;
		go_to_top(live);
		break;
	case '\\':
	case KEY_F(4):
		ask_for_filter(live);
		break;
	case KEY_ESCAPE:
		field_set(&live->table.filter, "");
		go_to_top(live);
		break;
	case '/':
	case KEY_F(3):
		field_set(&live->search, "");
		prompt("Search", &live->search, draw_found, live);
		break;
	case 'n':
		find_from(live, live->cursor.at + 1);
		break;
	case ' ':
		toggle_tag(live);
		break;
	case 'U':
		dict_free(&live->table.tags);
		break;
	default:
		return false;
	}
	return true;
}

static void act(struct live *live, int key)
{
	switch (key) {
	case KEY_ENTER:
		live_sample_row(live);
		break;
	case 'x':
		live_try_row(live);
		break;
	case 'l':
	case 'L':
		open_launcher(live);
		break;
	case 'Z':
		live->paused = !live->paused;
		break;
	case '+':
	case '=':
	case '-':
		step_interval(live, key != '-');
		break;
	case 'd':
		ask_for_interval(live);
		break;
	case 'e':
	case 'E':
	case KEY_F(2):
		ask_for_events(live, key == 'E');
		break;
	case 'w':
		page_show("how it is measured", false, print_live_conditions, live);
		break;
	case 'o':
		if (live->run.command)
			page_show("the command's output", true, job_print, &live->job);
		break;
	default:
		help_or_quit(key, live_print_help, live);
	}
}

void live_key(struct live *live, int key)
{
	size_t view = live->table.by;

	if (tabs_key(&view, VIEW_COUNT, key)) {
		live->table.by = view;
		go_to_top(live);
	} else if (cursor_key(&live->cursor, live->table.shown.rows.len, key)) {
		follow_cursor(live);
		if (key == KEY_HOME)
			go_to_top(live);
	} else if (!table_key(live, key)) {
		act(live, key);
	}
}
