/* SPDX-License-Identifier: BSD-2-Clause */
/* What the launcher asks, and the `record` command line that the answers stand for. */
#pragma once

#include "app/command.h"
#include "app/destination.h"
#include "app/measure_options.h"
#include "tui/widgets/field.h"

enum question_id {
	ASK_TARGET,
	ASK_PROGRAM,
	ASK_ARGUMENTS,
	ASK_DIRECTORY,
	ASK_ENVIRONMENT,
	ASK_USER,
	ASK_PIDS,
	ASK_CGROUPS,
	ASK_EVENTS,
	ASK_UNWIND,
	ASK_MODE,
	ASK_DURATION,
	ASK_OPTIONS,
	QUESTIONS,
};

struct question {
	const char *label;
	const char *key;    /* in the settings; NULL for an answer that is not remembered */
	const char *option; /* that takes the answer; may be NULL */
	const char *target; /* for which it is asked; NULL for all */
	const char *if_empty;
	const char *help;
	const char *const *choices; /* ends with NULL, and the first is the default; may be NULL */
	enum completion completion;
};

extern const struct question questions[QUESTIONS];

struct form {
	struct field answers[QUESTIONS];
};

void form_init(struct form *form);
bool form_asks(const struct form *form, enum question_id id);
/* The position of `answer` among the question's choices, or -1. */
int question_choice(const struct question *question, const char *answer);
/* Replaces a leading ~ with the home of the user who called sudo. Returns `path`. */
const char *expand_home(const char *typed, char path[FIELD_SIZE]);

struct order_settings {
	struct measure_settings measure;
	struct output_settings output; /* only its path */
};

/* The answers as a command line, parsed as `record` would parse it. A zeroed one is empty. */
struct order {
	struct text_list words; /* from "record" on; ends with NULL */
	struct invocation invocation;
	const struct order_settings *settings;
	char *const *command; /* NULL if none is launched */
};

int order_make(struct order *order, const struct form *form, struct cacheblame_error *err);
/* Also serves as CLEANUP(order_free). */
void order_free(struct order *order);
