// SPDX-License-Identifier: BSD-2-Clause
/* How the live view looks. */
#include "base/append.h"
#include "base/duration.h"
#include "output/effect_cells.h"
#include "output/heading.h"
#include "output/table/owner.h"
#include "tui/cost.h"
#include "tui/live/state.h"
#include "tui/widgets/page.h"

#define EVENT_NAME_WIDTH 28
/* After an event's name: " 1.23G/s", its level, and "scaled, 67%". */
#define EVENT_FIGURES_WIDTH 23
#define SENTENCE_SIZE 1024

static const char *const view_names[VIEW_COUNT] = {
	[CACHEBLAME_BY_PROCESS] = "Processes", [CACHEBLAME_BY_THREAD] = "Threads",
	[CACHEBLAME_BY_COMM] = "Names",	       [CACHEBLAME_BY_CGROUP] = "Cgroups",
	[CACHEBLAME_BY_CPU] = "CPUs",
};

const struct count_row *live_row(const struct live *live)
{
	return live->cursor.at < live->table.shown.rows.len
		       ? live->table.shown.rows.at[live->cursor.at]
		       : NULL;
}

void live_update(struct live *live)
{
	struct live_table *table = &live->table;

	if (!live->stale || !live->recent.frame)
		return;
	live->stale = false;
	live_table_build(table, &live->recent);
	for (size_t i = 0; live->followed && i < table->shown.rows.len; i++) {
		const struct count_row *row = table->shown.rows.at[i];

		if (row_identity(&row->owner, table->by) == live->followed)
			live->cursor.at = i;
	}
}

static bool can_sample(const struct live *live)
{
	struct cacheblame_error err;

	return live_check_sampling(live, &err) == 0;
}

static struct area draw_live_frame(const struct live *live)
{
	const struct snapshot *frame = live->recent.frame;
	bool runs = live->run.phase != RUN_OVER, has_rows = live->table.shown.rows.len;
	const struct key_hint keys[] = {
		{ "?", "help" },
		{ "Enter", can_sample(live) ? "sample" : NULL },
		{ "q", "quit" },
		{ "l", "launch" },
		{ "x", live_obstacle_to_trial(live) ? NULL : "trial" },
		{ "o", live->run.command ? "output" : NULL },
		{ "e", runs ? "events" : NULL },
		{ ">", has_rows ? "sort" : NULL },
		{ "\\", has_rows || *live->table.filter.text ? "filter" : NULL },
		{ "Z", !runs	      ? NULL
		       : live->paused ? "resume"
				      : "pause" },
		{ "Tab", frame ? "view" : NULL },
		{ "/", has_rows ? "search" : NULL },
		{ "+/-", runs ? "interval" : NULL },
		{},
	};
	char status[128] = "", cost[32];

	if (live->run.phase == RUN_OVER)
		append(status, sizeof(status), "%s", live->run.ending);
	else if (live->paused)
		append(status, sizeof(status), "PAUSED");
	else
		append(status, sizeof(status), "every %g s",
		       (double)live->run.interval_ns / NS_PER_S);
	if (frame)
		append(status, sizeof(status), "  %s", cost_text(frame, cost));
	return draw_frame("cacheblame", live->target, status, keys);
}

/* Three digits and a prefix. */
static const char *short_rate(struct cell rate, char text[CELL_TEXT_SIZE])
{
	const char *prefix = "kMGTPE";
	double value = (double)rate.integer / 1000;

	rate.state = FIGURE_EXACT;
	rate.coverage = 0;
	if (rate.type != CELL_COUNT || rate.integer < 1000)
		return cell_format(rate, text);
	for (; value >= 999.5; prefix++)
		value /= 1000;
	snprintf(text, CELL_TEXT_SIZE, "%.3g%c", value, *prefix);
	return text;
}

