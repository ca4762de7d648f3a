// SPDX-License-Identifier: BSD-2-Clause
#include "tui/launcher/launcher.h"

#include <ctype.h>

#include "app/account.h"
#include "app/caller.h"
#include "base/append.h"
#include "events/diagnose.h"
#include "tui/browser/browser.h"
#include "tui/event_menu.h"
#include "tui/launcher/complete.h"
#include "tui/launcher/pickers.h"
#include "tui/launcher/settings.h"

#define ANSWER_COLUMN 17

struct launcher {
	const struct launcher_hints *hints;
	struct form form;
	enum question_id at;
	char path[PATH_MAX];		 /* of the settings; empty if they cannot be kept */
	bool changed;			 /* since they were read */
	struct cacheblame_error lack;	 /* of privileges, if its code is not 0 */
	struct cacheblame_error failure; /* of the last start, likewise */
};

static void draw_question(const struct launcher *launcher, enum question_id id, int y)
{
	const struct question *question = &questions[id];
	const char *answer = launcher->form.answers[id].text;
	int x = ANSWER_COLUMN;

	draw_format(y, 0, id == launcher->at ? LOOK_SELECTED : LOOK_PLAIN, "%c %-*s",
		    id == launcher->at ? '>' : ' ', ANSWER_COLUMN - 4, question->label);
	for (const char *const *choice = question->choices; choice && *choice; choice++) {
		bool chosen = streq(*choice, answer);

		x = draw_format(y, x, chosen ? LOOK_ACCENT : LOOK_PLAIN, "(%s) %s  ",
				chosen ? glyph("•", "*") : " ", *choice);
	}
	if (!question->choices && !*answer)
		draw_text(y, x, COLS, LOOK_FAINT, question->if_empty);
	else if (!question->choices && id != launcher->at)
		draw_text(y, x, COLS, LOOK_STRONG, answer);
}

static void draw_problem(struct area *area, const struct cacheblame_error *problem)
{
	draw_paragraph(area, 3, problem->code == -ENODATA ? LOOK_WARNING : LOOK_ERROR,
		       problem->message);
	draw_paragraph(area, LINES, LOOK_PLAIN, problem->remedy);
}

static void draw_outcome(const struct launcher *launcher, struct area *area)
{
	CLEANUP(order_free) struct order order = {};
	char line[DRAW_TEXT_SIZE] = "$ ";
	struct cacheblame_error mistake;
	struct account caller;

	if (order_make(&order, &launcher->form, &mistake)) {
		draw_problem(area, launcher->lack.code && mistake.code == -ENODATA ? &launcher->lack
										   : &mistake);
		return;
	}
	append(line, sizeof(line), "%scacheblame ",
	       launcher->lack.code == -EPERM || account_of_sudo_user(&caller) ? "sudo " : "");
	command_line_format(order.words.list.at, line + strlen(line), sizeof(line) - strlen(line));
	draw_paragraph(area, MAX(area_height(area) / 2, 1), LOOK_GRAPH, line);
	if (launcher->lack.code || launcher->failure.code)
		draw_problem(area, launcher->lack.code ? &launcher->lack : &launcher->failure);
	else
		draw_paragraph(area, 1, LOOK_PLAIN,
			       "The tool has the privileges that it needs. Enter starts.");
}

static const char *tab_action(enum question_id id)
{
	if (id == ASK_PROGRAM || id == ASK_DIRECTORY)
		return "complete";
	return questions[id].completion || id == ASK_UNWIND ? "list" : NULL;
}

static void draw_launcher(const struct launcher *launcher)
{
	const struct question *question = &questions[launcher->at];
	const struct key_hint keys[] = {
		{ "Enter", "start" },
		{ "Esc", "back" },
		{ "Up/Down", "move" },
		{ "Left/Right", question->choices ? "choose" : NULL },
		{ "Tab", tab_action(launcher->at) },
		{},
	};
	struct area area = draw_frame("cacheblame", "launcher", "", keys), help;
	/* On a very low screen, the questions scroll. */
	int skipped = (int)launcher->at + 2 - area_height(&area), at_y = -1;

	area_take_top(&area);
	for (enum question_id id = MAX(skipped, 0); id < QUESTIONS; id++) {
		int y = form_asks(&launcher->form, id) ? area_take_top(&area) : -1;

		draw_question(launcher, id, y);
		at_y = id == launcher->at ? y : at_y;
	}
	area_take_top(&area);
	help = area;
	draw_paragraph(&help, 2, LOOK_FAINT, question->help);
	area.top += 2;
	draw_outcome(launcher, &area);
	if (!question->choices)
		field_draw(&launcher->form.answers[launcher->at], at_y, ANSWER_COLUMN);
}

static void save(struct launcher *launcher)
{
	struct cacheblame_error err;

	if (*launcher->path && launcher->changed &&
	    settings_save(&launcher->form, launcher->path, &err))
		notice("the launcher's settings were not saved: %s", err.message);
	launcher->changed = false;
}

