// SPDX-License-Identifier: BSD-2-Clause
/* What the browser's keys do. */
#include "app/caller.h"
#include "base/clock.h"
#include "output/report/view.h"
#include "pprof/load.h"
#include "pprof/pprof.h"
#include "profile/merge.h"
#include "tui/browser/state.h"
#include "tui/widgets/menu.h"

/* A large profile is brought up to date less often, so that this takes a twentieth of the time. */
#define REST_FACTOR 20

static void print_help(const struct output *out, const void *context)
{
	const struct browser *browser = context;
	bool runs = browser->run.phase != RUN_OVER;
	bool in_tree = browser->tab == TAB_STACKS, in_list = browser->tab < TAB_STACKS;
	struct sample_type next;
	const struct key_hint keys[] = {
		{ "1 to 6, Tab", "functions, lines, waits, stacks, evictors and summary" },
		{ "7", browser->request->job ? "what the launched command has printed" : NULL },
		{ "V", "any view of cacheblame report" },
		{ "Enter",
		  in_list ? "the source code of a row, and the stacks that lead to it" : NULL },
		{ "Right, Left", in_tree   ? "open and close a call"
				 : in_list ? "more columns"
					   : NULL },
		{ "I",
		  in_tree ? "turn the stacks over, so that each function stands above its callers"
			  : NULL },
		{ "v", browser_next_weight(browser, &next)
			       ? "weigh by the next event, by off-CPU time, or by reload"
			       : NULL },
		{ "\\ / F3 F4", in_list ? "show only the rows that hold a text" : NULL },
		{ "Z", runs ? "pause the display; sampling goes on" : NULL },
		{ "s", runs ? "stop sampling, and end a launched command" : NULL },
		{ "W", "write the profile, for cacheblame report and diff" },
		{ "w", "warnings, and how it was measured" },
		{ "Esc", "stop, and go back" },
		{ "q F10", "quit" },
		{},
	};

	print_keys(out, "Keys", keys);
	print_columns(out, &browser->list);
	print_paragraph(out, "", "%s", RELOAD_MARKS);
}

static bool is_wanted(struct owner *owner, void *context)
{
	const struct id_list *only = context;

	array_for_each(pid, &only->list) {
		if (*pid == owner->pid)
			return true;
	}
	return owner->kind != CACHEBLAME_KIND_TASK;
}

static int on_interval(void *context, struct cacheblame_error *err)
{
	CLEANUP(profile_freep) struct profile *profile = NULL;
	uint64_t began_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct browser *browser = context;
	const struct browse_request *request = browser->request;
	int result = session_profile(browser->run.session, &profile, err);

	if (result)
		return result;
	if (request->only) {
		CLEANUP(profile_freep) struct profile *whole = profile;

		profile = must(profile_new_like(whole));
		must_succeed(profile_merge(profile, whole, is_wanted, (void *)request->only));
	}
	snprintf(profile->recording.target, sizeof(profile->recording.target), "%s",
		 request->subject);
	profile->recording.whole_run = browser->run.saw_whole_command;
	profile_free(browser->fresh);
	browser->fresh = take(profile);
	/* The first reads the symbols, which happens only once. */
	browser->run.interval_ns = NS_PER_S;
	if (browser->indexed.profile)
		browser->run.interval_ns =
			MAX(NS_PER_S, REST_FACTOR * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns));
	return 0;
}

/* Takes over `profile`. */
static void index_profile(struct browser *browser, struct profile *profile)
{
	struct cursor *cursor = &browser->cursors[TAB_STACKS];
	struct call_tree *tree = &browser->tree;
	uint64_t selected = cursor->at < tree->rows.len ? tree->rows.at[cursor->at]->id : 0;

	page_free(&browser->page);
	profile_index_make(&browser->indexed, profile, browser->of_samples, browser->of_waits);
	call_tree_build(tree, browser->tree_of_waits ? &browser->indexed.waits
						     : &browser->indexed.samples);
	cursor->at = call_tree_find(tree, selected, 0);
}

