// SPDX-License-Identifier: BSD-2-Clause
#include "tui/launcher/form.h"

#include "app/caller.h"

/* clang-format off */
const struct question questions[] = {
	[ASK_TARGET] = { "Measure", "target",
		.help = "Launch a program, attach to processes or cgroups that run, or take the whole machine.",
		.choices = (const char *const[]){ "program", "attach", "machine", NULL } },
	[ASK_PROGRAM] = { "Program", "program", NULL, "program", "a path, or a command in PATH",
		"It is measured with all that it starts. Tab completes.",
		.completion = COMPLETE_COMMAND },
	[ASK_ARGUMENTS] = { "Arguments", "arguments", NULL, "program", "none",
		.help = "Quoted as for a shell, but nothing is expanded." },
	[ASK_DIRECTORY] = { "Directory", "directory", "--cwd", "program", "the present one",
		"Where the program runs, and where a relative path to it starts. Tab completes.",
		.completion = COMPLETE_DIRECTORY },
	[ASK_ENVIRONMENT] = { "Environment", "environment", "--env", "program", "unchanged",
		.help = "NAME=VALUE sets a variable, and a bare NAME removes it. Put spaces between them." },
	[ASK_USER] = { "Run as", "user", "--user", "program", "you",
		.help = "Under sudo, the program runs as the user who called it, unless you name root here." },
	[ASK_PIDS] = { "Processes", NULL, "-p", "attach", "Tab lists them",
		"Pids, with commas between them. Their threads and descendants are measured too.",
		.completion = COMPLETE_PID },
	[ASK_CGROUPS] = { "Cgroups", "cgroups", "-G", "attach", "Tab lists them",
		"Paths, systemd units or container ids, with commas between them.",
		.completion = COMPLETE_CGROUP },
	[ASK_EVENTS] = { "Events", "events", "-e", NULL, "the default preset; Tab lists more",
		"Tab lists the presets and events that work here. Or type them as for perf, with :u, :k, :p and {groups}.",
		.completion = COMPLETE_EVENT },
	[ASK_UNWIND] = { "Unwinder", "unwind", "--unwind",
		.help = "How user stacks are found. Tab compares them, and tries which work here.",
		.choices = (const char *const[]){ "auto", "dwarf", "fp", "lbr", "none", NULL } },
	[ASK_MODE] = { "Record", "mode", "--mode",
		.help = "on-cpu: where the events happen. off-cpu: where it waits, and what that costs.",
		.choices = (const char *const[]){ "both", "on-cpu", "off-cpu", NULL } },
	[ASK_DURATION] = { "Duration", "duration", "-d", NULL, "until it ends, or you stop it",
		.help = "Such as 10, 500ms or 5m." },
	[ASK_OPTIONS] = { "More options", "options", NULL, NULL, "none",
		.help = "Those of cacheblame record, such as -c 997, -C 0-3 or -o web.pb.gz." },
};
/* clang-format on */

/* Without the options that shape the summary, for which the browser stands. */
static const struct command recording = {
	.name = "record",
	.options =
		(const struct command_options[]){
			{ &target_options, 0 },
			{ &event_options, 0 },
			{ &timing_options, 0 },
			{ &sampling_options, 0 },
			{ &stack_options, 0 },
			{ &output_path_options, offsetof(struct order_settings, output) },
			{ &launch_options, offsetof(struct order_settings, measure.launch) },
			{},
		},
	.settings_size = sizeof(struct order_settings),
	.defaults = &(const struct order_settings){ .measure = { .profile = true,
								 .mode = CACHEBLAME_MODE_BOTH } },
	.max_operands = SIZE_MAX,
	.completion = COMPLETE_COMMAND,
};

void form_init(struct form *form)
{
	for (int id = 0; id < QUESTIONS; id++)
		field_set(&form->answers[id],
			  questions[id].choices ? questions[id].choices[0] : "");
}

bool form_asks(const struct form *form, enum question_id id)
{
	return !questions[id].target || streq(questions[id].target, form->answers[ASK_TARGET].text);
}

int question_choice(const struct question *question, const char *answer)
{
	for (int i = 0; question->choices && question->choices[i]; i++) {
		if (streq(question->choices[i], answer))
			return i;
	}
	return -1;
}

