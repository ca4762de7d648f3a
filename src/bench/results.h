/* SPDX-License-Identifier: BSD-2-Clause */
/* What one invocation of `bench` found. JSON files and the database hold the same things. */
#pragma once

#include "base/error.h"
#include "events/event.h"
#include "output/must.h"

/* In one invocation. */
#define COMMAND_LIMIT 256
#define METRIC_LIMIT (EVENT_LIMIT + 2)

#define WALL_TIME "wall-time"
#define PEAK_MEMORY "peak-memory"

enum metric_unit {
	METRIC_COUNT,
	METRIC_NANOSECONDS,
	METRIC_BYTES,
};

struct metric {
	struct event_info event;
	ARRAY(uint64_t) runs; /* in the order of measuring; empty unless the event is present */
	uint64_t running_ns;  /* of the last run; not stored */
	enum metric_unit unit;
	bool at_most; /* the true values may be lower */
};

struct bench_result {
	char *name; /* what identifies the benchmark over time; by default its command */
	char *command;
	size_t occurrence; /* from 1, among the bench's results of this name */
	ARRAY(struct metric) metrics;
};

/* A zeroed one is empty. A text that is not known is empty. */
struct bench {
	int64_t id;    /* in a database */
	char time[32]; /* ISO 8601, in UTC */
	char label[256];
	char commit[128];
	char host[128];
	char cpu[256];
	char kernel[128];
	char setup[256]; /* how the noise was taken out */
	char version[32];
	ARRAY(struct bench_result) results;
	DICT(char, size_t) names; /* how many results have each */
	struct warnings warnings;
};

/* A text of a bench or of a metric, under the name that files give it. */
struct stored_text {
	const char *key;
	size_t offset;
	size_t size;		  /* of the member, or the number of `names` */
	const char *const *names; /* if the member is an enum */
	bool required;
};

#define BENCH_TEXTS 8
#define METRIC_TEXTS 9
extern const struct stored_text bench_texts[BENCH_TEXTS], metric_texts[METRIC_TEXTS];
/* NULL for a text that is not known. */
const char *stored_text_get(const struct stored_text *text, const void *record);
/* `value` may be NULL. False if it does not fit, or is not one that the text can have. */
bool stored_text_set(const struct stored_text *text, void *record, const char *value);

struct bench_result *bench_add_result(struct bench *bench, const char *name, const char *command);

#define metric_add_run(metric, value) must_append(&(metric)->runs, value)

static inline bool metric_measured(const struct metric *metric)
{
	return metric->runs.len;
}

/* "exact", "not-counted" or "unsupported". */
const char *metric_state(const struct metric *metric);
const struct metric *result_find(const struct bench_result *result, const char *name);
bool result_simulated(const struct bench_result *result);

bool names_include(const char *names, const char *name, size_t length);
/* `names` has commas between them, and those that lack modifiers also stand for those with. */
bool metric_named_in(const struct metric *metric, const char *names);
/*
 * Whether --fail-over looks at the metric: it is in `names`, or that is NULL and the metric is not
 * one that the rest of the machine decides, such as time.
 */
bool metric_gated(const struct metric *metric, const char *names);

/* The name, with the occurrence if it is not the first. Returns `text`. */
#define RESULT_TITLE_SIZE 1024
const char *result_title(const struct bench_result *result, char text[RESULT_TITLE_SIZE]);
#define result_title_text(result) result_title((result), (char[RESULT_TITLE_SIZE]){ 0 })

/* Adds what was said when the bench was made, each after `where`. */
void bench_recall_warnings(const struct bench *bench, const char *where, struct warnings *into);

/* Each also serves as CLEANUP(). */
void result_free(struct bench_result *result);
void bench_free(struct bench *bench);