static int record(const struct order *order, const struct launcher_hints *hints,
		  struct cacheblame_error *err)
{
	const struct measure_settings *settings = &order->settings->measure;
	CLEANUP(job_close) struct job job = {};
	char subject[256];
	struct browse_request request = {
		.opts = measure_session_opts(settings),
		.job = order->command ? &job : NULL,
		.run = { .command = order->command ? &job.launch : NULL,
			 .targets_command = !measure_has_target(settings),
			 .delay_ns = settings->delay_ns,
			 .duration_ns = settings->duration_ns },
		.subject = measure_describe(settings, order->command, subject, sizeof(subject)),
		.path = order->settings->output.path,
	};
	int result = request.path ? caller_write(request.path, NULL, 0, err) : 0;

	if (!settings->hierarchy)
		request.opts.cgroup_hierarchy = hints->hierarchy;
	if (!settings->pod_logs)
		request.opts.pod_logs = hints->pod_logs;
	if (!result && order->command)
		result = job_hold(&job, order->command, &settings->launch, err);
	return result ?: browse(&request, err);
}

static void start(struct launcher *launcher)
{
	CLEANUP(order_free) struct order order = {};

	launcher->failure = (struct cacheblame_error){};
	if (launcher->lack.code || order_make(&order, &launcher->form, NULL)) {
		beep();
		return;
	}
	save(launcher);
	if (record(&order, launcher->hints, &launcher->failure) == 0)
		launcher->failure = (struct cacheblame_error){};
}

static void go(struct launcher *launcher, int step)
{
	do
		launcher->at = (launcher->at + QUESTIONS + step) % QUESTIONS;
	while (!form_asks(&launcher->form, launcher->at));
}

static void offer(struct launcher *launcher)
{
	struct field *answers = launcher->form.answers, *answer = &answers[launcher->at];

	if (launcher->at == ASK_PROGRAM)
		complete_path(answer, COMPLETE_COMMAND, answers[ASK_DIRECTORY].text);
	else if (launcher->at == ASK_DIRECTORY)
		complete_path(answer, COMPLETE_DIRECTORY, "");
	else if (launcher->at == ASK_PIDS)
		pick_processes(answer, launcher->hints->frame);
	else if (launcher->at == ASK_CGROUPS)
		pick_cgroups(answer, launcher->hints->frame, launcher->hints->hierarchy);
	else if (launcher->at == ASK_EVENTS)
		event_menu(answer);
	else
		pick_unwinder(answer, answers[ASK_EVENTS].text);
}

static bool choice_key(struct field *answer, const struct question *question, int key)
{
	int count = 1, at = question_choice(question, answer->text);

	while (question->choices[count])
		count++;
	if (key != KEY_LEFT && key != KEY_RIGHT && key != ' ')
		return false;
	return field_set(answer,
			 question->choices[(at + (key == KEY_LEFT ? count - 1 : 1)) % count]);
}

/* Returns whether the answer may have changed. */
static bool edit(struct launcher *launcher, int key)
{
	const struct question *question = &questions[launcher->at];
	struct field *answer = &launcher->form.answers[launcher->at];

	if (key != '\t')
		return question->choices ? choice_key(answer, question, key)
					 : field_key(answer, key);
	offer(launcher);
	return true;
}

static void handle_key(struct launcher *launcher, int key)
{
	if (key == KEY_ENTER) {
		start(launcher);
	} else if (key == KEY_UP || key == KEY_BTAB) {
		go(launcher, -1);
	} else if (key == KEY_DOWN || (key == '\t' && !tab_action(launcher->at))) {
		go(launcher, 1);
	} else if (edit(launcher, key)) {
		launcher->changed = true;
		launcher->failure = (struct cacheblame_error){};
	}
}

static void take_tags(struct form *form, const struct tag_dict *tags)
{
	field_set(&form->answers[ASK_TARGET], "attach");
	field_set(&form->answers[ASK_CGROUPS], "");
	dict_for_each(tag, tags) {
		struct field *answer =
			&form->answers[isdigit((unsigned char)*tag) ? ASK_PIDS : ASK_CGROUPS];

		if (field_insert(answer, *answer->text ? "," : ""))
			field_insert(answer, tag);
	}
}

void launcher_run(const struct launcher_hints *hints)
{
	struct launcher launcher = { .hints = hints };
	struct cacheblame_error err;

	form_init(&launcher.form);
	if (settings_path(launcher.path, &err) ||
	    settings_load(&launcher.form, launcher.path, &err)) {
		launcher.path[0] = '\0';
		notice_error(&err);
	}
	if (hints->tags && dict_len(hints->tags))
		take_tags(&launcher.form, hints->tags);
	diagnose_session_needs(&launcher.lack);
	for (int key = KEY_REDRAW; key != KEY_ESCAPE; key = terminal_key()) {
		handle_key(&launcher, key);
		draw_launcher(&launcher);
	}
	save(&launcher);
}