const char *expand_home(const char *typed, char path[FIELD_SIZE])
{
	const char *home = typed[0] == '~' && (!typed[1] || typed[1] == '/') ? caller_home() : NULL;

	snprintf(path, FIELD_SIZE, "%s%s", home ?: "", typed + (home != NULL));
	return path;
}

static void add_word(struct order *order, const char *word)
{
	must_append(&order->words.list, must(strdup(word)));
}

/* Takes off the quotes and backslashes that a shell would. NULL if a quote is left open. */
static const char *read_word(const char *text, char word[FIELD_SIZE])
{
	char quote = 0;

	for (; *text && (quote || *text != ' '); text++) {
		if (*text == '\\' && text[1] &&
		    (!quote || (quote == '"' && strchr("\"\\$`", text[1]))))
			*word++ = *++text;
		else if (quote ? *text == quote : *text == '\'' || *text == '"')
			quote = quote ? 0 : *text;
		else
			*word++ = *text;
	}
	*word = '\0';
	return quote ? NULL : text;
}

static int add_words(struct order *order, const struct question *question, const char *text,
		     struct cacheblame_error *err)
{
	char word[FIELD_SIZE];

	while (*(text += strspn(text, " "))) {
		text = read_word(text, word);
		if (!text)
			return fail_usage(err, "%s: a quote is not closed", question->label);
		if (question->option)
			add_word(order, question->option);
		add_word(order, word);
	}
	return 0;
}

static int add_answer(struct order *order, const struct form *form, enum question_id id,
		      struct cacheblame_error *err)
{
	const struct question *question = &questions[id];
	const char *answer = form->answers[id].text;
	char path[FIELD_SIZE];

	if (!form_asks(form, id) || !*answer || question_choice(question, answer) == 0)
		return 0;
	if (id == ASK_ARGUMENTS || id == ASK_ENVIRONMENT || id == ASK_OPTIONS)
		return add_words(order, question, answer, err);
	if (id == ASK_PROGRAM || id == ASK_DIRECTORY)
		answer = expand_home(answer, path);
	add_word(order, question->option ?: "--");
	add_word(order, answer);
	return 0;
}

static int check_answered(const struct form *form, struct cacheblame_error *err)
{
	if (form_asks(form, ASK_PROGRAM) && !*form->answers[ASK_PROGRAM].text)
		return fail(err, -ENODATA, "name the program to launch");
	if (form_asks(form, ASK_PIDS) && !*form->answers[ASK_PIDS].text &&
	    !*form->answers[ASK_CGROUPS].text)
		return fail(err, -ENODATA, "pick processes or cgroups");
	return 0;
}

/* Before the program is added, so that an option without its value cannot take that. */
static int parse_options(struct order *order, struct cacheblame_error *err)
{
	int result;

	must_append(&order->words.list, NULL);
	result = invocation_parse(&order->invocation, &recording, (int)--order->words.list.len,
				  order->words.list.at, err);
	if (result)
		return result;
	if (order->invocation.wants_help || *order->invocation.operands ||
	    streq(order->words.list.at[order->words.list.len - 1], "--"))
		return fail_usage(err, "%s: give only options there", questions[ASK_OPTIONS].label);
	order->settings = order->invocation.settings;
	if (order->settings->output.path && streq(order->settings->output.path, "-"))
		return fail_usage(err, "-o: a profile is not text for a terminal");
	return 0;
}

int order_make(struct order *order, const struct form *form, struct cacheblame_error *err)
{
	int result = check_answered(form, err);
	size_t nr_options;

	add_word(order, recording.name);
	if (streq(form->answers[ASK_TARGET].text, "machine"))
		add_word(order, "-a");
	for (enum question_id id = ASK_DIRECTORY; id < QUESTIONS; id++)
		result = result ?: add_answer(order, form, id, err);
	nr_options = order->words.list.len;
	result = result ?: parse_options(order, err) ?: add_answer(order, form, ASK_PROGRAM, err) ?:
		 add_answer(order, form, ASK_ARGUMENTS, err);
	if (result)
		return result;
	must_append(&order->words.list, NULL);
	if (form_asks(form, ASK_PROGRAM))
		order->command = order->words.list.at + nr_options + 1;
	return measure_check(&order->settings->measure, order->command, err);
}

void order_free(struct order *order)
{
	invocation_free(&order->invocation);
	array_for_each(word, &order->words.list)
		free(*word);
	array_free(&order->words.list);
}
