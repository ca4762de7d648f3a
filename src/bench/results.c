// SPDX-License-Identifier: BSD-2-Clause
#include "bench/results.h"

static const char *const unit_names[] = { "count", "ns", "bytes" };

/* A figure that would have to be scaled is not given at all. */
static const char *const states[] = {
	[EVENT_PRESENT] = "exact",
	[EVENT_NOT_COUNTED] = "not-counted",
	[EVENT_UNSUPPORTED] = "unsupported",
};

/* clang-format off */
#define TEXT(type, name, member, required) \
	{ #name, offsetof(type, member), sizeof(((type *)0)->member), NULL, (required) }
#define BENCH_TEXT(name) TEXT(struct bench, name, name, false)
#define EVENT_TEXT(name, required) TEXT(struct metric, name, event.name, required)
#define CHOICE(name, member, names, required) \
	{ #name, offsetof(struct metric, member), ARRAY_SIZE(names), (names), (required) }
/* clang-format on */

const struct stored_text bench_texts[] = {
	BENCH_TEXT(time), BENCH_TEXT(label),  BENCH_TEXT(commit), BENCH_TEXT(host),
	BENCH_TEXT(cpu),  BENCH_TEXT(kernel), BENCH_TEXT(setup),  BENCH_TEXT(version),
};

const struct stored_text metric_texts[] = {
	EVENT_TEXT(name, true),
	CHOICE(source, event.source, event_source_names, true),
	CHOICE(level, event.level, cache_level_names, false),
	CHOICE(role, event.role, event_role_names, false),
	CHOICE(unit, unit, unit_names, false),
	CHOICE(state, event.presence, states, true),
	EVENT_TEXT(encoding, false),
	EVENT_TEXT(meaning, false),
	EVENT_TEXT(reason, false),
};

const char *stored_text_get(const struct stored_text *text, const void *record)
{
	const char *at = (const char *)record + text->offset;

	if (text->names)
		return text->names[*(const int *)at];
	return *at ? at : NULL;
}

bool stored_text_set(const struct stored_text *text, void *record, const char *value)
{
	char *at = (char *)record + text->offset;
	int index = text->names && value ? name_index(text->names, text->size, value) : 0;

	if (index < 0 || (text->required && (!value || !*value)))
		return false;
	if (!text->names)
		return (size_t)snprintf(at, text->size, "%s", value ?: "") < text->size;
	*(int *)at = index;
	return true;
}

const char *metric_state(const struct metric *metric)
{
	return states[metric->event.presence];
}

struct bench_result *bench_add_result(struct bench *bench, const char *name, const char *command)
{
	struct bench_result *result = must(array_push(&bench->results));

	result->occurrence = ++*must(dict_get(&bench->names, name));
	result->name = must(strdup(name));
	result->command = must(strdup(command));
	return result;
}

const struct metric *result_find(const struct bench_result *result, const char *name)
{
	array_for_each(metric, &result->metrics) {
		if (streq(metric->event.name, name))
			return metric;
	}
	return NULL;
}

bool result_simulated(const struct bench_result *result)
{
	array_for_each(metric, &result->metrics) {
		if (metric->event.source == SOURCE_SIMULATED)
			return true;
	}
	return false;
}

const char *result_title(const struct bench_result *result, char text[RESULT_TITLE_SIZE])
{
	if (result->occurrence > 1)
		snprintf(text, RESULT_TITLE_SIZE, "%.190s #%zu", result->name, result->occurrence);
	else
		snprintf(text, RESULT_TITLE_SIZE, "%s", result->name);
	return text;
}

/* Not by splitting `names`, since a name such as cpu/event=1,umask=2/ has commas of its own. */
bool names_include(const char *names, const char *name, size_t length)
{
	for (const char *at = names; at; at = strchr(at, ',')) {
		at += strspn(at, ", ");
		if (!strncmp(at, name, length) && (!at[length] || at[length] == ','))
			return true;
	}
	return false;
}

bool metric_named_in(const struct metric *metric, const char *names)
{
	const char *name = metric->event.name;

	return names_include(names, name, strlen(name)) ||
	       names_include(names, name, strcspn(name, ":"));
}

bool metric_gated(const struct metric *metric, const char *names)
{
	if (names)
		return metric_named_in(metric, names);
	return metric->unit != METRIC_NANOSECONDS &&
	       !metric_named_in(metric, "context-switches,cs,cpu-migrations,migrations,"
					"cgroup-switches");
}

void bench_recall_warnings(const struct bench *bench, const char *where, struct warnings *into)
{
	array_for_each(warning, &bench->warnings.list)
		must_warn(into, warning->code, "in %.200s: %s", where, warning->message);
}

void result_free(struct bench_result *result)
{
	array_for_each(metric, &result->metrics)
		array_free(&metric->runs);
	array_free(&result->metrics);
	free(take(result->name));
	free(take(result->command));
}

void bench_free(struct bench *bench)
{
	array_for_each(result, &bench->results)
		result_free(result);
	array_free(&bench->results);
	dict_free(&bench->names);
	warnings_free(&bench->warnings);
}
