// SPDX-License-Identifier: BSD-2-Clause
#include "bench/results.h"

#define TEXT(field)                                                                       \
	{                                                                                 \
#field, offsetof(struct bench, field), sizeof(((struct bench *)0)->field) \
	}

static const struct {
	const char *key;
	size_t offset;
	size_t size;
} bench_texts[BENCH_TEXTS] = {
	TEXT(time), TEXT(label),  TEXT(commit), TEXT(host),
	TEXT(cpu),  TEXT(kernel), TEXT(setup),	TEXT(version),
};

enum {
	NAME,
	SOURCE,
	LEVEL,
	ROLE,
	UNIT,
	STATE,
	ENCODING,
	MEANING,
	REASON
};

const char *const metric_keys[] = {
	"name", "source", "level", "role", "unit", "state", "encoding", "meaning", "reason",
};

static const char *const unit_names[] = { "count", "ns", "bytes" };

/* A figure that would have to be scaled is not given at all. */
static const char *const states[] = {
	[EVENT_PRESENT] = "exact",
	[EVENT_NOT_COUNTED] = "not-counted",
	[EVENT_UNSUPPORTED] = "unsupported",
};

static const char *unless_empty(const char *text)
{
	return *text ? text : NULL;
}

static bool copy(char *text, size_t size, const char *value)
{
	return (size_t)snprintf(text, size, "%s", value ?: "") < size;
}

const char *bench_key(int text)
{
	return bench_texts[text].key;
}

const char *bench_text(const struct bench *bench, int text)
{
	return unless_empty((const char *)bench + bench_texts[text].offset);
}

bool bench_set_text(struct bench *bench, int text, const char *value)
{
	return copy((char *)bench + bench_texts[text].offset, bench_texts[text].size, value);
}

const char *metric_text(const struct metric *metric, int text)
{
	const struct event_info *event = &metric->event;
	const char *const texts[] = {
		[NAME] = event->name,
		[SOURCE] = event_source_names[event->source],
		[LEVEL] = cache_level_names[event->level],
		[ROLE] = event_role_names[event->role],
		[UNIT] = unit_names[metric->unit],
		[STATE] = states[event->presence],
		[ENCODING] = unless_empty(event->encoding),
		[MEANING] = unless_empty(event->meaning),
		[REASON] = unless_empty(event->reason),
	};

	return texts[text];
}

const char *metric_state(const struct metric *metric)
{
	return states[metric->event.presence];
}

/* Sets `field` to the index of `value` in `names`, or else to 0, and says which. */
#define CHOOSE(field, names, value)                                       \
	({                                                                \
		int index_ = name_index(names, ARRAY_SIZE(names), value); \
		(field) = MAX(index_, 0);                                 \
		index_ >= 0;                                              \
	})

bool metric_set_text(struct metric *metric, int text, const char *value)
{
	struct event_info *event = &metric->event;

	switch (text) {
	case NAME:
		return value && *value && copy(event->name, sizeof(event->name), value);
	case SOURCE:
		return CHOOSE(event->source, event_source_names, value);
	case LEVEL:
		return CHOOSE(event->level, cache_level_names, value) || !value;
	case ROLE:
		return CHOOSE(event->role, event_role_names, value) || !value;
	case UNIT:
		return CHOOSE(metric->unit, unit_names, value) || !value;
	case STATE:
		return CHOOSE(event->presence, states, value);
	case ENCODING:
		return copy(event->encoding, sizeof(event->encoding), value);
	case MEANING:
		return copy(event->meaning, sizeof(event->meaning), value);
	default:
		return copy(event->reason, sizeof(event->reason), value);
	}
}

struct bench_result *bench_add_result(struct bench *bench, const char *name, const char *command)
{
	struct bench_result *result = must(array_push(&bench->results));

	result->occurrence = ++*must(dict_get(&bench->names, name));
	result->name = must(strdup(name));
	result->command = must(strdup(command));
	return result;
}

void metric_add_run(struct metric *metric, uint64_t value)
{
	must_append(&metric->runs.values, value);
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
		array_free(&metric->runs.values);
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
