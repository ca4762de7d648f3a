// SPDX-License-Identifier: BSD-2-Clause
#include "tui/launcher/settings.h"

#include <sys/stat.h>

#include "app/caller.h"
#include "base/text.h"
#include "output/json.h"

#define SETTINGS_VERSION 1
#define SETTINGS_SIZE_LIMIT (1 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

int settings_path(char path[PATH_MAX], struct cacheblame_error *err)
{
	const char *base = getenv("XDG_CONFIG_HOME"), *below = "";

	/* The specification has a relative path ignored. */
	if (!base || *base != '/') {
		base = caller_home();
		below = "/.config";
	}
	if (!base ||
	    snprintf(path, PATH_MAX, "%s%s/cacheblame/launcher.json", base, below) >= PATH_MAX)
		return fail(err, -ENOENT, "there is no home directory");
	return 0;
}

static int read_document(const char *path, json_t **document, struct cacheblame_error *err)
{
	CLEANUP(freep) char *text = must(calloc(SETTINGS_SIZE_LIMIT + 2, 1));
	CLEANUP(fclosep) FILE *file = NULL;
	int result = caller_open(path, &file);
	json_error_t problem;
	size_t size, start;

	if (result)
		return result == -ENOENT ? 0
					 : fail(err, result, "%s",
						result == -EINVAL ? "it is not a regular file"
								  : strerror(-result));
	size = fread(text, 1, SETTINGS_SIZE_LIMIT + 1, file);
	if (size > SETTINGS_SIZE_LIMIT)
		return fail(err, -EFBIG, "it is larger than %d bytes", SETTINGS_SIZE_LIMIT);
	if (!size)
		return 0;
	if (memchr(text, 0, size))
		return fail(err, -EILSEQ, "it is not UTF-8 text");
	start = after_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
	*document = json_loadb(text + start, size - start, JSON_REJECT_DUPLICATES, &problem);
	return *document ? 0 : fail(err, -EBADMSG, "line %d: %s", problem.line, problem.text);
}

static int read_answer(struct field *answer, const struct question *question, const json_t *value,
		       struct cacheblame_error *err)
{
	CLEANUP(freep) char *text = NULL;

	if (!value || json_is_null(value))
		return 0;
	if (!json_is_string(value))
		return fail(err, -EBADMSG, "\"%s\" must be text in quotes", question->key);
	text = must(strdup(json_string_value(value)));
	if (question->choices && question_choice(question, text) < 0)
		return fail(err, -EBADMSG, "\"%s\" cannot be '%s'; its default is '%s'",
			    question->key, text, question->choices[0]);
	if (!field_set(answer, text_unescape(text)))
		return fail(err, -EBADMSG, "\"%s\" is longer than %d bytes", question->key,
			    FIELD_SIZE - 1);
	return 0;
}

static int read_answers(struct form *form, const json_t *document, struct cacheblame_error *err)
{
	double version = json_number_value(json_object_get(document, "version"));
	int result = 0;

	if (version > SETTINGS_VERSION)
		return fail(err, -ENOTSUP, "it has version %g, from a later cacheblame", version);
	if (version != SETTINGS_VERSION)
		return fail(err, -EBADMSG, "it lacks \"version\": %d", SETTINGS_VERSION);
	for (int id = 0; id < QUESTIONS && !result; id++) {
		if (questions[id].key)
			result = read_answer(&form->answers[id], &questions[id],
					     json_object_get(document, questions[id].key), err);
	}
	return result;
}

int settings_load(struct form *form, const char *path, struct cacheblame_error *err)
{
	CLEANUP(json_decrefp) json_t *document = NULL;
	struct cacheblame_error cause;
	struct form loaded = *form;
	int result = read_document(path, &document, &cause);

	if (!result && document)
		result = read_answers(&loaded, document, &cause);
	if (result)
		return with_remedy(
			err, fail(err, result, "cannot read %s: %s", path, cause.message),
			"it is left as it is, and nothing is remembered until you mend or remove it");
	*form = loaded;
	return 0;
}

/* What goes wrong here shows when the file is written. */
static void make_parents(const char *path)
{
	CLEANUP(as_caller_end) struct as_caller as = {};
	char parent[PATH_MAX];

	if (as_caller_begin(&as, NULL))
		return;
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		snprintf(parent, sizeof(parent), "%.*s", (int)(slash - path), path);
		mkdir(parent, 0700);
	}
}

int settings_save(const struct form *form, const char *path, struct cacheblame_error *err)
{
	CLEANUP(json_decrefp) json_t *document = NULL;
	CLEANUP(freep) char *text = NULL;
	size_t length;

	/* Keys that a later release added are kept. */
	read_document(path, &document, NULL);
	if (!document)
		document = json_object();
	json_put(&document, "version", json_integer(SETTINGS_VERSION));
	for (int id = 0; id < QUESTIONS; id++) {
		if (questions[id].key)
			json_put(&document, questions[id].key,
				 name_to_json(form->answers[id].text));
	}
	text = must(json_dumps(document, JSON_INDENT(2)));
	length = strlen(text);
	text[length] = '\n';
	make_parents(path);
	return caller_write(path, text, length + 1, err);
}