static void draw_event(int y, int x, int name_width, const struct snapshot *frame, size_t index)
{
	const struct event_info *event = &frame->events[index];
	struct figure total = snapshot_total(frame, index, NULL);
	char text[CELL_TEXT_SIZE];

	draw_text(y, x, name_width, figure_known(total) ? LOOK_ACCENT : LOOK_FAINT, event->name);
	x += name_width;
	if (!figure_known(total)) {
		draw_format(y, x, LOOK_WARNING, " %s", figure_state_names[total.state]);
		return;
	}
	x = draw_format(
		y, x, LOOK_STRONG, " %5s/s",
		short_rate(cell_per_second(cell_figure(event, total), frame->duration_ns), text));
	if (cache_level_names[event->level])
		x = draw_format(y, x, LOOK_PLAIN, " %s", cache_level_names[event->level]);
	if (total.state == FIGURE_EXACT)
		draw_text(y, x, COLS, LOOK_FAINT, " exact");
	else
		draw_format(y, x, LOOK_WARNING, " ~ %d%%", (int)(100 * total.coverage));
}

static void draw_events(struct area *area, const struct snapshot *frame)
{
	size_t count = frame->nr_events, across, room;
	int name_width = 0, step, y = -1;

	for (size_t i = 0; i < count; i++)
		name_width =
			MAX(name_width, MIN(draw_width(frame->events[i].name), EVENT_NAME_WIDTH));
	step = name_width + EVENT_FIGURES_WIDTH;
	across = MAX(COLS / step, 1);
	room = across * MAX(LINES / 8, 1);
	for (size_t i = 0; i < MIN(count, room); i++) {
		int x = 1 + (int)(i % across) * step;

		if (i % across == 0)
			y = area_take_top(area);
		if (i && i + 1 == room && count > room)
			draw_format(y, x, LOOK_FAINT, "and %zu more (w)", count - i);
		else
			draw_event(y, x, name_width, frame, i);
	}
}

static const char *name_of(struct live *live, const struct owner *owner)
{
	return cell_comm(owner).text ?: table_cgroup_cell(&live->table.counts.table, owner).text ?: "?";
}

static void describe_reload(struct live *live, const struct count_row *row, char *text)
{
	static const char *const bases[WORK_UNITS] = { "", " (per access)", " (per CPU time)" };
	struct table *table = &live->table.counts.table;
	const struct column *share;
	const struct victim *victim;
	const struct evictor *evictor;
	char number[CELL_TEXT_SIZE];

	if (table_find(table, "reload_share", &share, NULL))
		return;
	victim = count_rows_victim(&live->table.counted, row, share->arg);
	evictor = victim_main_evictor(victim);
	if (evictor && evictor->effect.evidence == CACHEBLAME_EVIDENCE_OBSERVED) {
		append(text, SENTENCE_SIZE, " %s was observed to cause %s of its %s",
		       name_of(live, &evictor->owner),
		       cell_format(cell_effect(evictor, EFFECT_SHARE), number), share->of);
		if (evictor->effect.slowdown.low > 0)
			append(text, SENTENCE_SIZE, ", and %s more CPU time",
			       cell_format(cell_effect(evictor, EFFECT_SLOWDOWN), number));
		append(text, SENTENCE_SIZE, "%s.", bases[evictor->effect.unit]);
		return;
	}
	if (live->table.counted.snapshot->sampling[share->arg].has_blame &&
	    victim->reload.value * 20 > victim->misses.value)
		append(text, SENTENCE_SIZE, " %s of its %s come after waking: refill or new work.",
		       cell_format(table_cell(table, row, share), number), share->of);
	if (evictor && evictor->owner.kind == CACHEBLAME_KIND_TASK)
		append(text, SENTENCE_SIZE, " %s is a possible cause of its misses.",
		       name_of(live, &evictor->owner));
}

static void describe_delay(struct live *live, const struct holder *holder, char *text)
{
	if (holder && holder->owner.kind != CACHEBLAME_KIND_IDLE && holder_matters(holder))
		append(text, SENTENCE_SIZE, " It waited %s for a CPU, ~%.0f%% of that behind %s.",
		       duration_text(holder->runqueue_ns), 100 * holder->share,
		       name_of(live, &holder->owner));
}