static void take_in_fresh(struct browser *browser)
{
	if (!browser->fresh || (browser->paused && browser->run.phase != RUN_OVER))
		return;
	if (!browser->indexed.profile)
		browser->of_samples.event = profile_main_event(browser->fresh);
	index_profile(browser, take(browser->fresh));
}

static bool suits_tab(struct sample_type sample_type, size_t tab)
{
	if (sample_type.kind == SAMPLE_TYPE_EVENT)
		return tab != TAB_WAITS;
	return (sample_type.kind == SAMPLE_TYPE_OFF_CPU ||
		sample_type.kind == SAMPLE_TYPE_RELOAD) &&
	       tab >= TAB_WAITS;
}

bool browser_next_weight(const struct browser *browser, struct sample_type *next)
{
	bool of_waits =
		browser->tab == TAB_WAITS || (browser->tab == TAB_STACKS && browser->tree_of_waits);
	struct sample_type present = of_waits ? browser->of_waits : browser->of_samples;
	struct sample_types all;
	size_t at = 0;

	if (!browser->indexed.profile || browser->tab > TAB_STACKS)
		return false;
	sample_types_of(browser->indexed.profile->snapshot, &all);
	while (at < all.len &&
	       (all.at[at].kind != present.kind || all.at[at].event != present.event))
		at++;
	for (size_t step = 1; step <= all.len; step++) {
		*next = all.at[(at + step) % all.len];
		if ((at + step) % all.len != at && suits_tab(*next, browser->tab))
			return true;
	}
	return false;
}

static void change_weight(struct browser *browser)
{
	struct sample_type next;

	if (!browser_next_weight(browser, &next))
		return;
	browser->tree_of_waits = sample_type_is_wait(next);
	*(browser->tree_of_waits ? &browser->of_waits : &browser->of_samples) = next;
	index_profile(browser, take(browser->indexed.profile));
}

static bool tree_key(struct browser *browser, int key)
{
	struct cursor *cursor = &browser->cursors[TAB_STACKS];
	struct call_tree *tree = &browser->tree;
	bool opening = key == KEY_RIGHT || key == '+', closing = key == KEY_LEFT || key == '-';
	struct call_row *call;

	if (cursor->at >= tree->rows.len)
		return false;
	call = tree->rows.at[cursor->at];
	if (key == 'I') {
		tree->inverted = !tree->inverted;
		index_profile(browser, take(browser->indexed.profile));
	} else if (closing && !call->open && call->parent) {
		cursor->at = call_tree_find(tree, call->parent->id, cursor->at);
	} else if (opening && call->open) {
		cursor->at++;
	} else if (opening || closing || key == KEY_ENTER || key == ' ') {
		call_tree_fold(tree, call, !closing && !call->open);
	} else {
		return false;
	}
	return true;
}

static void write_profile(struct browser *browser, const char *path)
{
	const struct profile *profile = browser->fresh ?: browser->indexed.profile;
	CLEANUP(freep) void *bytes = NULL;
	struct cacheblame_error err;
	size_t size;

	if (!profile)
		notice("there is no profile to write");
	else if (pprof_encode(profile, &bytes, &size, &err) ||
		 caller_write(path, bytes, size, &err))
		notice_error(&err);
	else
		notice("wrote %s (%s bytes), which cacheblame report reads", path,
		       count_text(size));
}

static void ask_and_write(struct browser *browser)
{
	struct field path = {};

	field_set(&path, browser->request->path ?: DEFAULT_PROFILE);
	if (prompt("Write the profile to", &path, browser_draw, browser))
		write_profile(browser, path.text);
}

static void show_detail(const struct browser *browser)
{
	const struct detail *detail = &browser->detail;

	if (detail->weighted)
		page_show(detail->hotspot ? detail->hotspot->function
					  : detail->wait_caller->function,
			  false, detail_print, detail);
}

