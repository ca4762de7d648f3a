/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The pieces of the JSON that docs/output.md describes. Each *_to_json() returns a new reference,
 * or NULL when out of memory. json_put() passes that NULL on, so one check at the end is enough.
 */
#pragma once

#include <jansson.h>

#include "output/cell.h"
#include "output/must.h"

#define JSON_SCHEMA 1

/* Each takes over `value`. On any failure it frees the container and leaves NULL in its place. */
void json_put(json_t **object, const char *key, json_t *value);
void json_push(json_t **array, json_t *value);
void json_put_event(json_t **object, const struct event_info *event, json_t *value);

/* Raw bytes as a string; null for NULL. */
json_t *name_to_json(const char *raw);
json_t *count_to_json(uint64_t count);
/* null for an absent or blank cell; a percentage as a fraction. */
json_t *cell_to_json(struct cell cell);
#define real_to_json(value) cell_to_json(cell_number(value))
/*
 * "kind" and the keys of the grouping, null where unknown: by process, "pid", "start_ns", "comm"
 * and "cgroup", with what that is known by. Add a row's other keys to it.
 */
json_t *owner_to_json(const struct aliases *aliases, const struct owner *owner,
		      enum cacheblame_by by);
/* Adds "counts", "coverage" and each per-slice quantity. */
void json_put_usage(json_t **row, const struct snapshot *snapshot, const struct usage *usage);
/* Each event's figure, or its coverage, keyed by its name. */
json_t *counts_to_json(const struct snapshot *snapshot, const struct usage *usage);
json_t *coverages_to_json(const struct snapshot *snapshot, const struct usage *usage);
json_t *warnings_to_json(const struct warnings *warnings);
/* The envelope: "schema", "duration_ns", "events", "lost", "warnings" and how it was measured. */
json_t *snapshot_to_json(const struct snapshot *snapshot);
/* Adds all of that but "schema". */
void json_put_snapshot(json_t **object, const struct snapshot *snapshot);

/* Takes over `value`, and writes it as one line of ASCII. Fails only if it is NULL. */
int json_print(FILE *file, json_t *value);

/* The same for an object with a long array, which is never held in memory as a whole. */
struct json_rows {
	FILE *file;
	size_t count;
	bool failed;
};

/* Takes over `head`, an object with at least one key, and adds `key` to it as an array. */
struct json_rows json_rows_begin(FILE *file, json_t *head, const char *key);
/* Takes over `row`. */
void json_rows_add(struct json_rows *rows, json_t *row);
/* Returns -ENOMEM if the head or a row was NULL; the text is then left unfinished. */
int json_rows_end(struct json_rows *rows);