/* The row under the cursor in words, and what to do next. */
static void describe_row(struct live *live, const struct count_row *row, char *text)
{
	const struct owner *owner = &row->owner;
	bool exited = owner_has_exited(owner);

	if (owner->kind == CACHEBLAME_KIND_OVERFLOW) {
		append(text, SENTENCE_SIZE, "Tasks that found no room; raise --max-tasks.");
		return;
	}
	if (owner->kind == CACHEBLAME_KIND_IDLE) {
		append(text, SENTENCE_SIZE, "Idle CPUs, with the interrupts that they served.");
		return;
	}
	if (owner->cpu != NO_ID)
		append(text, SENTENCE_SIZE, "CPU %d", owner->cpu);
	else
		append(text, SENTENCE_SIZE, "%.400s", name_of(live, owner));
	append(text, SENTENCE_SIZE, exited ? " has exited." : ":");
	describe_reload(live, row, text);
	describe_delay(live, count_rows_holder(&live->table.counted, row), text);
	if (can_sample(live))
		append(text, SENTENCE_SIZE, " Enter shows its functions, lines and waits.");
}

static void draw_table(struct live *live, struct area area)
{
	struct area foot = area;
	char text[SENTENCE_SIZE] = "";

	if (area_height(&area) > 8)
		area.bottom -= 2;
	live_table_draw(&live->table, &live->cursor, area);
	foot.top = area.bottom;
	if (live_row(live))
		describe_row(live, live_row(live), text);
	draw_paragraph_below(&foot, 2, LOOK_STRONG, text);
}

void live_draw(void *context)
{
	struct live *live = context;
	const struct snapshot *frame = live->recent.frame;
	const struct cacheblame_error *failure = &live->run.failure;
	struct area area;
	int y;

	live_update(live);
	area = draw_live_frame(live);
	if (failure->code) {
		draw_paragraph(&area, 3, LOOK_ERROR, failure->message);
		draw_paragraph(&area, 3, LOOK_PLAIN, failure->remedy);
	}
	if (!frame) {
		area_take_top(&area);
		draw_paragraph(&area, 1, LOOK_PLAIN,
			       failure->code ? "" : "Waiting for the first interval.");
		return;
	}
	draw_events(&area, frame);
	draw_warnings(&area, &frame->warnings);
	y = area.top;
	draw_tabs(&area, view_names, VIEW_COUNT, live->table.by);
	if (*live->table.filter.text)
		draw_format(y, getcurx(stdscr) + 1, LOOK_WARNING, "filter: %s",
			    live->table.filter.text);
	draw_table(live, area);
}

void live_print_help(const struct output *out, const void *context)
{
	struct live *live = (struct live *)context;
	bool runs = live->run.phase != RUN_OVER;
	const struct key_hint keys[] = {
		{ "Enter", runs ? "sample this row: its functions, lines and waits" : NULL },
		{ "x", "a trial: pause the main suspect of this process or cgroup, after asking" },
		{ "l", "the launcher: record a program, processes or the machine" },
		{ "Space, U", "tag a process or cgroup for the launcher; untag all" },
		{ "1 to 5, Tab", "processes, threads, command names, cgroups, CPUs" },
		{ "H, t F5", "threads, or the cgroup tree, and back" },
		{ "Left, Right", "more columns" },
		{ "> < F6", "choose the column to sort by" },
		{ "M, P, N, I", "sort by misses, CPU time or pid; invert the order" },
		{ "\\ F4", "show only the rows with a text in their name, id or cgroup" },
		{ "/ F3, n", "go to such a row; to the next" },
		{ "Z", runs ? "pause" : NULL },
		{ "+ - d", runs ? "a longer or shorter interval, or one that you type" : NULL },
		{ "e F2", runs ? "choose a preset or events" : NULL },
		{ "E", runs ? "type the events, as for -e" : NULL },
		{ "w", "warnings, what the events mean, and the tool's cost" },
		{ "o", live->run.command ? "what the launched command has printed" : NULL },
		{ "q F10", "quit" },
		{},
	};

	live_update(live);
	print_keys(out, "Keys", keys);
	print_columns(out, &live->table.shown);
	print_paragraph(
		out, "",
		"TREND runs from 0 to the row's own peak. X marks a task that has exited. "
		"Times are shares of the interval. Misses after waking and evictors are estimated over "
		"the last %d s: ~ is an estimate, >= a lower bound, and - unknown for lack "
		"of samples. In the header, ~ 67%% is the coverage of a scaled count.",
		(int)(RELOAD_WINDOW_NS / NS_PER_S));
}