struct chosen_view {
	const struct browser *browser;
	enum view view;
};

static void print_chosen_view(const struct output *out, const void *context)
{
	const struct chosen_view *chosen = context;

	browser_print_view(chosen->browser, chosen->view, out);
}

static void ask_for_view(const struct browser *browser)
{
	CLEANUP(menu_free)
	struct menu menu = { .title = "views", .headings = { "VIEW", NULL, "SHOWS" } };

	for (enum view view = 0; view < VIEWS; view++)
		menu_add(&menu, (struct menu_item){ .name = view_names[view],
						    .meaning = view_specs[view].help });
	if (menu_run(&menu))
		page_show(view_names[menu.chosen], false, print_chosen_view,
			  &(struct chosen_view){ browser, menu.chosen });
}

static void act(struct browser *browser, int key)
{
	const struct profile *profile = browser->indexed.profile;

	switch (key) {
	case KEY_ENTER:
		show_detail(browser);
		break;
	case 'v':
		change_weight(browser);
		break;
	case 'V':
		if (profile)
			ask_for_view(browser);
		break;
	case '\\':
	case '/':
	case KEY_F(3):
	case KEY_F(4):
		if (!prompt("Filter", &browser->filter, browser_draw, browser))
			field_set(&browser->filter, "");
		break;
	case 'Z':
		browser->paused = !browser->paused;
		break;
	case 's':
		run_stop(&browser->run, "stopped");
		break;
	case 'W':
		ask_and_write(browser);
		break;
	case 'w':
		if (profile)
			page_show("how it was measured", false, print_conditions,
				  profile->snapshot);
		break;
	default:
		help_or_quit(key, print_help, browser);
	}
}

static void handle_key(struct browser *browser, int key)
{
	if (tabs_key(&browser->tab, browser_tabs(browser), key)) {
		page_free(&browser->page);
		browser->page = (struct page){ .follows = browser->tab == TAB_OUTPUT };
		return;
	}
	if (browser->tab == TAB_STACKS && tree_key(browser, key))
		return;
	if (browser->tab >= TAB_EVICTORS
		    ? !page_key(&browser->page, key)
		    : !cursor_key(&browser->cursors[browser->tab], browser->list.rows.len, key))
		act(browser, key);
}

static void write_if_asked(struct browser *browser)
{
	if (browser->run.phase != RUN_OVER || !browser->request->path || browser->saved)
		return;
	browser->saved = true;
	write_profile(browser, browser->request->path);
}

static void browser_free(struct browser *browser)
{
	terminal_remove_source(&browser->run.source);
	run_close(&browser->run);
	table_free(&browser->list);
	page_free(&browser->page);
	call_tree_free(&browser->tree);
	profile_index_free(&browser->indexed);
	profile_free(browser->fresh);
}

int browse(const struct browse_request *request, struct cacheblame_error *err)
{
	bool only_waits = request->opts.mode == CACHEBLAME_MODE_OFF_CPU;
	CLEANUP(browser_free)
	struct browser browser = {
		.request = request,
		.run = request->run,
		.of_waits.kind = SAMPLE_TYPE_OFF_CPU,
		.tree_of_waits = only_waits,
		.tab = only_waits ? TAB_WAITS : TAB_FUNCTIONS,
	};
	int result, key = KEY_REDRAW;

	browser.run.interval_ns = NS_PER_S / 2;
	browser.run.on_interval = on_interval;
	browser.run.context = &browser;
	draw_busy("Starting to sample");
	result = run_open(&browser.run, request->opts, err) ?: run_start(&browser.run, err);
	if (result)
		return result;
	terminal_add_source(&browser.run.source);
	for (; key != KEY_ESCAPE; key = terminal_key()) {
		handle_key(&browser, key);
		write_if_asked(&browser);
		take_in_fresh(&browser);
		browser_draw(&browser);
	}
	if (request->path)
		run_stop(&browser.run, "stopped");
	write_if_asked(&browser);
	return 0;
}
